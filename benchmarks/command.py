"""How long `unitrace report` takes on large profiles."""

from pathlib import Path
from typing import Iterator, List

from bench import Bench
from table import Figure, Table

REPEATS = 3
FORMATS = ("text", "json", "csv")


def of_paths(bench: Bench, count: int) -> Path:
    program, run = bench.build("paths", "paths.c", *bench.library), bench.directory / f"p{count}"
    bench.run([program, count], {"UNITRACE_MODE": "profile", "UNITRACE_OUTPUT": str(run)})
    return run


def of_ranks(bench: Bench, count: int) -> Path:
    run = bench.directory / f"r{count}"
    run.mkdir()
    bench.run([bench.simulator, "mixed", count, 1, run])
    return run


def tables(bench: Bench) -> Iterator[Table]:
    def seconds(run: Path, format: str) -> List[float]:
        command = [str(bench.command), "report", "--format", format, "-o", "report", str(run)]
        return [bench.run(command).seconds for _ in range(REPEATS)]

    table = Table("`unitrace report`", ["Profile", *(f"As {format}" for format in FORMATS)])
    for label, make, count in (("paths", of_paths, 100_000), ("ranks", of_ranks, 10_000)):
        runs = [make(bench, size) for size in (count, 10 * count)]
        small, large = ([seconds(run, format) for format in FORMATS] for run in runs)
        growths = [[b / a for a, b in zip(*pair)] for pair in zip(small, large)]
        table.add(f"{count:,} {label}", *(Figure(times, " s", at_most=2) for times in small))
        table.add("Ten times as many", *(Figure(g, " ×", at_most=13, digits=1) for g in growths))
    yield table
