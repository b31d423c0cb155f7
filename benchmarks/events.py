"""The cost of regions, instrumented functions and locks, in floors."""

import statistics
from pathlib import Path
from typing import Dict, Iterator, List, NamedTuple, Sequence, Tuple

from bench import Bench, Word
from builds import EZTRACE_FOR_REGIONS, empty_library, eztrace_library
from table import Cell, Figure, Table

REPEATS, ROUNDS, TIMES = 5, 7, 100_000
MODES = ("profile", "trace")
UNTHROTTLED = {"UNITRACE_THROTTLE": "off"}


class Work(NamedTuple):
    label: str
    kind: str
    targets: Tuple[float, float]
    is_added: bool = False  # to what the same costs with the empty library
    settings: Dict[str, str] = {}
    peers: Sequence[str] = ()


def works(bench: Bench) -> List[Work]:
    filter = bench.directory / "filter"
    filter.write_text("exclude instrumented\n")
    return [
        Work("Enter and leave by handle", "handle", (1.4, 1.4), peers=["EZTrace"]),
        Work("`UNITRACE_SCOPE`", "scope", (1.4, 1.4)),
        Work("By name", "name", (2.5, 3)),
        Work("By handle among 1,000 siblings", "siblings", (2.5, 3), peers=["EZTrace"]),
        Work("An instrumented function", "function", (1.4, 1.4), False, UNTHROTTLED, ["uftrace"]),
        Work("The same, throttled (added)", "function", (0.4, 0.4), True),
        Work(
            "The same, filtered (added)",
            "function",
            (0.4, 0.4),
            True,
            {"UNITRACE_FILTER": str(filter), **UNTHROTTLED},
        ),
        Work(
            "Lock and unlock (added)", "lock", (2.5, 3.5), True, UNTHROTTLED, ["EZTrace", "uftrace"]
        ),
        Work("The same, throttled (added)", "lock", (2.5, 3.5), True),
    ]


class Events:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        function = bench.build("function.o", "instrumented.c", "-c", "-finstrument-functions")

        def build(name: str, library: List[str]) -> Path:
            return bench.build(name, "events.c", function, "-pthread", *library)

        self.ours = build("ours", bench.library)
        self.empty = build("empty", empty_library(bench))
        self.with_eztrace = build("with_eztrace", eztrace_library(bench))

    def command(self, tool: str, kind: str) -> List[Word]:
        if tool == "EZTrace" and kind == "lock":
            return ["eztrace", "-t", "pthread", self.empty]
        if tool == "EZTrace":
            return [*EZTRACE_FOR_REGIONS, self.with_eztrace]
        if tool == "uftrace":
            return ["uftrace", "record", *["--no-libcall"] * (kind == "function"), self.empty]
        return [self.empty if tool == "empty" else self.ours]

    def time(
        self, tool: str, kind: str, settings: Dict[str, str], threads: int = 1
    ) -> Tuple[float, float]:
        """The floor in nanoseconds, and the work in floors. Our modes count as tools."""
        command = [*self.command(tool, kind), kind, threads, ROUNDS, TIMES]
        rounds = self.bench.run(command, {**settings, "UNITRACE_MODE": tool}).numbers()
        floor = statistics.median(floor for floor, _ in rounds)
        return floor, statistics.median(work / floor for floor, work in rounds)

    def compare(self, work: Work, tools: Sequence[str]) -> Dict[str, List[float]]:
        floors: Dict[str, List[float]] = {tool: [] for tool in tools}
        for _ in range(REPEATS):
            bare = self.time("empty", work.kind, {})[1] if work.is_added else 0
            for tool in tools:
                floors[tool].append(self.time(tool, work.kind, work.settings)[1] - bare)
        return floors


def recording(events: Events) -> Table:
    floor = Figure([events.time("empty", "handle", {})[0] for _ in range(REPEATS)], " ns", digits=1)
    table = Table(
        f"Recording, in floors of {floor}", ["Work", "Profile", "Trace", "EZTrace", "uftrace"]
    )
    for work in works(events.bench):
        floors = events.compare(work, [*MODES, *work.peers])
        ours = [Figure(floors[mode], at_most=most) for mode, most in zip(MODES, work.targets)]
        peers: List[Cell] = [Figure(floors[p]) if p in floors else "" for p in table.columns[3:]]
        table.add(work.label, *ours, *peers)
        if work.kind == "function" and work.peers:
            gains = [peer / own for peer, own in zip(floors["uftrace"], floors["trace"])]
            table.add("Times cheaper than uftrace", "", Figure(gains, at_least=1.5))
    return table


def switched_off(events: Events) -> Table:
    labels = {"handle": "By handle", "name": "By name", "function": "Function", "lock": "Lock"}
    table = Table("Added to a pair of calls in mode `off`, in floors", list(labels.values()))
    costs = [events.compare(Work("", kind, (0, 0), True), ["off"])["off"] for kind in labels]
    table.add(*(Figure(cost, at_most=0.15) for cost in costs))
    return table


def two_threads(events: Events) -> Table:
    """Each run times the floor too, so the growth of a cost in floors is that above the floor's."""

    def growth(mode: str, kind: str) -> Figure:
        def floors(threads: int) -> float:
            return events.time(mode, kind, UNTHROTTLED, threads)[1]

        return Figure([floors(2) / floors(1) for _ in range(REPEATS)], at_most=1.05)

    table = Table("Two busy threads against one, in floors", ["Work", "Profile", "Trace"])
    table.add("By handle", *(growth(mode, "handle") for mode in MODES))
    table.add("An instrumented function", *(growth(mode, "function") for mode in MODES))
    return table


def tau_scopes(bench: Bench) -> Table:
    # The adapter still checks whether to throttle, as by default, but never does.
    tau = {"TAU_THROTTLE": "1", "TAU_THROTTLE_NUMCALLS": "100000", "TAU_THROTTLE_PERCALL": "0"}
    headers = f"{bench.headers}/unitrace/tau"
    program = bench.build("scopes", "scopes.cpp", headers, *bench.library, compiler="c++")

    def ratio(mode: str) -> float:
        rounds = bench.run([program, ROUNDS, TIMES], {**tau, "UNITRACE_MODE": mode}).numbers()
        return statistics.median(taus / ours for ours, taus in rounds)

    table = Table("`TAU_PROFILE` against `UNITRACE_SCOPE`", ["Profile", "Trace"])
    table.add(*(Figure([ratio(mode) for _ in range(REPEATS)], at_most=1.15) for mode in MODES))
    return table


def tables(bench: Bench) -> Iterator[Table]:
    events = Events(bench)
    yield recording(events)
    yield switched_off(events)
    yield two_threads(events)
    yield tau_scopes(bench)
