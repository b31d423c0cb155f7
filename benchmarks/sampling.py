"""How much more processor time LAMMPS takes when it is sampled, from start to exit."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Iterator, List, Sequence, Tuple

from applications import LEAST_SECONDS, ROUNDS, Slowdown, lammps
from bench import MPI_SETTINGS, Bench, Word
from table import Figure, Table

RATES = {"off": None, "200": 2.0, "1000": None}


def start(command: Sequence[Word], core: int) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        ["taskset", "-c", str(core), *map(str, command)],
        env={**os.environ, **MPI_SETTINGS, "OMP_NUM_THREADS": "1", "UNITRACE_QUIET": "1"},
        stdout=subprocess.DEVNULL,
    )


def processor_seconds(process: "subprocess.Popen[bytes]") -> float:
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"{process.args!r} has failed")
    return float(usage.ru_utime + usage.ru_stime)


def traced(bench: Bench, rate: str, run: Path) -> List[Word]:
    return [bench.command, "run", "--sample", rate, "-o", run]


def one_round(bench: Bench, command: List[Word], core: int) -> Tuple[float, List[float]]:
    """They take turns on one core every few milliseconds, so all meet the same machine."""
    runs = [bench.directory / f"{rate}-{core}" for rate in RATES]
    starts: List[List[Word]] = [[], *(traced(bench, rate, run) for rate, run in zip(RATES, runs))]
    processes = [start([*words, *command], core) for words in starts]
    bare, *others = map(processor_seconds, processes)
    for rate, run in zip(RATES, runs):
        report = subprocess.check_output([bench.command, "report", "--flat", run], text=True)
        if ("PairLJCut::compute" in report) != (rate != "off"):
            raise RuntimeError(f"{run} does not have the samples of a rate of {rate}")
    return bare, [100 * (seconds / bare - 1) for seconds in others]


def tables(bench: Bench) -> Iterator[Table]:
    cores = sorted(os.sched_getaffinity(0))
    size = LEAST_SECONDS / processor_seconds(start(lammps(bench, 0.25), cores[0])) / 4
    command = lammps(bench, size)
    rounds: List[Tuple[float, List[float]]] = []
    with ThreadPoolExecutor() as pool:
        while len(rounds) < ROUNDS:
            rounds += pool.map(partial(one_round, bench, command), cores[: ROUNDS - len(rounds)])
    table = Table(
        "LAMMPS's further processor time in trace mode, with its 95% confidence interval",
        ["Bare", "No samples", "200 a second", "1,000 a second"],
    )
    slowdowns = [
        Slowdown([added[i] for _, added in rounds], "%", at_most=most, digits=1)
        for i, most in enumerate(RATES.values())
    ]
    table.add(Figure([bare for bare, _ in rounds], " s", digits=1), *slowdowns)
    yield table
