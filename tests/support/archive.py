"""Reads an archive through OTF2's own reader, and checks that its records fit together."""

import subprocess
from collections import Counter, defaultdict, namedtuple

import _otf2

DEFINITIONS = """ClockProperties String SystemTreeNode LocationGroup LocationGroupProperty Location
    Region Group Comm InterComm MetricMember MetricClass RmaWin CartDimension CartTopology
    CartCoordinate IoRegularFile IoHandle MetricInstance SourceCodeLocation""".split()
EVENTS = """BufferFlush
    ProgramBegin ProgramEnd Enter Leave MeasurementOnOff Metric MpiSend MpiIsend
    MpiIsendComplete MpiIrecvRequest MpiRecv MpiIrecv MpiRequestTest MpiRequestCancelled
    MpiCollectiveBegin MpiCollectiveEnd NonBlockingCollectiveRequest NonBlockingCollectiveComplete
    CommCreate CommDestroy ThreadCreate ThreadBegin ThreadEnd ThreadWait ThreadAcquireLock
    ThreadReleaseLock RmaCollectiveBegin RmaCollectiveEnd RmaWinCreate RmaWinDestroy RmaPut RmaGet
    RmaAtomic RmaOpCompleteBlocking RmaOpCompleteNonBlocking RmaOpTest RmaRequestLock RmaReleaseLock
    RmaGroupSync IoCreateHandle IoDestroyHandle IoDeleteFile IoSeek IoOperationBegin IoOperationTest
    IoOperationIssued IoOperationComplete IoOperationCancelled ThreadFork ThreadJoin ThreadTeamBegin
    ThreadTeamEnd ThreadTaskCreate ThreadTaskSwitch ThreadTaskComplete
    ParameterUnsignedInt""".split()
REQUEST_STARTS = ("MpiIsend", "MpiIrecvRequest", "NonBlockingCollectiveRequest")
REQUEST_ENDS = "MpiIsendComplete MpiIrecv MpiRequestCancelled NonBlockingCollectiveComplete".split()
OFF_CORE_METRICS = {"Time without a core", "Time asleep"}

# `region` is the name of the innermost open one.
Event = namedtuple("Event", "kind rank thread time region fields")
Message = namedtuple("Message", "sender receiver comm tag size")
Comm = namedtuple("Comm", "name groups parent")


def register(reader_kind, callbacks, kinds, handle):
    """The caller must keep the result for as long as OTF2 may call back."""
    handlers = [lambda *fields, kind=kind: handle(kind, *fields) for kind in kinds]
    for kind, handler in zip(kinds, handlers):
        getattr(_otf2, f"{reader_kind}ReaderCallbacks_Set{kind}Callback")(callbacks, handler)
    return handlers


