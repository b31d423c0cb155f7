"""Random valid MPI programs, each made from a seed."""

import random

from mpi_steps import COLLECTIVES, COMPLETIONS, CONSTRUCTORS, RECEIVES, SENDS, Comm, Steps, start


def take_step(steps, chance):
    comm = chance.choice(steps.comms)
    size, ints = len(comm.members), chance.choice([0, 1, 2, 7, 30])

    def either():
        return chance.random() < 0.5

    kind = chance.choices(
        ["message", "complete", "collective", "shift", "construct", "free", "cancel"],
        [8, 3, 6, 1, 2, 1, 0.5] if not comm.far else [1, 0, 0, 0, 0, 0.2, 0],
    )[0]
    if kind == "message":
        steps.message(
            comm,
            chance.randrange(size),
            chance.randrange(len(comm.far or comm.members)),
            chance.choice(SENDS),
            chance.choice(RECEIVES),
            1500 if chance.random() < 0.04 else ints,
            chance.choice([None, "source", "tag"]),
            either(),
        )
    elif kind == "complete":
        steps.complete(chance.choice(comm.members), chance.choice(COMPLETIONS), either())
    elif kind == "collective":
        name, root = chance.choice(COLLECTIVES), chance.randrange(size)
        steps.collective(comm, name, ints + 1, root, either(), either())
    elif kind == "shift":
        steps.shift(comm, ints, either(), either())
    elif kind == "construct":
        kinds = CONSTRUCTORS if steps.thread == 0 else ["dup", "split"]
        steps.construct(comm, chance.choice(kinds), chance.sample(range(size), size))
    elif kind == "free" and comm is not steps.comms[0]:
        steps.free(comm.handle)
    elif kind == "cancel":
        steps.cancel(comm, chance.randrange(size))


def run_threads(main, chance):
    """Each thread has a communicator of its own, and leaves its last requests to the main one."""
    ranks, threads = main.world.members, []
    for number in range(1, chance.randint(2, 4)):
        main.construct(main.world, "dup", ranks)
        thread = Steps(main.script, number, main)
        thread.comms.append(Comm(main.comms.pop().handle, ranks))
        thread.collective(thread.comms[0], "Barrier")
        for _ in range(15):
            take_step(thread, chance)
        threads.append(thread)
    for rank in ranks:
        for thread in threads:
            function = f"part_{rank}_{thread.thread}"
            main.call(
                rank, "pthread_create", f"&threads[{thread.thread}]", "NULL", function, "NULL"
            )
    for rank in ranks:
        for thread in threads:
            main.call(rank, "pthread_join", f"threads[{thread.thread}]", "NULL")
    main.collective(main.world, "Barrier")
    for rank in ranks:
        for thread in threads:
            thread.complete(rank, chance.choice(COMPLETIONS), by=main)


def random_program(seed):
    """Gives a script and its language. Those in C have threads."""
    chance = random.Random(seed)
    language = ["c", "mpif.h", "c", "mpi", "c", "mpi_f08"][seed % 6]
    steps = start(chance.randint(2, 5))
    for _ in range(chance.randint(20, 70)):
        take_step(steps, chance)
    for rank in steps.world.members:
        steps.complete(rank, chance.choice(COMPLETIONS))
    if language == "c":
        run_threads(steps, chance)
    return steps.script, language
