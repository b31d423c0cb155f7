"""Simulates an MPI job, and writes its archive. All times are whole nanoseconds.

A program is a list of operations, each a method of `Job` with its arguments. An operation moves all
ranks that take part in it, each from its own time. It needs only what earlier operations have
settled, so no program can deadlock. Nothing here is random.
"""

import subprocess
from array import array
from collections import defaultdict, namedtuple
from itertools import count
from pathlib import Path

# The kinds of records, as simulated_archive.c numbers them.
END, ENTER, LEAVE, SEND, RECEIVE, ISEND, ISEND_DONE, IRECV, IRECV_DONE = range(9)
COLLECTIVE, COLLECTIVE_DONE, ICOLLECTIVE, ICOLLECTIVE_DONE = range(9, 13)
# OTF2's numbers for the collectives.
OPERATIONS = {
    "Barrier": 0,
    "Bcast": 1,
    "Allgather": 6,
    "Alltoall": 8,
    "Allreduce": 11,
    "Reduce": 12,
}
ROOTED, NO_ROOT = ("Bcast", "Reduce"), 0xFFFFFFFF
LARGEST_EAGER = 16384

# Without background progress, a large message or a non-blocking collective moves only once all its
# ranks are in the calls that complete it. `gap_ns` passes between any two regions or calls.
Machine = namedtuple("Machine", "call_ns gap_ns background_progress")
# The ranks are those of the whole job, and `comm` is an index into the job's communicators.
Message = namedtuple("Message", "sender receiver comm tag size transfer_ns")
# The root is a rank of the communicator. `transfers_ns` has an item for each member.
Collective = namedtuple("Collective", "name comm root size transfers_ns")


def build_writer(directory):
    source = Path(__file__).resolve().parents[1] / "programs" / "simulated_archive.c"
    writer = directory / source.stem
    otf2 = subprocess.check_output(["pkg-config", "--cflags", "--libs", "otf2"], text=True)
    subprocess.run(
        ["cc", "-O2", "-Wall", "-Werror", source, "-o", writer, *otf2.split()], check=True
    )
    return writer


class Transfer:
    """A message on its way, with the times at which the calls for its two ends are entered."""

    __slots__ = ("message", "request", "sent", "posted", "send_awaited", "receive_awaited")

    def __init__(self, message, request=None):
        self.message, self.request = message, request


