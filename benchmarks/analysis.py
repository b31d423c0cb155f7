"""How fast `unitrace report` reads a trace, and how large and quick its page is."""

import shutil
from pathlib import Path
from typing import Iterator, List, Sequence

from bench import Bench, Word
from browser import start_browser
from table import Figure, Table

REPEATS = 3
# The time from the request for the page until the browser has drawn it.
UNTIL_DRAWN = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"


def seconds_to_open(page: Path) -> float:
    with start_browser() as browser:
        browser.get(page.as_uri())
        return float(browser.execute_async_script(UNTIL_DRAWN)) / 1000


def tables(bench: Bench) -> Iterator[Table]:
    pairs = bench.build("pairs", "pairs.c", *bench.library)
    messages = bench.build("messages", "messages.c", "-g", *bench.library, compiler="mpicc")
    ring = bench.build("ring", "ring_archive.c", "-lopen-trace-format2")
    columns = ["Trace", "Events", "Millions a second", "Memory", "Page", "Opens in"]
    table = Table("The analysis on one core, and the page in headless Chromium", columns)

    def add(label: str, millions: int, command: Sequence[Word], result: str = "run") -> None:
        kept = bench.run(command).directory.rename(bench.directory / "kept")
        report: List[Word] = [bench.command, "report", kept / result]
        timed: List[Word] = ["/usr/bin/time", "-f%M", "-o", kept / "peak", *report]
        speeds = [millions / bench.run(timed).seconds for _ in range(REPEATS)]
        bench.run([*report, "-o", kept / "page.html"])
        table.add(
            label,
            f"{millions} million",
            Figure(speeds, at_least=5, digits=1),
            Figure([int((kept / "peak").read_text()) * 1024 / 1e6], " MB", digits=0),
            Figure([(kept / "page.html").stat().st_size / 1e6], " MB", at_most=20, digits=1),
            Figure([seconds_to_open(kept / "page.html") for _ in range(REPEATS)], " s", at_most=2),
        )
        shutil.rmtree(kept)

    add("Regions, 1 rank", 100, [pairs, 50_000_000, 100])
    add("Ping-pong, 2 ranks", 12, ["mpirun", "-n", 2, messages, "pingpong", 10, 100_000])
    add("The same, longer", 48, ["mpirun", "-n", 2, messages, "pingpong", 10, 400_000])
    add("Another tool's, 1,000 ranks", 24, [ring, 1000, 2000], "ring")
    yield table
