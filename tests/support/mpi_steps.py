"""Steps of an MPI program, with what each should record. All ranks take the steps in one order, so
any series of them is a valid program that cannot deadlock."""

import itertools
from collections import Counter, namedtuple

from mpi_script import ROOM, Script, Size

# `members` are world ranks. An inter-communicator has a `far` side, and an entry for each side.
Comm = namedtuple("Comm", "handle members far", defaults=[None])

SENDS = "Send Ssend Bsend Rsend Isend Issend Ibsend Irsend Send_init Ssend_init".split()
RECEIVES = "Recv Irecv Mrecv Imrecv Recv_init Probe".split()
COMPLETIONS = "Wait Test Waitall Testall Waitany Testany Waitsome Testsome".split()
COLLECTIVES = """Barrier Bcast Scatter Scatterv Gather Gatherv Reduce Allgather Allgatherv Allreduce
    Alltoall Alltoallv Alltoallw Reduce_scatter Reduce_scatter_block Scan Exscan""".split()
NEIGHBOUR_COLLECTIVES = "allgather allgatherv alltoall alltoallv alltoallw".split()
NEIGHBOUR_TAG = 2**31
CONSTRUCTORS = "dup idup split create create_group cart intercomm".split()


class Steps:
    """The steps of one thread of every rank."""

    def __init__(self, script, thread=0, parent=None):
        self.script, self.thread = script, thread
        self.numbers = parent.numbers if parent else itertools.count(1)
        self.used = parent.used if parent else Counter()
        self.world = Comm("MPI_COMM_WORLD", list(range(script.ranks)))
        self.comms = [] if parent else [self.world]
        # A thread has its own range of requests; those from `first` to `next` are pending.
        self.first = Counter({rank: 300 * thread for rank in self.world.members})
        self.next, self.incoming = self.first.copy(), Counter()

    def call(self, rank, *arguments, **options):
        self.script.call((rank, self.thread), *arguments, **options)

    def room(self, rank, ints):
        """Every receive has a buffer of its own, so the program's result has no races."""
        self.used[rank] += ints
        assert self.used[rank] <= ROOM
        return f"inbox+{self.used[rank] - ints}"

    def request(self, rank, received=0):
        self.next[rank] += 1
        self.incoming[rank, self.next[rank] - 1] = received
        return f"&req[{self.next[rank] - 1}]"

    def complete(self, rank, form="Waitall", ignores=True, by=None):
        """Completes all of the rank's pending requests, perhaps on another thread."""
        pending = range(self.first[rank], self.next[rank])
        self.first[rank] = pending.stop
        status = "MPI_STATUS_IGNORE" if ignores else "&status"
        statuses = "MPI_STATUSES_IGNORE" if ignores else "statuses"
        call, array = (by or self).call, [len(pending), f"req+{pending.start}"]
        received = sum(self.incoming[rank, index] for index in pending)
        if form in ("Wait", "Test"):
            for index in reversed(pending):
                flag, until = (["&flag"], "flag") if form == "Test" else ([], None)
                bytes_in = self.incoming[rank, index]
                call(rank, form, f"&req[{index}]", *flag, status, until=until, received=bytes_in)
            return
        # The mpif.h of MPICH 4.0 adds 1 to an index of MPI_UNDEFINED.
        arguments, until = {
            "Waitall": ([statuses], None),
            "Testall": (["&flag", statuses], "flag"),
            "Waitany": (["&which", status], "which < 0"),
            "Testany": (["&which", "&flag", status], "flag && which < 0"),
            "Waitsome": (["&done", "indices", statuses], "done == MPI_UNDEFINED"),
            "Testsome": (["&done", "indices", statuses], "done == MPI_UNDEFINED"),
        }[form]
        if pending:
            call(rank, form, *array, *arguments, until=until, received=received)

    def persistently(self, rank, function, arguments, sent=0, received=0):
        """Returns what completes and frees the request."""
        slot = f"req[{1900 + self.thread * 2 + (function == 'Recv_init')}]"
        self.call(rank, function, *arguments, f"&{slot}")
        self.call(rank, "Start", f"&{slot}", sent=sent)

        def finish():
            self.call(rank, "Wait", f"&{slot}", "MPI_STATUS_IGNORE", received=received)
            self.call(rank, "Request_free", f"&{slot}")

        return finish

    def receive(self, rank, form, ints, envelope, status):
        buffer, size = [self.room(rank, ints + 3), ints + 3, "MPI_INT"], 4 * ints
        if form == "Recv_init":
            return self.persistently(rank, form, buffer + envelope, received=size)
        if form == "Irecv":
            self.call(rank, form, *buffer, *envelope, self.request(rank, size))
        elif form == "Mrecv":
            self.call(rank, "Mprobe", *envelope, "&message", status)
            self.call(rank, form, *buffer, "&message", status, received=size)
        elif form == "Imrecv":
            self.call(rank, "Improbe", *envelope, "&flag", "&message", status, until="flag")
            self.call(rank, form, *buffer, "&message", self.request(rank, size))
        else:
            if form == "Probe":
                self.call(rank, "Iprobe", *envelope, "&flag", status, until="flag")
                self.call(rank, "Probe", *envelope, status)
            self.call(rank, "Recv", *buffer, *envelope, status, received=size)

    def message(self, comm, source, target, send, receive, ints, wildcard=None, ignores=True):
        """`source` and `target` are ranks in the communicator's two sides."""
        sender, receiver = comm.members[source], (comm.far or comm.members)[target]
        tag, status = next(self.numbers), "MPI_STATUS_IGNORE" if ignores else "&status"
        envelope = [
            "MPI_ANY_SOURCE" if wildcard == "source" else source,
            "MPI_ANY_TAG" if wildcard == "tag" else tag,
            comm.handle,
        ]
        is_ready = send in ("Rsend", "Irsend")
        if is_ready or sender == receiver:
            self.receive(receiver, "Irecv", ints, envelope, status)
        if is_ready:
            for rank in comm.members + (comm.far or []):
                self.call(rank, "Barrier", comm.handle)
        arguments, finishes = [f"outbox+{tag}", ints, "MPI_INT", target, tag, comm.handle], []
        if send.endswith("_init"):
            finishes.append(self.persistently(sender, send, arguments, sent=4 * ints))
        else:
            request = [self.request(sender)] if send.startswith("I") else []
            self.call(sender, send, *arguments, *request, sent=4 * ints)
        if not is_ready and sender != receiver:
            finishes.append(self.receive(receiver, receive, ints, envelope, status))
        for finish in filter(None, finishes):
            finish()
        self.script.messages.append((sender, receiver, tag, 4 * ints))

    def shift(self, comm, ints, wraps, replaces):
        """Each member sends to the next; the ends have no peer unless it `wraps`."""
        tag, size = next(self.numbers), len(comm.members)
        for own, rank in enumerate(comm.members):
            has_next, has_previous = wraps or own + 1 < size, wraps or own > 0
            to = [(own + 1) % size if has_next else "MPI_PROC_NULL", tag]
            origin = [(own - 1) % size if has_previous else "MPI_PROC_NULL", tag]
            buffer = [self.room(rank, ints), ints, "MPI_INT"]
            self.call(
                rank,
                "Sendrecv_replace" if replaces else "Sendrecv",
                *(buffer + to if replaces else ["outbox", ints, "MPI_INT", *to, *buffer]),
                *[*origin, comm.handle, "MPI_STATUS_IGNORE"],
                sent=4 * ints * has_next,
                received=4 * ints * has_previous,
            )
            if has_next:
                self.script.messages.append((rank, comm.members[to[0]], tag, 4 * ints))

    def cancel(self, comm, own):
        rank = comm.members[own]
        envelope = ["MPI_ANY_SOURCE", next(self.numbers), comm.handle]
        slot = f"&req[{1950 + self.thread}]"
        self.call(rank, "Irecv", self.room(rank, 1), 1, "MPI_INT", *envelope, slot)
        self.call(rank, "Cancel", slot)
        self.call(rank, "Wait", slot, "&status")

    def collective(self, comm, name, ints=2, root=0, in_place=False, blocking=True):
        for own, rank in enumerate(comm.members):
            buffer = self.room(rank, len(comm.members) * (ints + len(comm.members)))
            arguments, sent, received = describe_collective(
                name, len(comm.members), own, root, ints, in_place, buffer
            )
            request = [] if blocking else [self.request(rank)]
            function = name if blocking else "I" + name.lower()
            arguments = [*arguments, comm.handle, *request]
            self.call(rank, function, *arguments, sent=4 * sent, received=4 * received)

    def neighbour_collective(self, handle, sources, targets, name, blocking=True):
        """Takes each world rank's neighbours in both directions, with None for MPI_PROC_NULL."""

        def ints(sender, receiver):
            if None in (sender, receiver) or name in ("allgather", "alltoall"):
                return 2
            return (sender + 1 + (name != "allgatherv") * 2 * receiver) % 3

        for rank in self.world.members:
            out = [ints(rank, peer) for peer in targets[rank]]
            into = [ints(peer, rank) for peer in sources[rank]]
            sent = [(peer, 4 * n) for peer, n in zip(targets[rank], out) if n and peer is not None]
            received = sum(4 * n for peer, n in zip(sources[rank], into) if peer is not None)
            if name.startswith("allgather"):
                sending = [ints(rank, rank), "MPI_INT"]
            else:
                sending = describe_blocks(name, out, self.script.ranks)
            receiving = describe_blocks(name, into, self.script.ranks)
            self.call(
                rank,
                f"Neighbor_{name}" if blocking else f"Ineighbor_{name}",
                *["outbox", *sending, self.room(rank, 2 * len(into)), *receiving, handle],
                *([] if blocking else [self.request(rank, received)]),
                sent=sum(size for _, size in sent),
                received=received * blocking,
            )
            tag = NEIGHBOUR_TAG + (not blocking)
            self.script.messages += [(rank, peer, tag, size) for peer, size in sent]

    def construct(self, parent, kind, order):
        """Makes communicators. `order` is a permutation of the parent's ranks."""
        number, size = next(self.numbers) % 490, len(order)
        handle, half = f"comm[{number}]", (size + 1) // 2
        first, second = ([parent.members[i] for i in part] for part in (order[:half], order[half:]))
        made = {"dup": [parent.members], "idup": [parent.members], "cart": [parent.members]}.get(
            kind, [first] if kind.startswith("create") else [first, second]
        )
        for own, rank in enumerate(parent.members):
            if kind == "dup":
                self.call(rank, "Comm_dup", parent.handle, f"&{handle}")
            elif kind == "idup":
                slot = f"&req[{1950 + self.thread}]"
                self.call(rank, "Comm_idup", parent.handle, f"&{handle}", slot)
                self.call(rank, "Wait", slot, "MPI_STATUS_IGNORE")
            elif kind == "cart":
                self.call(
                    rank, "Cart_create", parent.handle, 1, [size], [True], False, f"&{handle}"
                )
            elif kind.startswith("create"):
                group = f"group[{number}]"
                self.call(rank, "Comm_group", parent.handle, f"&group[{490 + self.thread}]")
                self.call(
                    rank,
                    "Group_incl",
                    f"group[{490 + self.thread}]",
                    half,
                    order[:half],
                    f"&{group}",
                )
                if kind == "create":
                    self.call(rank, "Comm_create", parent.handle, group, f"&{handle}")
                elif rank in first:
                    self.call(rank, "Comm_create_group", parent.handle, group, number, f"&{handle}")
            else:
                color, key = int(rank in second), order.index(own)
                self.call(rank, "Comm_split", parent.handle, color, key, f"&{handle}")
        self.comms += [Comm(handle, members) for members in made if members]
        if kind == "intercomm" and second:
            self.bridge(parent, handle, first, second)

    def bridge(self, parent, halves, first, second):
        tag = next(self.numbers)
        inter, merged = f"comm[{tag % 490}]", f"comm[{next(self.numbers) % 490}]"
        for near, far in ((first, second), (second, first)):
            leader = parent.members.index(far[0])
            for rank in near:
                self.call(
                    rank, "Intercomm_create", halves, 0, parent.handle, leader, tag, f"&{inter}"
                )
                self.call(rank, "Intercomm_merge", inter, near is second, f"&{merged}")
        self.comms += [Comm(inter, first, second), Comm(inter, second, first)]
        self.comms.append(Comm(merged, first + second))

    def free(self, handle):
        for comm in [comm for comm in self.comms if comm.handle == handle]:
            self.comms.remove(comm)
            for rank in comm.members:
                self.complete(rank)
                self.call(rank, "Comm_free", f"&{handle}")


