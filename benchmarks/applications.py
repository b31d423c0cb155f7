"""How much slower Debian's applications run on two ranks with default settings, from start to
exit. A second bare job shows how closely the method can tell."""

import math
import os
import re
import shutil
import statistics
import subprocess
from pathlib import Path
from typing import Callable, Iterator, List, Sequence

from bench import RESULTS, Bench, Word, warm_page_cache
from inputs import water_topology, write_cavity
from job_turns import Job, race
from table import Figure, Table

LEAST_SECONDS = 30
TOOLS = ("bare", "control", "unitrace")
# Each tool has each place in the order of turns twice.
ROUNDS, STUDENT_T = 6, 2.571  # for 95% with 5 degrees of freedom
SETTINGS = {"OMP_NUM_THREADS": "1", "UNITRACE_QUIET": "1", "WM_PROJECT_DIR": "/usr/share/openfoam"}

# Writes an input into a directory and gives the command. The time is in proportion to the size.
Prepare = Callable[[Path, float], List[Word]]


class Slowdown(Figure):
    """The mean over the rounds, with its confidence interval."""

    @property
    def value(self) -> float:
        return statistics.mean(self.repeats)

    def spread(self) -> str:
        return f" ± {STUDENT_T * statistics.stdev(self.repeats) / math.sqrt(ROUNDS):.1f}"


def set_up(place: Path, *commands: str) -> None:
    for command in commands:
        environment = {**os.environ, **SETTINGS}
        subprocess.run(command.split(), cwd=place, env=environment, capture_output=True, check=True)


def lammps(place: Path, size: float) -> List[Word]:
    """The melt example, with the 32,000 atoms of LAMMPS's own benchmarks."""
    text = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    text = text.replace("0 10 0 10 0 10", "0 20 0 20 0 20")
    script = place / "in.melt"
    script.write_text(re.sub(r"^run\s+250", f"run {round(500 * size)}", text, flags=re.M))
    return ["lmp", "-in", script, "-log", "none"]


def gromacs(place: Path, size: float) -> List[Word]:
    """17,496 atoms of water. It must not tune itself by the clock, which runs between turns."""
    (place / "topol.top").write_text(water_topology(27 * 216))
    (place / "grompp.mdp").write_text(f"nsteps = {round(500 * size)}\ncoulombtype = PME\n")
    box = "gmx genconf -f /usr/share/gromacs/top/spc216.gro -nbox 3 3 3 -o conf.gro"
    set_up(place, box, "gmx grompp -maxwarn 5")
    return ["gmx_mpi", "mdrun", "-ntomp", 1, "-dlb", "no", "-notunepme", "-pin", "off"]


def openfoam(place: Path, size: float) -> List[Word]:
    """A cavity of 64,000 cells."""
    write_cavity(place, cells=40, steps=round(30 * size), step_s=0.005)
    set_up(place, "blockMesh", "decomposePar")
    return ["icoFoam", "-parallel"]


def hpcc(place: Path, size: float) -> List[Word]:
    """The example input, with a larger matrix."""
    text = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    text = re.sub(r"^1000( +Ns)", rf"{round(2000 * math.sqrt(size))}\1", text, flags=re.M)
    (place / "hpccinf.txt").write_text(re.sub(r"^2( +Ps)", r"1\1", text, flags=re.M))
    return ["hpcc"]


def one_round(bench: Bench, prepare: Prepare, size: float, tools: Sequence[str]) -> List[float]:
    places = [bench.directory / tool for tool in tools]
    commands = []
    for tool, place in zip(tools, places):
        shutil.rmtree(place, ignore_errors=True)
        place.mkdir()
        start: List[Word] = [bench.command, "run", "-o", "run"] if tool == "unitrace" else []
        commands.append([*start, *prepare(place, size)])
    os.sync()
    warm_page_cache(bench.directory)
    seconds = race([Job(command, place, SETTINGS) for command, place in zip(commands, places)])
    if "unitrace" in tools and not (bench.directory / "unitrace/run" / RESULTS["trace"]).exists():
        raise RuntimeError(f"{commands} has left no trace")
    return seconds


def long_enough(bench: Bench, prepare: Prepare) -> float:
    size = 1.0
    while (taken := one_round(bench, prepare, size, ["bare"])[0]) < LEAST_SECONDS:
        size *= 1.1 * LEAST_SECONDS / taken
    return size


def add_row(table: Table, bench: Bench, name: str, prepare: Prepare, most: float) -> None:
    size, rounds = long_enough(bench, prepare), []
    for number in range(ROUNDS):
        tools = [TOOLS[(number + place) % len(TOOLS)] for place in range(len(TOOLS))]
        rounds.append(dict(zip(tools, one_round(bench, prepare, size, tools))))
    ours = [100 * (2 * one["unitrace"] / (one["bare"] + one["control"]) - 1) for one in rounds]
    control = [100 * (one["control"] / one["bare"] - 1) for one in rounds]
    table.add(
        name,
        Figure([one["bare"] for one in rounds], " s", digits=1),
        Slowdown(ours, "%", at_most=most, digits=1),
        Slowdown(control, "%", digits=1),
    )


def tables(bench: Bench) -> Iterator[Table]:
    table = Table(
        "Slowdown, with its 95% confidence interval", ["", "Bare", "unitrace", "Bare against bare"]
    )
    add_row(table, bench, "LAMMPS", lammps, 1)
    add_row(table, bench, "GROMACS", gromacs, 1)
    add_row(table, bench, "OpenFOAM", openfoam, 1)
    add_row(table, bench, "hpcc", hpcc, 3)
    yield table
