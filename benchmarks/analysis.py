"""How fast `unitrace report` reads a trace beside a bare reader, and what its page is like."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, List, Optional, Sequence

from bench import Bench, Outcome, Word
from browser import start_browser
from melt import melt
from table import Cell, Check, Figure, Table
from turns import Contender, race

REPEATS, SPEED_REPEATS = 3, 7
# The time from the request for the page until the browser has drawn it.
UNTIL_DRAWN = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"


@dataclass
class Trace:
    label: str
    command: Sequence[Word]
    folder: str = "run"  # in which the command leaves the archive
    most_descriptors: Optional[int] = None
    most_mb: Optional[int] = None


def traces(bench: Bench) -> List[Trace]:
    serial = bench.build("serial", "pairs.c", *bench.library)
    pairs = bench.build("pairs", "pairs.c", "-DWITH_MPI", *bench.library, compiler="mpicc")
    messages = bench.build("messages", "messages.c", "-g", *bench.library, compiler="mpicc")
    ring = bench.build("ring", "ring_archive.c", "-lopen-trace-format2")
    lammps = melt(bench.directory / "in.melt", (4, 4, 4), 200_000)
    two: List[Word] = ["mpirun", "-n", 2]
    return [
        Trace("Regions, 1 process", [serial, 50_000_000, 100]),
        Trace("Regions, 2 ranks", [*two, pairs, 25_000_000, 100]),
        Trace("Ping-pong, 2 ranks", [*two, messages, "pingpong", 10, 200_000]),
        Trace("LAMMPS with 256 atoms, 2 ranks", [*two, bench.command, "run", *lammps]),
        Trace("Another tool's, 1,000 ranks", [ring, 1000, 2000], "ring"),
        Trace("The same, 10,000 ranks, 256 descriptors", [ring, 10_000, 200], "ring", 256, 500),
    ]


def on_cores(count: int) -> List[Word]:
    return ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))]


def bytes_in(*paths: Path) -> int:
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return sum(file.stat().st_size for file in files)


def ratios(above: Sequence[float], below: Sequence[float]) -> List[float]:
    return [one / other for one, other in zip(above, below)]


def seconds_to_open(page: Path) -> float:
    with start_browser() as browser:
        browser.get(page.as_uri())
        return float(browser.execute_async_script(UNTIL_DRAWN)) / 1000


class Reports:
    """Makes the reports on one trace, and keeps the largest memory that any has needed."""

    def __init__(self, bench: Bench, trace: Trace) -> None:
        self.bench, self.trace, self.peak_mb = bench, trace, 0.0
        made = bench.run(trace.command, {"OMP_NUM_THREADS": "1"})
        self.folder = (made.directory / trace.folder).rename(bench.directory / "kept")
        self.index = self.folder / "unitrace.index"

    def limits(self) -> List[Word]:
        most = self.trace.most_descriptors
        return ["prlimit", f"--nofile={most}"] if most else []

    def again(self, start: Sequence[Word], *options: Word) -> Outcome:
        """Reads the index that is there. `start` says on what the report runs."""
        measure = ["/usr/bin/time", "-f%M", "-opeak"]
        report: List[Word] = [self.bench.command, "report", self.folder, *options]
        outcome = self.bench.run([*measure, *start, *self.limits(), *report])
        self.peak_mb = max(self.peak_mb, int((outcome.directory / "peak").read_text()) * 1024 / 1e6)
        return outcome

    def first(self, start: Sequence[Word], *options: Word) -> Outcome:
        shutil.rmtree(self.index, ignore_errors=True)
        return self.again(start, *options)

    def first_seconds(self, reading: Sequence[Word]) -> List[List[float]]:
        """By repeat: the times of bare reading, and of first reports on one core and on two."""
        folders = [self.folder, self.folder.with_name("copy")]
        shutil.copytree(folders[0], folders[1], copy_function=os.link)
        contenders = [Contender(reading, 1)] + [
            Contender([*self.limits(), self.bench.command, "report", folder], cores)
            for folder, cores in zip(folders, (1, 2))
        ]
        seconds = []
        for _ in range(1 + SPEED_REPEATS):  # the first only sizes the turns
            seconds.append(race(contenders, self.bench.directory))
            for folder in folders:
                shutil.rmtree(folder / self.index.name)
        shutil.rmtree(folders[1])
        return seconds[1:]

    def speeds(self, reader: Path) -> List[Cell]:
        reading = [reader, self.folder / "traces.otf2"]
        millions = int(self.bench.run(reading).output) / 1e6
        bare, one, two = zip(*self.first_seconds(reading))
        second = []
        for _ in range(REPEATS):
            first = self.first(on_cores(1))
            second.append(self.again(on_cores(1)).seconds / first.seconds)
        return [
            f"{millions:.0f} million",
            Figure([millions / seconds for seconds in one], digits=1),
            Figure(ratios(bare, one), at_least=0.5),
            Figure(ratios(one, two), at_least=1.7),
            Figure(second, at_most=0.1, digits=3),
        ]

    def sizes(self) -> List[Cell]:
        """Call it after `speeds`, whose reports it describes."""
        index = bytes_in(self.index) / bytes_in(*self.folder.glob("traces*"))
        return [
            Figure([self.peak_mb], " MB", at_most=self.trace.most_mb, digits=0),
            Figure([index]),
        ]

    def sameness(self) -> Check:
        json = ("--format", "json")
        expected = self.first(on_cores(1), *json).output
        others = {
            "from the index": self.again(on_cores(1), *json).output,
            "on two cores": self.first(on_cores(2), *json).output,
            "on three ranks": self.first(["mpirun", "-n", 3], *json).output,
        }
        differing = [way for way, output in others.items() if output != expected]
        return Check(f"not {' or '.join(differing)}" if differing else "yes", not differing)

    def page(self) -> List[Cell]:
        page = self.folder / "page.html"
        self.again([], "-o", page)
        return [
            Figure([page.stat().st_size / 1e6], " MB", at_most=20, digits=1),
            Figure([seconds_to_open(page) for _ in range(REPEATS)], " s", at_most=2),
        ]


def tables(bench: Bench) -> Iterator[Table]:
    reader = bench.build("bare_reader", "bare_reader.c", "-lopen-trace-format2")
    speed = Table(
        "The first report's speed and speed-up, and the second report's time over the first's",
        [
            "Trace",
            "Events",
            "Millions a second",
            "Of bare reading",
            "On two cores",
            "Second report",
        ],
    )
    results = Table(
        "The report's memory and results, and the page in headless Chromium",
        ["Trace", "Memory", "Index over trace", "Same JSON", "Page", "Opens in"],
    )
    for trace in traces(bench):
        reports = Reports(bench, trace)
        speed.add(trace.label, *reports.speeds(reader))
        results.add(trace.label, *reports.sizes(), reports.sameness(), *reports.page())
        shutil.rmtree(reports.folder)
    yield speed
    yield results