class Archive:
    def __init__(self, anchor):
        printed = subprocess.run(["otf2-print", "-Werror", "--silent", anchor], capture_output=True)
        assert printed.returncode == 0 and not printed.stderr, printed
        reader = _otf2.Reader_Open(str(anchor))
        _otf2.Reader_SetSerialCollectiveCallbacks(reader)
        self.properties = {
            name: _otf2.Reader_GetBoolProperty(reader, name)
            for name in _otf2.Reader_GetPropertyNames(reader)
            if name.startswith("OTF2::")
        }
        self._read_definitions(reader)
        self._read_events(reader)
        _otf2.Reader_Close(reader)

    def _read_definitions(self, reader):
        found = self.definitions = defaultdict(list)
        callbacks = _otf2.GlobalDefReaderCallbacks_New()
        self._handlers = register(
            "GlobalDef", callbacks, DEFINITIONS, lambda kind, _, *fields: found[kind].append(fields)
        )
        definitions = _otf2.Reader_GetGlobalDefReader(reader)
        _otf2.Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks, None)
        _otf2.Reader_ReadAllGlobalDefinitions(reader, definitions)

        self.strings = dict(found["String"])
        assert len(set(self.strings.values())) == len(self.strings)
        self.regions = {region[0]: self.strings[region[1]] for region in found["Region"]}
        self.frames = {r[0] for r in found["Region"] if r[5] == _otf2.PARADIGM_SAMPLING}
        self.families = {region[0]: self.strings.get(region[7]) for region in found["Region"]}
        self.locations = {
            (place[4], place[0] >> 32): self.strings[place[1]] for place in found["Location"]
        }
        members = {group[0]: tuple(group[5]) for group in found["Group"]}
        self.comms = {
            fields[0]: Comm(self.strings[fields[1]], [members[g] for g in fields[2:-2]], fields[-2])
            for fields in found["Comm"] + found["InterComm"]
        }
        self.sources = {s[0]: (self.strings[s[1]], s[2]) for s in found["SourceCodeLocation"]}
        names = {member[0]: self.strings[member[1]] for member in found["MetricMember"]}
        self.metrics = {c[0]: [names[member] for member in c[1]] for c in found["MetricClass"]}
        self.with_each_step = {
            frozenset(self.metrics[c[0]])
            for c in found["MetricClass"]
            if c[2] == _otf2.METRIC_SYNCHRONOUS_STRICT
        }
        self.metrics.update({i[0]: self.metrics[i[1]] for i in found["MetricInstance"]})

    def _read_metric(self, metric, types, values):
        return {
            name: value.floating_point if kind == _otf2.TYPE_DOUBLE else value.unsigned_int
            for name, kind, value in zip(self.metrics[metric], types, values, strict=True)
        }

    def series(self, name, rank=0):
        return [e.fields[name] for e in self.all("Metric") if name in e.fields and e.rank == rank]

    def _read_events(self, reader):
        raw = []
        callbacks = _otf2.EvtReaderCallbacks_New()

        def keep(kind, _location, time, _position, _data, attributes, *fields):
            # A metric's values point into memory that the next event reuses.
            if kind == "Metric":
                fields = self._read_metric(*fields)
            elif kind == "Enter" and _otf2.AttributeList_GetNumberOfElements(attributes):
                _, kind_of_first, first = _otf2.AttributeList_GetAttributeByIndex(attributes, 0)
                if kind_of_first == _otf2.TYPE_SOURCE_CODE_LOCATION:
                    fields = (*fields, self.sources[first.sourceCodeLocationRef])
            raw.append((kind, time, fields))

        self._handlers = register("Evt", callbacks, EVENTS, keep)
        for location, *_ in self.definitions["Location"]:
            _otf2.Reader_SelectLocation(reader, location)
        _otf2.Reader_OpenEvtFiles(reader)
        self.events, self.visits = [], Counter()
        self.frame_events, self.off_core = [], []  # what sampling adds; `events` lacks it
        self.frame_readings = []
        self.stalls = []  # they come by chance, so `events` lacks them too
        for location, _, _, count, rank in self.definitions["Location"]:
            events = _otf2.Reader_GetEvtReader(reader, location)
            _otf2.Reader_RegisterEvtCallbacks(reader, events, callbacks, None)
            assert _otf2.Reader_ReadAllLocalEvents(reader, events) == count == len(raw)
            _otf2.Reader_CloseEvtReader(reader, events)
            self._add_location(rank, location >> 32, raw)
            raw.clear()

    def _add_location(self, rank, thread, raw):
        _, previous, length, _ = self.definitions["ClockProperties"][0]
        stack, with_frames = [], []
        for kind, time, fields in raw:
            assert previous <= time <= length
            previous = time
            if kind == "Enter":
                with_frames.append(fields[0])
            elif kind == "Leave":
                assert with_frames.pop() == fields[0]
            if kind in ("Enter", "Leave") and fields[0] in self.frames:
                name = self.regions[fields[0]]
                self._set_readings_aside()
                self.frame_events.append(Event(kind, rank, thread, time, name, fields))
                continue
            if kind == "BufferFlush":
                self.stalls.append(Event(kind, rank, thread, time, None, fields))
                continue
            if kind == "Metric" and fields.keys() <= OFF_CORE_METRICS:
                self.off_core.append(Event(kind, rank, thread, time, None, fields))
                continue
            if kind == "Enter":
                stack.append(fields[0])
                self.visits[rank, thread, self.regions[fields[0]]] += 1
            region = self.regions[stack[-1]] if stack else None
            self.events.append(Event(kind, rank, thread, time, region, fields))
            if kind == "Leave":
                assert stack.pop() == fields[0]
            elif kind.startswith(("Mpi", "NonBlocking", "Comm", "Rma")):
                assert region.startswith(("MPI_", "unitrace_message_"))
            elif kind.startswith("Io"):
                assert self.families[stack[-1]] in ("MPI", "I/O")
        assert not with_frames

    def _set_readings_aside(self):
        """A frame's enter and leave each come with the counters, like those of any region."""
        events = self.events
        while events and events[-1].kind == "Metric":
            if frozenset(events[-1].fields) not in self.with_each_step:
                break
            self.frame_readings.append(events.pop())

    def all(self, *kinds):
        return [event for event in self.events if event.kind in kinds]

    def visits_of(self, name):
        return sum(count for (_, _, region), count in self.visits.items() if region == name)

    def world_rank(self, event):
        """Whom a message record names. An empty group stands for the rank itself."""
        peer, comm = event.fields[:2]
        groups = self.comms[comm].groups
        assert groups == [()] or any(event.rank in group for group in groups)
        far_side = groups[0] if len(groups) == 1 or event.rank in groups[1] else groups[1]
        return far_side[peer] if far_side else event.rank

    def flights(self):
        """Pairs each send with its receive, and gives the nanoseconds from one to the other."""
        sends, receives = defaultdict(list), defaultdict(list)
        for event in self.all("MpiSend", "MpiIsend"):
            sends[Message(event.rank, self.world_rank(event), *event.fields[1:4])].append(
                event.time
            )
        for event in self.all("MpiRecv", "MpiIrecv"):
            message = Message(self.world_rank(event), event.rank, *event.fields[1:4])
            receives[message].append(event.time)
        assert sends.keys() == receives.keys()
        return [
            (message, received - sent)
            for message, times in sends.items()
            for sent, received in zip(sorted(times), sorted(receives[message]), strict=True)
        ]

    def messages(self):
        flights = self.flights()
        assert all(duration >= 0 for _, duration in flights)
        return [message for message, _ in flights]

    def traffic(self):
        """Bytes sent and received by (rank, thread, region), as the profile counts them."""
        sent, received, posted = Counter(), Counter(), {}
        for event in sorted(self.events, key=lambda event: event.time):
            place = (event.rank, event.thread, event.region)
            if event.kind in ("MpiSend", "MpiIsend"):
                sent[place] += event.fields[3]
            elif event.kind in ("MpiRecv", "MpiIrecv"):
                received[place] += event.fields[3]
            elif event.kind in ("RmaPut", "RmaGet"):
                (sent if event.kind == "RmaPut" else received)[place] += event.fields[2]
            elif event.kind == "RmaAtomic":
                sent[place] += event.fields[3]
                received[place] += event.fields[4]
            elif event.kind == "NonBlockingCollectiveRequest":
                posted[event.rank, event.fields[0]] = place
            elif event.kind in ("MpiCollectiveEnd", "NonBlockingCollectiveComplete"):
                place = posted[event.rank, event.fields[5]] if len(event.fields) > 5 else place
                sent[place] += event.fields[3]
                received[place] += event.fields[4]
        return sent, received

    def file_traffic(self):
        """Bytes read and written, likewise."""
        moved, modes = (Counter(), Counter()), {}
        for event in self.all("IoOperationBegin", "IoOperationComplete"):
            if event.kind == "IoOperationBegin":
                modes[event.rank, event.fields[-1]] = event.fields[1].value
            else:
                place = (event.rank, event.thread, event.region)
                moved[modes.pop((event.rank, event.fields[-1]))][place] += event.fields[1]
        return moved

    def check_communication(self):
        self.messages()
        starts = Counter((e.rank, e.fields[-1]) for e in self.all(*REQUEST_STARTS))
        assert starts == Counter((e.rank, e.fields[-1]) for e in self.all(*REQUEST_ENDS))
        assert set(starts.values()) <= {1}
        assert len(self.all("MpiCollectiveBegin")) == len(self.all("MpiCollectiveEnd"))
        operations, balance = defaultdict(lambda: defaultdict(Counter)), Counter()
        for event in self.all("MpiCollectiveEnd", "NonBlockingCollectiveComplete"):
            operation, comm, _, sent, received = event.fields[:5]
            operations[comm][event.rank][str(operation)] += 1
            balance[comm, str(operation)] += sent - received
        assert not any(balance.values())
        for comm, by_rank in operations.items():
            members = [rank for group in self.comms[comm].groups for rank in group]
            assert all(by_rank[rank] == by_rank[members[0]] for rank in members)

    def check_threads(self, killed=False, copied=False):
        """A kill may come between the record of a thread's creation and that of its start. A
        checkpoint copies a creator before its threads, so it may lack the creation instead."""

        def times(kind):
            return {(e.rank, e.fields[1]): e.time for e in self.all(kind) if e.fields[1] < 2**63}

        created, begun, ended = times("ThreadCreate"), times("ThreadBegin"), times("ThreadEnd")
        assert begun.keys() == ended.keys() and (copied or created.keys() >= begun.keys())
        assert killed or created.keys() == begun.keys()
        assert all(created[key] <= begun[key] for key in begun.keys() & created.keys())
        assert all(ended[key] <= time for key, time in times("ThreadWait").items())

        def locks(kind):
            return Counter((e.rank, *e.fields[1:], e.thread) for e in self.all(kind))

        acquired = locks("ThreadAcquireLock")
        assert acquired == locks("ThreadReleaseLock")
        assert len({key[:3] for key in acquired}) == len(acquired)
        self.check_teams(killed or copied)

    def check_teams(self, killed):
        """Forks and teams nest, all members begin each team, and tasks run once created."""
        brackets, begun = defaultdict(list), defaultdict(Counter)
        for event in self.all("ThreadFork", "ThreadJoin", "ThreadTeamBegin", "ThreadTeamEnd"):
            stack = brackets[event.rank, event.thread]
            name = event.fields[0] if "Team" in event.kind else "fork"
            if event.kind in ("ThreadFork", "ThreadTeamBegin"):
                stack.append(name)
                begun[name][event.rank, event.thread] += 1
            else:
                assert stack.pop() == name
        assert not any(brackets.values())
        for team, counts in begun.items():
            if team != "fork" and not killed:
                assert len(counts) == len(self.comms[team].groups[0])
                assert len(set(counts.values())) == 1
        created = {e.fields: e.time for e in self.all("ThreadTaskCreate")}
        completed = {e.fields: e.time for e in self.all("ThreadTaskComplete")}
        assert killed or created.keys() == completed.keys()
        assert all(created[task] <= completed[task] for task in created.keys() & completed.keys())
