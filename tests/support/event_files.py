"""Writes random event files byte by byte, with all that OTF2's format allows and its writer may
never use. Only the archive's global definitions are written by OTF2."""

import struct

from otf2.enums import GroupType, MetricOccurrence, Paradigm, ParameterType, Type
from otf2_files import Foreign

CHUNK, RANKS, LOCATIONS = 1 << 18, 2, 4
REGIONS = "a b c sampled_d MPI_Recv MPI_Send MPI_Test MPI_Win_post MPI_Win_start".split()
REGIONS += ["pthread_mutex_lock", "pthread_barrier_wait", "pthread_join", "!$omp parallel"]
TIME, ATTRIBUTES, FLUSH, ENTER, LEAVE, METRIC = 5, 6, 10, 12, 13, 31
SWITCH, CONTEXT_ENTER, PROGRAM_BEGIN, UNKNOWN = 11, 66, 83, 89
END = b"\2\1"
WITHOUT_LENGTH = {ENTER, LEAVE, 16, 17, 20, 21, 24, 28, 29, 30}

# Each kind of ref has the number of its mapping table, and the count of its definitions.
REFS = {"S": (0, 8), "A": (1, 3), "R": (3, len(REGIONS)), "G": (4, 3), "M": (5, 3), "C": (6, 2)}
REFS |= {"P": (7, 2), "W": (8, 2), "L": (9, 3), "X": (10, len(REGIONS)), "H": (13, 2)}

# The other fields: b is a byte, o a collective operation, s a small number, i a number of 32 bits
# and l one of 64.
FIELDS = {11: "b", 14: "sCsl", 15: "sCsls", 16: "s", 17: "s", 18: "sCsl", 19: "sCsls", 21: "s"}
FIELDS |= {22: "", 23: "oCsll", 34: "Ps", 37: "", 38: "osWsll", 39: "sWG", 40: "Wslb", 41: "Wslb"}
FIELDS |= {43: "Wsl", 46: "Wsll", 47: "Wsll", 48: "Wsblll", 53: "bi", 54: "b", 55: "C", 57: "bsi"}
FIELDS |= {58: "bsi", 62: "Cs", 63: "Cs", 64: "Cs", 65: "Cs", 68: "Xii", 75: "Hbils", 78: "Hls"}
FIELDS |= {79: "Hs", 84: "l", 85: "s", 86: "oCslls"}
UNREAD = {20: "l", 24: "i", 25: "", 26: "ii", 27: "ii", 28: "l", 29: "l", 30: "l", 32: "PS"}
UNREAD |= {35: "W", 42: "Wslb", 56: "C", 87: "C", 7: "l", 89: "", 200: "lll", 255: "b"}

# By the type of an attribute. The others are compressed, with 32 bits.
PLAIN_BYTES = {1: 1, 2: 2, 5: 1, 6: 2, 9: 4, 10: 8}
WIDE_TYPES, SOURCE_TYPE = {0, 4, 8, 13, 26}, 20


def define_all(directory):
    """Two ranks, of which the first has three threads. Gives the anchor."""
    with Foreign(directory, RANKS, ticks_per_second=10**6) as other:
        define = other.define
        other.add_threads(0, LOCATIONS - RANKS)
        sources = [define.source_code_location("file.c", line) for line in (1, 2, 3)]
        for name in REGIONS:
            define.calling_context(other.region(name), sources[0], None)
        for name in ("first", "SOURCE_CODE_LOCATION", "UNITRACE_PATH"):
            define.attribute(name, type=Type.UINT32)
        for name in ("first", "UNITRACE_BARRIER"):
            define.parameter(name, ParameterType.UINT64)
        for comm in (other.world, other.reversed):
            define.rma_win(comm.name, comm)
        define.group("one", GroupType.COMM_GROUP, Paradigm.MPI, members=[1])
        define.region("TRACE BUFFER FLUSH", paradigm=Paradigm.MEASUREMENT_SYSTEM)
        other.metric("total", MetricOccurrence.SYNCHRONOUS_STRICT)
        other.metric("sensor", MetricOccurrence.ASYNCHRONOUS)
        other.off_core(0, 0)
        for writer in other.ranks:
            writer.enter(0, other.region("a"))
    return other.anchor


