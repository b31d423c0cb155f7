"""One program for four ranks that uses every class of MPI call and every sentinel."""

import itertools

from mpi_script import Size, Text
from mpi_steps import (
    COLLECTIVES,
    COMPLETIONS,
    CONSTRUCTORS,
    NEIGHBOUR_COLLECTIVES,
    RECEIVES,
    SENDS,
    start,
)

WORLD = "MPI_COMM_WORLD"
IGNORE = "MPI_STATUS_IGNORE"


def at(ints):
    return Size("ADDRESS", ints)


def point_to_point(steps):
    forms = zip(SENDS * 2, itertools.cycle(RECEIVES), itertools.cycle([None, "source", "tag"]))
    for number, (send, receive, wildcard) in enumerate(forms):
        ranks = number % 4, (number + 1) % 4
        steps.message(steps.world, *ranks, send, receive, number, wildcard, number < len(SENDS))
    for form, ignores in itertools.product(COMPLETIONS, [True, False]):
        for ints in (1, 2, 3):
            steps.message(steps.world, 0, 1, "Isend", "Irecv", ints)
        for rank in range(4):
            steps.complete(rank, form, ignores)
    for either in (True, False):
        steps.shift(steps.world, 5, wraps=either, replaces=either)
    steps.cancel(steps.world, 2)


def from_bottom(steps):
    steps.call(0, "Get_address", "outbox+9", "&address[0]")
    steps.call(0, "Type_create_hindexed", 1, [3], "address", "MPI_INT", "&types[0]")
    steps.call(0, "Type_commit", "&types[0]")
    steps.call(0, "Isend", "MPI_BOTTOM", 1, "types[0]", 3, 0, WORLD, "&req[1999]", sent=12)
    steps.call(0, "Request_free", "&req[1999]")
    steps.call(3, "Recv", steps.room(3, 3), 3, "MPI_INT", 0, 0, WORLD, IGNORE, received=12)
    steps.script.messages.append((0, 3, 0, 12))


def collectives(steps):
    for name, in_place, blocking in itertools.product(COLLECTIVES, [False, True], [True, False]):
        steps.collective(steps.world, name, 2, 1, in_place, blocking)
        for rank in range(4):
            steps.complete(rank)


def communicators(steps):
    for kind in CONSTRUCTORS:
        steps.construct(steps.world, kind, [2, 0, 3, 1])
    for comm in steps.comms[1:]:
        steps.message(comm, 0, 1, "Send", "Recv", 4)
    for handle in sorted({comm.handle for comm in steps.comms[1:]}):
        steps.free(handle)


def topologies(steps):
    grid, copy, star, network = (f"comm[{number}]" for number in range(496, 500))
    in_grid = [[2, 2, None, 1], [3, 3, 0, None], [0, 0, None, 3], [1, 1, 2, None]]
    in_star = [[3, 1, 2], [0], [0], [0]]
    sources, targets = [[3, 0], [0, 0], [1, 0], [2]], [[1, 2, 0, 1], [2], [3], [0]]
    for rank in range(4):
        steps.call(rank, "Cart_create", WORLD, 2, [2, 2], [True, False], False, f"&{grid}")
        steps.call(rank, "Comm_set_name", grid, Text("the grid"))
        steps.call(rank, "Comm_dup", grid, f"&{copy}")
        steps.call(
            rank, "Graph_create", WORLD, 4, [3, 4, 5, 6], sum(in_star, []), False, f"&{star}"
        )
        sides = [len(sources[rank]), sources[rank], "MPI_UNWEIGHTED"]
        sides += [len(targets[rank]), targets[rank], "MPI_UNWEIGHTED"]
        steps.call(
            rank, "Dist_graph_create_adjacent", WORLD, *sides, "MPI_INFO_NULL", False, f"&{network}"
        )
    shapes = [(copy, in_grid, in_grid), (star, in_star, in_star), (network, sources, targets)]
    for name, form in zip(NEIGHBOUR_COLLECTIVES, COMPLETIONS):
        # MPICH's mpi_f08 accepts only a distributed graph for this one, also without unitrace.
        usable = shapes[2:] if name == "alltoallw" else shapes
        for blocking, shape in itertools.product([False, True], usable):
            steps.neighbour_collective(*shape, name, blocking)
        for rank in range(4):
            steps.complete(rank, form)


