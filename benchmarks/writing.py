"""What the writing of the journal costs the program when writes are slow."""

import os
import statistics
from typing import Iterator, List

from bench import Bench, Word
from table import Figure, Table

REPEATS = 5
# A pair takes 8 bytes, so this is 1 MB a second for 4 seconds.
PAIRS, INTERVAL_NS = 500_000, 8_000


def stalls(bench: Bench) -> Table:
    slow = bench.build("slow_writes", "slow_writes.c")
    paced = bench.build("paced_pairs", "paced_pairs.c", *bench.library)
    cores = sorted(os.sched_getaffinity(0))
    table = Table(
        "The longest enter and leave, when a write takes 20 ms and events come at 1 MB a second",
        ["Cores", "Longest", "Writes"],
    )
    for count in (1, 2)[: len(cores)]:
        bound: List[Word] = ["taskset", "-c", ",".join(map(str, cores[:count]))]
        command = [slow, *bound, paced, PAIRS, INTERVAL_NS]
        runs = [bench.run(command, {"UNITRACE_MODE": "trace"}).numbers() for _ in range(REPEATS)]
        longest = Figure([run[0][0] / 1e6 for run in runs], " ms", at_most=0.2, digits=3)
        table.add(str(count), longest, Figure([run[1][0] for run in runs], at_least=4, digits=0))
    return table


def untouched_memory(bench: Bench) -> Table:
    program = bench.build("messages", "messages.c", compiler="mpicc")
    command: List[Word] = [
        "mpirun",
        "-n",
        2,
        bench.command,
        "run",
        program,
        "pingpong",
        11,
        100_000,
    ]

    def added() -> float:
        rounds = bench.run(command, {"UNITRACE_MODE": "trace"}, is_warm=False).numbers()
        return statistics.mean((seen - bare) / floor for floor, bare, seen in rounds)

    table = Table("Added in trace mode, on memory that nothing has touched, in floors", ["", ""])
    table.add("A ping-pong round trip", Figure([added() for _ in range(REPEATS)], at_most=12))
    return table


def tables(bench: Bench) -> Iterator[Table]:
    yield stalls(bench)
    yield untouched_memory(bench)