class RandomLocation:
    def __init__(self, dice, order, chunk=CHUNK):
        self.dice, self.order, self.chunk = dice, order, chunk
        self.ticks, self.open = 1000, []

    def header(self, first=1, last=0):
        mark = 0x42 if self.order == "little" else 0x23
        return bytes([3, mark]) + self.word(first) + self.word(last)

    def word(self, value):
        return value.to_bytes(8, self.order)

    def number(self, value, bits=64):
        value %= 1 << bits
        if value == (1 << bits) - 1:
            return b"\xff"
        size = (value.bit_length() + 7) // 8
        return bytes([size]) + value.to_bytes(size, self.order)

    def any_number(self, bits):
        return self.number(self.dice.choice([-1, self.dice.getrandbits(bits)]), bits)

    def field(self, kind):
        dice = self.dice
        if kind in "bo":
            return bytes([dice.randrange(2 if kind == "b" else 23)])
        if kind in "il":
            return self.number(dice.getrandbits(dice.randrange(33 if kind == "i" else 50)))
        if dice.random() < 0.01:
            return self.any_number(32)
        return self.number(dice.randrange(REFS[kind][1] if kind in REFS else 2))

    def record(self, kind, body):
        if kind in WITHOUT_LENGTH:
            return bytes([kind]) + body
        if len(body) < 255 and self.dice.random() < 0.99:
            return bytes([kind, len(body)]) + body
        return bytes([kind, 255]) + self.word(len(body)) + body

    def attribute(self, ref):
        kind = self.dice.choice([SOURCE_TYPE, self.dice.randrange(27)])
        if kind in PLAIN_BYTES:
            value = self.dice.randbytes(PLAIN_BYTES[kind])
        elif kind == SOURCE_TYPE:
            value = self.field("L")
        else:
            value = self.any_number(64 if kind in WIDE_TYPES else 32)
        return self.number(ref) + bytes([kind]) + value

    def attributes(self):
        count = self.dice.choices([0, 1, 3, self.chunk // 2000], [1, 20, 20, 1])[0]
        refs = self.dice.sample(range(max(count, 3)), count)
        return self.record(ATTRIBUTES, self.number(count) + b"".join(map(self.attribute, refs)))

    def metric(self):
        def value():
            kind = self.dice.choice([4, 8, 10])
            (bits,) = struct.unpack("Q", struct.pack("d", self.ticks / 8))
            return bytes([kind]) + self.number(bits if kind == 10 else self.ticks)

        count = self.dice.choice([0, 1, 2, 2, self.chunk // 6000])
        return self.field("M") + bytes([count]) + b"".join(value() for _ in range(count))

    def visit(self):
        """The id of a leave follows that of its enter."""
        if self.open and self.dice.random() < len(self.open) / 4:
            kind, ref = self.open.pop()
            return kind + 1, ref
        kind = self.dice.choice([ENTER, ENTER, CONTEXT_ENTER])
        self.open.append((kind, self.field("R")))
        return kind, self.open[-1][1] + (self.field("i") if kind == CONTEXT_ENTER else b"")

    def kind_and_body(self):
        dice = self.dice
        if dice.random() < 0.5:
            return self.visit()
        kind = dice.choice([*FIELDS, *UNREAD, FLUSH, METRIC, METRIC, PROGRAM_BEGIN])
        if kind == FLUSH:
            return kind, self.word(self.ticks + dice.randrange(20))
        if kind == METRIC:
            return kind, self.metric()
        if kind == PROGRAM_BEGIN:
            return kind, self.field("S") + self.number(2) + self.field("S") + self.field("S")
        if kind == SWITCH:  # a pause would hide most of the rest
            return kind, bytes([1 if dice.random() < 0.9 else 2])
        return kind, b"".join(map(self.field, (FIELDS | UNREAD)[kind]))

    def event(self):
        """Some have further fields, as a later version of OTF2 might add."""
        dice, (kind, body) = self.dice, self.kind_and_body()
        if kind not in WITHOUT_LENGTH and dice.random() < 0.05:
            body += dice.randbytes(dice.choices([3, 300, self.chunk * 3 // 5], [300, 30, 1])[0])
        step = dice.choice([0, dice.randrange(100)])
        self.ticks += step
        time = bytes([TIME]) + self.word(self.ticks) if step else b""
        return time + (self.attributes() if dice.random() < 0.3 else b"") + self.record(kind, body)

    def events(self, count):
        first = bytes([TIME]) + self.word(self.ticks) + self.record(UNKNOWN, b"")
        most = self.chunk - len(self.header()) - len(END)
        chunks, room = [[first]], most - len(first)
        for event in (self.event() for _ in range(count)):
            if room < len(event) <= most:
                chunks.append([])
                room = most
            if len(event) <= room:
                chunks[-1].append(event)
                room -= len(event)
        data, done = b"", 0
        for events in chunks:
            data += bytes(-len(data) % self.chunk)
            data += self.header(done + 1, done + len(events)) + b"".join(events)
            done += len(events)
        return data + END

    def mapping_table(self, table, count):
        targets = self.dice.sample(range(count), count)
        if self.dice.random() < 0.5:
            entries, is_sparse = [self.number(target) for target in targets], 0
        else:
            refs = sorted(self.dice.sample(range(count), count // 2 + 1))
            turned = zip(refs, refs[1:] + refs[:1])
            entries, is_sparse = [self.number(a) + self.number(b) for a, b in turned], 1
        head = bytes([table]) + self.number(len(entries)) + bytes([is_sparse])
        return self.record(5, head + b"".join(entries))

    def definitions(self):
        """Call it after `events`, so that the clock offsets lie among those."""
        dice = self.dice
        records = [self.mapping_table(*kind) for kind in REFS.values() if dice.random() < 0.7]
        for ticks in sorted(dice.sample(range(self.ticks), dice.choice([0, 1, 2, 5]))):
            offset = self.number(dice.randrange(-50, 50))
            records.append(self.record(6, self.word(ticks) + offset + bytes(8)))
        return self.header() + b"".join(records) + END


def write_archive(directory, dice, events):
    """Gives the anchor. One location has no definitions of its own, and one is big-endian."""
    anchor = define_all(directory)
    for ref in range(LOCATIONS):
        location = RandomLocation(dice, "big" if ref == 1 else dice.choice(["little", "big"]))
        (directory / f"traces/{ref}.evt").write_bytes(location.events(events))
        if ref < LOCATIONS - 1:
            (directory / f"traces/{ref}.def").write_bytes(location.definitions())
    return anchor
