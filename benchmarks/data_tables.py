"""How long the tables for pandas take: `report --per-rank` and `export sqlite`."""

from pathlib import Path
from typing import Iterator, List

from bench import Bench, Word
from command import of_ranks
from table import Figure, Table

REPEATS = 3
CALLS_PER_STEP = 4  # of ring_archive.c


def seconds(bench: Bench, *arguments: Word) -> List[float]:
    return [bench.run([bench.command, *arguments]).seconds for _ in range(REPEATS)]


def of_calls(bench: Bench, calls: int) -> Path:
    """A ring of 100 ranks, with a message for every four calls. Its index is built already."""
    program = bench.build("ring", "ring_archive.c", "-lopen-trace-format2")
    written = bench.run([program, 100, calls // (100 * CALLS_PER_STEP)]).directory / "ring"
    run = written.rename(bench.directory / f"c{calls}")
    bench.run([bench.command, "report", run])
    return run


def add_growth(table: Table, label: str, small: List[float], large: List[float]) -> None:
    growths = [b / a for a, b in zip(small, large)]
    table.add(label, Figure(small, " s"), Figure(growths, " ×", at_most=13, digits=1))


def tables(bench: Bench) -> Iterator[Table]:
    table = Table("Tables for pandas", ["Output", "Time", "With ten times as many"])
    runs = [of_ranks(bench, count) for count in (1000, 10_000)]
    for format in ("csv", "json"):
        times = [seconds(bench, "report", run, "--per-rank", "-o", f"a.{format}") for run in runs]
        add_growth(table, f"`--per-rank` as {format}, 1,000 ranks", *times)
    runs = [of_calls(bench, count) for count in (2_000_000, 20_000_000)]
    times = [seconds(bench, "export", "sqlite", run, "-o", "a.db") for run in runs]
    add_growth(table, "`export sqlite`, 2 million calls", *times)
    yield table
