"""Reads a Perfetto trace with the protobuf library, and refuses any field that it does not know."""

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Field = descriptor_pb2.FieldDescriptorProto
# The part of Perfetto's schema that an export uses. A star marks a list.
SCHEMA = {
    "Trace": "*Packet packet 1",
    "Packet": "uint64 timestamp 8, uint32 sequence 10, Event event 11, Interned interned 12, "
    "uint32 flags 13, Track track 60",
    "Interned": "*Name names 2",
    "Name": "uint64 iid 1, string name 2",
    "Track": "uint64 uuid 1, string name 2, Process process 3, Thread thread 4, uint64 parent 5, "
    "Counter counter 8",
    "Process": "int32 pid 1, string name 6",
    "Thread": "int32 pid 1, int32 tid 2, string name 5",
    "Counter": "string unit 6",
    "Event": "*Note notes 4, uint32 type 9, uint64 name_iid 10, uint64 track 11, string name 23, "
    "*string categories 22, double value 44, *fixed64 flows 47, *fixed64 flow_ends 48",
    "Note": "uint64 number 3, string text 6, string name 10",
}
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


def trace_class():
    file = descriptor_pb2.FileDescriptorProto(name="trace.proto")
    for title, fields in SCHEMA.items():
        message = file.message_type.add(name=title)
        for kind, name, number in map(str.split, fields.split(", ")):
            label = Field.LABEL_REPEATED if kind[0] == "*" else Field.LABEL_OPTIONAL
            field = message.field.add(name=name, number=int(number), label=label)
            if (kind := kind.lstrip("*")) in SCHEMA:
                field.type, field.type_name = Field.TYPE_MESSAGE, kind
            else:
                field.type = getattr(Field, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.MessageFactory(pool).GetPrototype(pool.FindMessageTypeByName("Trace"))


class Perfetto:
    """Slices are (rank, name, begin, end), flows (from, to, sent, received, bytes), and the
    ends of messages that have no flow (rank, name, time, bytes). Each slice is also among the
    `calls`, or if it is a sampled function's, among the `frames`."""

    def __init__(self, path):
        trace = trace_class().FromString(path.read_bytes())
        size = trace.ByteSize()
        trace.DiscardUnknownFields()
        assert trace.ByteSize() == size and {packet.sequence for packet in trace.packet} == {1}
        first = trace.packet[0]
        assert first.flags == 1
        names = {name.iid: name.name for name in first.interned.names}
        tracks = {p.track.uuid: p.track for p in trace.packet if p.HasField("track")}
        assert len(tracks) == sum(packet.HasField("track") for packet in trace.packet)
        self.slices, self.counters, starts, ends = [], {}, {}, {}
        self.lone_ends, self.counter_times, self.calls, self.frames = [], {}, [], []
        stacks = {uuid: [] for uuid in tracks}
        for packet in filter(lambda packet: packet.HasField("event"), trace.packet):
            event, time, track = packet.event, packet.timestamp, tracks[packet.event.track]
            rank = (track.thread.pid or tracks[track.parent].process.pid) - 1
            assert packet.flags == 2
            if event.type == BEGIN:
                kind = {(): self.calls, ("sampled",): self.frames}[tuple(event.categories)]
                stacks[event.track].append((kind, rank, names[event.name_iid], time))
            elif event.type == END:
                kind, *begun = stacks[event.track].pop()
                kind.append((*begun, time))
                self.slices.append(kind[-1])
            elif event.type == COUNTER:
                self.counters.setdefault((track.name, track.counter.unit), []).append(event.value)
                self.counter_times.setdefault(track.name, []).append(time)
            elif not (event.flows or event.flow_ends):
                self.lone_ends.append((rank, event.name, time, event.notes[0].number))
            else:
                (flow,) = [*event.flows, *event.flow_ends]
                (starts if event.flows else ends)[flow] = (rank, time, event.notes[0].number)
        assert not any(stacks.values()) and starts.keys() == ends.keys()
        self.flows = [
            (a[0], ends[flow][0], a[1], ends[flow][1], a[2]) for flow, a in starts.items()
        ]