def one_sided(steps, rank):
    def call(*arguments, **options):
        steps.call(rank, *arguments, **options)

    def access(function, ints, place, *rest, **bytes_moved):
        origin = steps.room(rank, ints) if "received" in bytes_moved else "outbox"
        target = [right, at(place), ints, "MPI_INT"]
        call(function, origin, ints, "MPI_INT", *target, *rest, **bytes_moved)

    right, left = (rank + 1) % 4, (rank + 3) % 4
    call("Win_create", "exposed", at(256), 4, "MPI_INFO_NULL", WORLD, "&win")
    call("Win_set_name", "win", Text("the window"))
    call("Win_fence", 0, "win")
    access("Put", 3, 0, "win", sent=12)
    access("Accumulate", 2, 4, "MPI_SUM", "win", sent=8)
    call("Put", "outbox", 1, "MPI_INT", "MPI_PROC_NULL", at(0), 1, "MPI_INT", "win")
    call("Win_fence", "MPI_MODE_NOSUCCEED", "win")
    call("Barrier", WORLD)

    call("Win_lock", "MPI_LOCK_EXCLUSIVE", right, 0, "win")
    access("Get", 6, 0, "win", received=24)
    call("Win_flush", right, "win")
    one = ["MPI_INT", right, at(8)]
    call("Fetch_and_op", "outbox", steps.room(rank, 1), *one, "MPI_SUM", "win", sent=4, received=4)
    call(
        "Compare_and_swap",
        "outbox+1",
        "outbox",
        steps.room(rank, 1),
        *one,
        "win",
        sent=8,
        received=4,
    )
    call("Win_unlock", right, "win")
    call("Barrier", WORLD)

    call("Win_lock_all", 0, "win")
    access("Rput", 4, 10, "win", steps.request(rank), sent=16)
    access("Rget", 2, 0, "win", steps.request(rank), received=8)
    fetch = [steps.room(rank, 2), 2, "MPI_INT", right, at(4), 2, "MPI_INT"]
    call("Get_accumulate", "outbox", 2, "MPI_INT", *fetch, "MPI_NO_OP", "win", received=8)
    steps.complete(rank)
    call("Win_unlock_all", "win")
    call("Barrier", WORLD)

    call("Comm_group", WORLD, "&group[0]")
    call("Group_incl", "group[0]", 1, [left], "&group[1]")
    call("Group_incl", "group[0]", 1, [right], "&group[2]")
    call("Win_post", "group[1]", 0, "win")
    call("Win_start", "group[2]", 0, "win")
    access("Put", 1, 20, "win", sent=4)
    call("Win_complete", "win")
    call("Win_wait", "win")
    call("Win_free", "&win")
    call("Win_allocate", at(64), 4, "MPI_INFO_NULL", WORLD, "&base", "&win")
    call("Win_free", "&win")


def files(steps, rank):
    def call(*arguments, **options):
        steps.call(rank, *arguments, **options)

    def offset(ints):
        return Size("OFFSET", 400 * rank + 4 * ints)

    call(
        "File_open",
        WORLD,
        Text("the data"),
        "MPI_MODE_CREATE + MPI_MODE_RDWR",
        "MPI_INFO_NULL",
        "&file",
    )
    call("File_write_at_all", "file", offset(0), "outbox", 10, "MPI_INT", IGNORE, written=40)
    # Open MPI's aggregator rewrites the gaps between the parts, after the others have returned.
    call("Barrier", WORLD)
    call("File_seek", "file", offset(10), "MPI_SEEK_SET")
    call("File_write", "file", "outbox", 5, "MPI_INT", "&status", written=20)
    call("File_iwrite_at", "file", offset(15), "outbox", 2, "MPI_INT", "&req[1998]")
    call("Wait", "&req[1998]", IGNORE, written=8)
    call("File_sync", "file")
    call("Barrier", WORLD)
    call("File_read_at_all_begin", "file", offset(0), steps.room(rank, 17), 17, "MPI_INT")
    call("File_read_at_all_end", "file", f"inbox+{steps.used[rank] - 17}", IGNORE, read=68)
    if rank == 3:  # its data ends the file
        call("File_read_at", "file", offset(14), steps.room(3, 50), 50, "MPI_INT", IGNORE, read=12)
    call("File_close", "&file")
    call("Barrier", WORLD)
    if rank == 0:
        call("File_delete", Text("the data"), "MPI_INFO_NULL")


def every_call():
    steps = start(4)
    for part in (point_to_point, from_bottom, collectives, communicators, topologies):
        part(steps)
    for rank in range(4):
        one_sided(steps, rank)
        files(steps, rank)
        steps.call(rank, "Pcontrol", 0)
        steps.call(rank, "Comm_size", WORLD, "&which")
        del steps.script.expected[rank, 0, "MPI_Comm_size"]
        steps.call(rank, "Pcontrol", 1)
    return steps.script
