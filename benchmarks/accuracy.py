"""The overhead that a report states, against the time that recording has really added."""

import json
from typing import Callable, Iterator

from bench import Bench, Outcome
from events import MODES, UNTHROTTLED, Events
from table import Figure, Table

REPEATS, TIMES = 5, 1_000_000


def stated_ns(bench: Bench, outcome: Outcome) -> float:
    run = outcome.directory.rename(bench.directory / "measured") / "run"
    report = bench.run([bench.command, "report", "--format=json", run])
    run.parent.rename(report.directory / "used")
    return 1e9 * float(json.loads(report.output)["overhead"]["total_s"]) / TIMES


def tables(bench: Bench) -> Iterator[Table]:
    events = Events(bench)
    messages = bench.build("messages", "messages.c", *bench.library, compiler="mpicc")

    def of_events(kind: str, is_throttled: bool = False) -> Callable[[str], float]:
        def ratio(mode: str) -> float:
            settings = {"UNITRACE_MODE": mode, **({} if is_throttled else UNTHROTTLED)}
            bare = bench.run([events.empty, kind, 1, 1, TIMES]).numbers()[0][1]
            outcome = bench.run([events.ours, kind, 1, 1, TIMES], settings)
            return stated_ns(bench, outcome) / (outcome.numbers()[0][1] - bare)

        return ratio

    def of_messages(kind: str, callers: str = "site") -> Callable[[str], float]:
        def ratio(mode: str) -> float:
            settings = {"UNITRACE_MODE": mode, "UNITRACE_CALLERS": callers}
            outcome = bench.run(["mpirun", "-n", 1, messages, kind, 1, TIMES], settings)
            _, bare, seen = outcome.numbers()[0]
            return stated_ns(bench, outcome) / (seen - bare)

        return ratio

    table = Table("The stated overhead as a part of the real one", ["Work", "Profile", "Trace"])
    for label, ratio in {
        "By handle": of_events("handle"),
        "An instrumented function": of_events("function"),
        "A throttled function": of_events("function", is_throttled=True),
        "Lock and unlock": of_events("lock"),
        "A throttled lock and unlock": of_events("lock", is_throttled=True),
        "`MPI_Send`, `MPI_Recv`": of_messages("blocking"),
        "The same, with whole stacks": of_messages("blocking", "all"),
        "`MPI_Irecv`, `MPI_Isend`, `MPI_Wait`": of_messages("requests"),
        "`MPI_Allreduce`": of_messages("collective"),
        "An empty `MPI_Testany`": of_messages("poll"),
    }.items():
        ratios = [[ratio(mode) for _ in range(REPEATS)] for mode in MODES]
        table.add(label, *(Figure(one, at_most=1.15, at_least=0.85) for one in ratios))
    yield table