def describe_blocks(name, counts, size):
    """The arguments that follow a buffer of a neighbourhood collective."""
    if name.endswith("v"):
        return [counts, [2 * i for i in range(len(counts))], "MPI_INT"]
    if name.endswith("w"):
        # Open MPI's Fortran bindings read an item for each rank, and not for each neighbour.
        counts = counts + [0] * (size - len(counts))
        places = [Size("ADDRESS", 8 * i) for i in range(len(counts))]
        return [counts, places, ["MPI_INT"] * len(counts)]
    return [counts[0], "MPI_INT"]


def describe_collective(name, size, own, root, ints, in_place, buffer):
    """The arguments before the communicator, and the ints sent and received, of one member."""
    is_root = own == root
    counts = [ints + member for member in range(size)]
    places = [sum(counts[:member]) for member in range(size)]
    if name.endswith("v") or name == "Reduce_scatter":
        mine, blocks, layout = counts[own], sum(counts), [counts, places, "MPI_INT"]
    else:
        mine, blocks, layout = ints, size * ints, [ints, "MPI_INT"]
    kept = mine * in_place
    source = "MPI_IN_PLACE" if in_place else "outbox"
    reduction = [buffer, ints, "MPI_INT", "MPI_SUM"]

    if name == "Barrier":
        return [], 0, 0
    if name == "Bcast":
        return ["outbox" if is_root else buffer, ints, "MPI_INT", root], blocks * is_root, ints
    if name.startswith("Scatter"):
        target = "MPI_IN_PLACE" if in_place and is_root else buffer
        arguments = ["outbox", *layout, target, mine, "MPI_INT", root]
        return arguments, (blocks - kept) * is_root, mine - kept * is_root
    if name.startswith("Gather") or name == "Reduce":
        rest = reduction if name == "Reduce" else [mine, "MPI_INT", buffer, *layout]
        arguments = [source if is_root else "outbox", *rest, root]
        return arguments, mine - kept * is_root, (blocks - kept) * is_root
    if name.startswith("Allgather") or name == "Allreduce":
        rest = reduction if name == "Allreduce" else [mine, "MPI_INT", buffer, *layout]
        return [source, *rest], size * mine - kept, blocks - kept
    if name.startswith("Alltoall"):
        steps = [member * ints for member in range(size)]
        layout = {
            "Alltoall": [ints, "MPI_INT"],
            "Alltoallv": [[ints] * size, steps, "MPI_INT"],
            "Alltoallw": [[ints] * size, [4 * step for step in steps], ["MPI_INT"] * size],
        }[name]
        moved = (size - in_place) * ints
        return [source, *layout, buffer, *layout], moved, moved
    if name.startswith("Reduce_scatter"):
        arguments = [source, buffer, layout[0], "MPI_INT", "MPI_SUM"]
        return arguments, blocks - kept, size * mine - kept
    to_self = name == "Scan" and not in_place
    return [source, *reduction], (size - own - 1 + to_self) * ints, (own + to_self) * ints


def start(ranks):
    steps = Steps(Script(ranks))
    for rank in range(ranks):
        steps.call(rank, "Buffer_attach", "attached", 4 * ROOM)
    return steps
