"""How much more processor time and memory LAMMPS takes when it is sampled, from start to exit."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple, Sequence

from applications import LEAST_SECONDS, ROUNDS, Slowdown, lammps
from bench import MPI_SETTINGS, Bench, Word
from table import Figure, Table

RATES = {"off": None, "auto": 1, "1000": None}
MOST_MB = 16


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def start(command: Sequence[Word], core: int) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        ["taskset", "-c", str(core), *map(str, command)],
        env={**os.environ, **MPI_SETTINGS, "OMP_NUM_THREADS": "1", "UNITRACE_QUIET": "1"},
        stdout=subprocess.DEVNULL,
    )


def usage_of(process: "subprocess.Popen[bytes]") -> Usage:
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"{process.args!r} has failed")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def traced(bench: Bench, rate: str, run: Path) -> List[Word]:
    return [bench.command, "run", "--sample", rate, "-o", run]


def one_round(bench: Bench, command: List[Word], core: int) -> Dict[str, Usage]:
    """They take turns on one core every few milliseconds, so all meet the same machine."""
    runs = [bench.directory / f"{rate}-{core}" for rate in RATES]
    starts: List[List[Word]] = [[], *(traced(bench, rate, run) for rate, run in zip(RATES, runs))]
    processes = [start([*words, *command], core) for words in starts]
    usages = dict(zip(["bare", *RATES], map(usage_of, processes)))
    for rate, run in zip(RATES, runs):
        report = subprocess.check_output([bench.command, "report", "--flat", run], text=True)
        if ("PairLJCut::compute" in report) != (rate != "off"):
            raise RuntimeError(f"{run} does not have the samples of a rate of {rate}")
    return usages


def tables(bench: Bench) -> Iterator[Table]:
    cores = sorted(os.sched_getaffinity(0))
    size = LEAST_SECONDS / usage_of(start(lammps(bench.directory, 0.5), cores[0])).seconds / 2
    command = lammps(bench.directory, size)
    rounds: List[Dict[str, Usage]] = []
    with ThreadPoolExecutor() as pool:
        while len(rounds) < ROUNDS:
            rounds += pool.map(partial(one_round, bench, command), cores[: ROUNDS - len(rounds)])
    table = Table(
        "What LAMMPS takes in addition in trace mode, the time with its 95% confidence interval",
        ["", "Bare", "No samples", "Default", "1,000 a second"],
    )
    slowdowns = [
        Slowdown(
            [100 * (one[rate].seconds / one["bare"].seconds - 1) for one in rounds],
            "%",
            at_most=most,
            digits=1,
        )
        for rate, most in RATES.items()
    ]
    table.add(
        "CPU time", Figure([one["bare"].seconds for one in rounds], " s", digits=1), *slowdowns
    )
    memory = [
        Figure(
            [one[rate].megabytes - one["bare"].megabytes for one in rounds],
            " MB",
            at_most=most and MOST_MB,
            digits=1,
        )
        for rate, most in RATES.items()
    ]
    table.add(
        "Peak memory", Figure([one["bare"].megabytes for one in rounds], " MB", digits=1), *memory
    )
    yield table
