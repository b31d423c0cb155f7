"""How often `unitrace diff --fail-above` alarms falsely on a busy machine, and how often it catches
a main kernel that has become 10% slower.

Fresh runs for every trial would take hours, so the trials share runs. Each program is run ROUNDS
times as it is and with the slowdown, in turns. A trial takes ten consecutive rounds, gives five to
each side, and compares the first side's unchanged runs with the second side's unchanged runs, or
with its slowed ones. Neighbouring trials overlap, so they are not independent."""

import multiprocessing
import os
import random
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Dict, Iterator, List, Sequence, Tuple

from bench import MPI_SETTINGS, Bench
from table import Cell, Figure, Table

TRIALS, RUNS_A_SIDE, SLOWDOWN = 50, 5, 10
ROUNDS = TRIALS // 2 + 2 * RUNS_A_SIDE - 1
ADVISED_LIMIT, LIMITS = 5, (0, 5, 10)
# The flags for the compiler, the kind of kernel, and the number of steps of about 40 ms.
PROGRAMS: Dict[str, Tuple[List[str], str, int]] = {
    "Manual regions, 0.4 s": (["-DREGIONS"], "compute", 10),
    "Only samples, 1.2 s": ([], "compute", 30),
    "Sleeping regions, 0.4 s": (["-DREGIONS"], "sleep", 10),
}

Trial = Tuple[Sequence[int], Sequence[int]]


def disturb(seed: int) -> None:
    """Copies memory in bursts, so that the load differs from run to run."""
    chance, memory = random.Random(seed), bytearray(16 << 20)
    while True:
        until = time.monotonic() + chance.uniform(0.1, 2)
        while time.monotonic() < until:
            bytes(memory)
        time.sleep(chance.uniform(0, 1))


@contextmanager
def busy_machine() -> Iterator[None]:
    cores = len(os.sched_getaffinity(0))
    others = [multiprocessing.Process(target=disturb, args=(i,), daemon=True) for i in range(cores)]
    for process in others:
        process.start()
    try:
        yield
    finally:
        for process in others:
            process.kill()
            process.join()


def record(bench: Bench, label: str, folder: Path) -> None:
    flags, kind, steps = PROGRAMS[label]
    program = bench.build("kernels", "kernels.c", "-g", *flags, *bench.library, compiler="mpicc")
    for number in range(ROUNDS):
        for percent in (0, SLOWDOWN):
            ours = {"UNITRACE_QUIET": "1", "UNITRACE_OUTPUT": str(folder / f"{percent}-{number}")}
            command = ["mpirun", "-n", "2", str(program), kind, str(percent), str(steps)]
            subprocess.run(command, env={**os.environ, **MPI_SETTINGS, **ours}, check=True)


def trials() -> Dict[str, List[Trial]]:
    """The rounds of the earlier and of the later side, for each order of the runs."""
    windows = [range(first, first + 2 * RUNS_A_SIDE) for first in range(TRIALS // 2)]
    halves = {
        "In turns": [(window[::2], window[1::2]) for window in windows],
        "One side first": [(window[:RUNS_A_SIDE], window[RUNS_A_SIDE:]) for window in windows],
    }
    return {order: [*pairs, *((b, a) for a, b in pairs)] for order, pairs in halves.items()}


def alarms(bench: Bench, folder: Path, chosen: List[Trial], limit: int, percent: int) -> int:
    count = 0
    for earlier, later in chosen:
        runs = [*(f"0-{i}" for i in earlier), "--vs", *(f"{percent}-{i}" for i in later)]
        command = [str(bench.command), "diff", f"--fail-above={limit}", *runs]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"{command} ended with {done.returncode}:\n{done.stderr}")
        count += done.returncode
    return count


def tables(bench: Bench) -> Iterator[Table]:
    columns = [f"{what} at {limit}%" for limit in LIMITS for what in ("False alarms", "Caught")]
    title = f"The gate in {TRIALS} trials of {RUNS_A_SIDE} runs a side, on a busy machine"
    table = Table(title, ["Program", "Order", *columns])
    for number, label in enumerate(PROGRAMS):
        folder = bench.directory / f"runs{number}"
        folder.mkdir()
        with busy_machine():
            record(bench, label, folder)
        for order, chosen in trials().items():
            cells: List[Cell] = []
            for limit in LIMITS:
                false, caught = (alarms(bench, folder, chosen, limit, p) for p in (0, SLOWDOWN))
                is_advised = limit == ADVISED_LIMIT
                cells.append(Figure([false], at_most=1 if is_advised else None, digits=0))
                cells.append(Figure([caught], at_least=45 if is_advised else None, digits=0))
            table.add(label, order, *cells)
    yield table
