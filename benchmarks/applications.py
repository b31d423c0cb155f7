"""How much slower Debian's LAMMPS and hpcc run on two ranks, from start to exit."""

import math
import re
import statistics
from pathlib import Path
from typing import Callable, Dict, Iterator, List, Sequence

from bench import Bench, Word
from table import Figure, Table

LEAST_SECONDS = 30
TOOLS = ("bare", "profile", "trace")
# Each tool has each place in a round twice, so that a drift of the machine cancels.
ROUNDS, STUDENT_T = 6, 2.571  # for 95% with 5 degrees of freedom


class Slowdown(Figure):
    """The mean over the rounds, with its confidence interval."""

    @property
    def value(self) -> float:
        return statistics.mean(self.repeats)

    def spread(self) -> str:
        return f" ± {STUDENT_T * statistics.stdev(self.repeats) / math.sqrt(ROUNDS):.1f}"


def lammps(bench: Bench, size: float) -> List[Word]:
    """The melt example, with the 32,000 atoms of LAMMPS's own benchmarks."""
    text = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    text = text.replace("0 10 0 10 0 10", "0 20 0 20 0 20")
    script = bench.directory / "in.melt"
    script.write_text(re.sub(r"^run\s+250", f"run {round(1000 * size)}", text, flags=re.M))
    return ["lmp", "-in", script, "-log", "none"]


def hpcc(bench: Bench, size: float) -> List[Word]:
    """The example input, with a larger matrix. It is read from the working directory."""
    text = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    text = re.sub(r"^1000( +Ns)", rf"{round(3000 * math.sqrt(size))}\1", text, flags=re.M)
    (bench.directory / "hpccinf.txt").write_text(re.sub(r"^2( +Ps)", r"1\1", text, flags=re.M))
    return ["sh", "-c", 'cd .. && exec "$0"', "hpcc"]


def seconds(bench: Bench, tool: str, command: Sequence[Word]) -> float:
    start: List[Word] = [] if tool == "bare" else [bench.command, "run"]
    settings = {"UNITRACE_OUTPUT": str(bench.directory / "last" / "run"), "OMP_NUM_THREADS": "1"}
    settings["UNITRACE_MODE"] = "off" if tool == "bare" else tool
    return bench.run(["mpirun", "-n", 2, *start, *command], settings).seconds


def long_enough(bench: Bench, prepare: Callable[[Bench, float], List[Word]]) -> List[Word]:
    size = 1.0
    while (taken := seconds(bench, "bare", prepare(bench, size))) < 1.03 * LEAST_SECONDS:
        size *= 1.1 * LEAST_SECONDS / taken
    return prepare(bench, size)


def tables(bench: Bench) -> Iterator[Table]:
    table = Table("Slowdown, with its 95% confidence interval", ["", "Bare", "Profile", "Trace"])
    for name, prepare, most in (("LAMMPS", lammps, 1), ("hpcc", hpcc, 3)):
        command = long_enough(bench, prepare)
        times: Dict[str, List[float]] = {tool: [] for tool in TOOLS}
        for turn in range(ROUNDS * len(TOOLS)):
            tool = TOOLS[(turn + turn // len(TOOLS)) % len(TOOLS)]
            times[tool].append(seconds(bench, tool, command))
        slowdowns = [
            [100 * (ours / bare - 1) for ours, bare in zip(times[mode], times["bare"])]
            for mode in TOOLS[1:]
        ]
        figures = [Slowdown(one, "%", at_most=most, digits=1) for one in slowdowns]
        table.add(name, Figure(times["bare"], " s", digits=1), *figures)
    yield table
