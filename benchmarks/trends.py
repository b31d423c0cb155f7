"""What the findings about iterations say on a busy machine, where there is nothing to find and
where there is, and what the time series adds to a profile."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any, Dict, Iterator, List

from bench import MPI_SETTINGS, Bench
from gate import busy_machine
from table import Figure, Table

RUNS = 20
ITERATIONS, LONG_ONE, FACTOR = 2000, 1200, 4


def record(bench: Bench, program: Path, ranks: int, factor: int, long_one: int) -> Dict[str, Any]:
    """Gives the run's findings about iterations by their kind, and the size of its profile."""
    run = bench.directory / f"run-{len(os.listdir(bench.directory))}"
    ours = {"UNITRACE_QUIET": "1", "UNITRACE_MODE": "profile", "UNITRACE_OUTPUT": str(run)}
    command = ["mpirun", "-n", ranks, program, ITERATIONS, factor, long_one]
    subprocess.run(list(map(str, command)), env={**os.environ, **MPI_SETTINGS, **ours}, check=True)
    text = subprocess.check_output([str(bench.command), "report", "--format=json", str(run)])
    found = {one["kind"]: one for one in json.loads(text)["findings"] if "factor" in one}
    return {"found": found, "kB": (run / "profile.unitrace").stat().st_size / 1000 / ranks}


def tables(bench: Bench) -> Iterator[Table]:
    program = bench.build("drifting", "drifting.c", "-g", *bench.library, compiler="mpicc")
    columns = ["False findings", "Slowdowns found", f"Factor, truly {FACTOR}", "Outliers found"]
    title = f"Findings about iterations in {RUNS} runs each, on a busy machine"
    table = Table(title, ["Ranks", *columns, "Profile of a rank"])
    for ranks in (1, 2):
        with busy_machine():
            steady = [record(bench, program, ranks, 1, -1) for _ in range(RUNS)]
            planted = [record(bench, program, ranks, FACTOR, LONG_ONE) for _ in range(RUNS)]
        found = [run["found"] for run in planted]
        factors: List[float] = [one["slowdown"]["factor"] for one in found if "slowdown" in one]
        outliers = sum(one.get("outlier", {}).get("iteration") == LONG_ONE for one in found)
        table.add(
            str(ranks),
            Figure([sum(len(run["found"]) for run in steady)], at_most=0, digits=0),
            Figure([len(factors)], at_least=RUNS - 1, digits=0),
            Figure(factors or [0], digits=1),
            Figure([outliers], at_least=RUNS - 1, digits=0),
            Figure([run["kB"] for run in planted], " kB", digits=0),
        )
    yield table
