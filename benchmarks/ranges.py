"""How long a report on a small range of a long trace takes, once the trace has its index."""

from typing import Iterator

from bench import Bench
from data_tables import of_calls, seconds
from table import Figure, Table


def tables(bench: Bench) -> Iterator[Table]:
    table = Table("A report on a range", ["Range", "2 million calls", "20 million calls"])
    runs = [of_calls(bench, count) for count in (2_000_000, 20_000_000)]
    for label, flag in ("The last 100 µs", "--from=-100us"), ("All but 1 ns", "--from=1ns"):
        table.add(label, *(Figure(seconds(bench, "report", run, flag), " s") for run in runs))
    yield table