class Job:
    """A run of a program. The first communicator has all ranks in order.

    `waiting_ns` is how long the ranks have been held up by partners that had not come yet. A
    partner that a call does not need may also come while the call moves its data. No trace can tell
    that from waiting, so `seeming_ns` adds up how much longer the calls may seem to wait.
    """

    def __init__(self, machine, comms, starts_ns, program):
        self.call_ns, self.gap_ns, self.background_progress = machine
        self.comms, self.now = comms, list(starts_ns)
        self.places = [{rank: place for place, rank in enumerate(comm)} for comm in comms]
        self.regions, self.requests = defaultdict(count().__next__), count(1)
        self.records = [[] for _ in starts_ns]
        self.waiting_ns = self.seeming_ns = 0
        self.under_way = {}
        for operation, *arguments in program:
            operation(self, *arguments)
        self.run_ns = max(self.now) - self.gap_ns - min(starts_ns)

    def write(self, writer, folder):
        words = array("Q", [max(self.now), len(self.comms)])
        for comm in self.comms:
            words.extend([len(comm), *comm])
        for records in self.records:
            words.fromlist(records)
            words.append(END)
        subprocess.run([writer, folder, *self.regions], input=words.tobytes(), check=True)

    def mark(self, kind, name):
        """All ranks enter or leave a region."""
        region = self.regions[name]
        for records, now in zip(self.records, self.now):
            records += (kind, now, region)
        self.now = [now + self.gap_ns for now in self.now]

    def visit(self, rank, name, left, inside=()):
        region = self.regions[name]
        self.records[rank] += (ENTER, self.now[rank], region, *inside, LEAVE, left, region)
        self.now[rank] = left + self.gap_ns

    def work(self, name, durations_ns):
        """A rank whose duration is 0 does not enter the region."""
        for rank, ns in enumerate(durations_ns):
            if ns:
                self.visit(rank, name, self.now[rank] + ns)

    def start_or_end(self, name, ns):
        """All ranks leave MPI_Init and MPI_Finalize together. That is not a wait state."""
        left = max(self.now) + ns
        for rank in self.comms[0]:
            self.visit(rank, name, left)

    def count_waiting(self, entered, left, needed, arrivals):
        """The call could not end before `needed`, and its partners come at `arrivals`."""
        waited_until = max(entered, needed)
        self.waiting_ns += waited_until - entered
        seeming = [ns for ns in arrivals if waited_until < ns <= left]
        if seeming:
            self.seeming_ns += max(seeming) - waited_until

    def envelope(self, message, peer):
        return self.places[message.comm][peer], message.comm, message.tag, message.size

    def send_and_receive(self, messages):
        """Passes the messages one after the other, with MPI_Send and MPI_Recv."""
        for message in messages:
            sender, receiver = message.sender, message.receiver
            sent, posted = self.now[sender], self.now[receiver]
            is_eager = message.size <= LARGEST_EAGER
            moves = sent if is_eager else max(sent, posted)
            received = max(posted, moves + message.transfer_ns) + self.call_ns
            returned = sent + self.call_ns if is_eager else received
            self.count_waiting(sent, returned, moves, [posted])
            self.count_waiting(posted, received, sent, [])
            send = (SEND, sent, *self.envelope(message, receiver))
            receive = (RECEIVE, received, *self.envelope(message, sender))
            self.visit(sender, "MPI_Send", returned, send)
            self.visit(receiver, "MPI_Recv", received, receive)

    def finish(self, transfer, rank, entered, in_background):
        """Gives the time at which the rank's end of a message has all the partners that it needs,
        and the time at which it is done."""
        message = transfer.message
        if message.size <= LARGEST_EAGER:
            if rank == message.sender:
                return entered, entered
            needed = transfer.sent
        elif in_background:
            needed = max(transfer.sent, transfer.posted)
        else:
            needed = max(transfer.send_awaited, transfer.receive_awaited)
        return needed, needed + message.transfer_ns

    def sendrecv(self, messages):
        """Each rank sends one of the messages and receives another, or has no part in them."""
        outgoing, incoming = {}, {}
        for message in messages:
            transfer = outgoing[message.sender] = incoming[message.receiver] = Transfer(message)
            transfer.sent, transfer.posted = self.now[message.sender], self.now[message.receiver]
        for rank, out in outgoing.items():
            back, entered = incoming[rank], self.now[rank]
            needed, done = map(max, *(self.finish(one, rank, entered, True) for one in (out, back)))
            left = max(entered, done) + self.call_ns
            self.count_waiting(entered, left, needed, [out.posted])
            send = (SEND, entered, *self.envelope(out.message, out.message.receiver))
            receive = (RECEIVE, left, *self.envelope(back.message, back.message.sender))
            self.visit(rank, "MPI_Sendrecv", left, send + receive)

    def begin_exchange(self, key, messages):
        """Each rank calls MPI_Irecv for all its messages, and then MPI_Isend."""
        transfers = [Transfer(message, 2 * next(self.requests)) for message in messages]
        ends = self.under_way[key] = defaultdict(list)
        for transfer in transfers:
            rank = transfer.message.receiver
            now = transfer.posted = self.now[rank]
            self.visit(rank, "MPI_Irecv", now + self.call_ns, (IRECV, now, transfer.request))
            ends[rank].append(transfer)
        for transfer in transfers:
            message, rank = transfer.message, transfer.message.sender
            now = transfer.sent = self.now[rank]
            record = (ISEND, now, *self.envelope(message, message.receiver), transfer.request + 1)
            self.visit(rank, "MPI_Isend", now + self.call_ns, record)
            ends[rank].append(transfer)

    def end_exchange(self, key, name):
        """MPI_Wait takes one request at a time, and needs background progress."""
        ends, calls = self.under_way.pop(key), []
        for rank, transfers in ends.items():
            self.await_transfers(rank, transfers)
        for rank, transfers in ends.items():
            if name == "MPI_Waitall":
                calls.append(self.complete(rank, name, transfers))
                continue
            for transfer in transfers:
                self.await_transfers(rank, [transfer])
                calls.append(self.complete(rank, name, [transfer]))
        for rank, entered, left, needed, transfers in calls:
            arrivals = []
            for one in transfers:
                is_send = one.message.sender == rank
                arrivals += (one.posted, one.receive_awaited) if is_send else (one.send_awaited,)
            self.count_waiting(entered, left, needed, arrivals)

    def await_transfers(self, rank, transfers):
        for transfer in transfers:
            if transfer.message.sender == rank:
                transfer.send_awaited = self.now[rank]
            else:
                transfer.receive_awaited = self.now[rank]

    def complete(self, rank, name, transfers):
        entered, records = self.now[rank], []
        times = [self.finish(one, rank, entered, self.background_progress) for one in transfers]
        needed, done = map(max, zip(*times))
        left = max(entered, done) + self.call_ns
        for one in transfers:
            message = one.message
            if message.sender == rank:
                records += (ISEND_DONE, left, one.request + 1)
            else:
                records += (IRECV_DONE, left, *self.envelope(message, message.sender), one.request)
        self.visit(rank, name, left, records)
        return rank, entered, left, needed, transfers

    def leave_collective(self, collective, arrivals, others=()):
        """Yields each member, the time at which its call returns, and the fields of its record.

        The root of a broadcast and the other ranks of a reduction need nobody.
        """
        name, comm, root, size, transfers_ns = collective
        last, everyone = max(arrivals), [*arrivals, *others]
        for place, rank in enumerate(self.comms[comm]):
            entered, sends, receives = self.now[rank], True, True
            if name in ROOTED:
                sends = (place == root) == (name == "Bcast")
                receives = not sends
            needed = entered if not receives else arrivals[root] if name == "Bcast" else last
            left = max(entered, needed + receives * transfers_ns[place]) + self.call_ns
            is_plain = needed == last and not others
            self.count_waiting(entered, left, needed, () if is_plain else everyone)
            moved = size * (len(arrivals) - 1 if place == root else 1)
            yield rank, left, (OPERATIONS[name], comm, root, sends * moved, receives * moved)

    def collective(self, collectives):
        """The collectives are on communicators that have no rank in common."""
        for one in collectives:
            arrivals = [self.now[rank] for rank in self.comms[one.comm]]
            for rank, left, fields in self.leave_collective(one, arrivals):
                records = (COLLECTIVE, self.now[rank], COLLECTIVE_DONE, left, *fields)
                self.visit(rank, f"MPI_{one.name}", left, records)

    def begin_collective(self, key, collectives):
        request = 2 * next(self.requests)
        self.under_way[key] = collectives, request, list(self.now)
        for one in collectives:
            for rank in self.comms[one.comm]:
                now, name = self.now[rank], f"MPI_I{one.name.lower()}"
                self.visit(rank, name, now + self.call_ns, (ICOLLECTIVE, now, request))

    def end_collective(self, key):
        collectives, request, begun_ns = self.under_way.pop(key)
        for one in collectives:
            begun = [begun_ns[rank] for rank in self.comms[one.comm]]
            back = [self.now[rank] for rank in self.comms[one.comm]]
            times = (begun, back) if self.background_progress or one.name in ROOTED else (back,)
            for rank, left, fields in self.leave_collective(one, *times):
                self.visit(rank, "MPI_Wait", left, (ICOLLECTIVE_DONE, left, *fields, request))
