"""The gain that the first finding predicts, beside the gain from really removing the fault."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any, Dict, Iterator, List, Sequence

from bench import Bench, Outcome, Word
from melt import melt
from table import Cell, Figure, Table

REPEATS, STEPS = 5, 80
# A shared host changes the time of LAMMPS by up to half, and that of the planted faults much less.
LAMMPS_REPEATS, LAMMPS_STEPS = 25, 1000
# The label, the kind in planted_fault.c, and the number of ranks.
FAULTS = (
    ("`refine` on rank 1, before a halo exchange", "extra", 2),
    ("More in `move_particles` on changing ranks", "moving", 2),
    ("`partition` on rank 0, before a broadcast", "serial", 2),
    ("The ranks `sweep` in turn", "turns", 2),
    ("A lock around `update_table`", "lock", 1),
    ("An uneven OpenMP loop over `relax_cell`", "loop", 1),
)


@dataclass
class Case:
    ranks: int
    faulty: Sequence[Word]
    fixed: Sequence[Word]
    key: str = "gain_s"  # of the finding, for the prediction that fits the fix
    repeats: int = REPEATS


def record(bench: Bench, ranks: int, command: Sequence[Word]) -> Outcome:
    """The fixed program is recorded too, so that the cost of recording is no part of the gain."""
    # Open MPI would bind a single rank, with both its threads, to one core.
    binding = ["--bind-to", "none"] if ranks == 1 else []
    launch: List[Word] = ["mpirun", "-n", ranks, *binding, bench.command, "run"]
    return bench.run([*launch, *command], {"OMP_NUM_THREADS": "1"})


def own_seconds(outcome: Outcome) -> float:
    (seconds,) = re.findall(r"^Loop time of (\S+)", outcome.output, re.M)
    return float(seconds)


def first_finding(bench: Bench, outcome: Outcome) -> Dict[str, Any]:
    run = (outcome.directory / "run").rename(bench.directory / "kept")
    report = bench.run([bench.command, "report", run, "--format", "json"])
    # The next run removes it from there.
    run.rename(report.directory / "run")
    return next(iter(json.loads(report.output)["findings"]), {})


def summary(findings: Sequence[Dict[str, Any]]) -> str:
    """Says how often each answer was given, unless all are the same."""
    answers = Counter(
        f"{one.get('kind')}, rank {one.get('culprit_rank')}, {(one.get('cause') or {}).get('name')}"
        for one in findings
    )
    if len(answers) == 1:
        return next(iter(answers))
    return "; ".join(f"{answer} ({count}×)" for answer, count in answers.most_common())


def measure(bench: Bench, case: Case) -> List[Cell]:
    faulty: List[float] = []
    fixed: List[float] = []
    findings = []
    for turn in range(2 * case.repeats):
        # The two take turns at coming first, so that a drift of the machine cancels.
        if turn % 4 in (0, 3):
            outcome = record(bench, case.ranks, case.faulty)
            faulty.append(own_seconds(outcome))
            findings.append(first_finding(bench, outcome))
        else:
            fixed.append(own_seconds(record(bench, case.ranks, case.fixed)))
    measured = [slow - quick for slow, quick in zip(faulty, fixed)]
    predicted = [finding.get(case.key) or 0.0 for finding in findings]
    ratios = [guess / real for guess, real in zip(predicted, measured)]
    times = [Figure(seconds, " s") for seconds in (faulty, measured, predicted)]
    return [*times, Figure(ratios, at_least=0.9, at_most=1.1), summary(findings)]


def tables(bench: Bench) -> Iterator[Table]:
    flags = ["-g", "-fopenmp", "-pthread"]
    program = bench.build("planted_fault", "planted_fault.c", *flags, compiler="mpicc")
    columns = ["Fault", "Time with it", "Measured gain", "Predicted gain", "Ratio", "First finding"]
    table = Table("The predicted gain, divided by the measured one", columns)
    for label, kind, ranks in FAULTS:
        case = Case(ranks, [program, kind, "with", STEPS], [program, kind, "without", STEPS])
        table.add(label, *measure(bench, case))
    uneven = melt(bench.directory / "in.uneven", (24, 10, 10), LAMMPS_STEPS, cut=0.2)
    even = melt(bench.directory / "in.even", (24, 10, 10), LAMMPS_STEPS)
    case = Case(2, uneven, even, "even_gain_s", LAMMPS_REPEATS)
    table.add("LAMMPS, split 20 to 80 and not evenly", *measure(bench, case))
    yield table
