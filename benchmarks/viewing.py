"""How soon `unitrace view` opens and follows a zoom, in headless Chromium on the same machine."""

import os
import random
import re
import shutil
import statistics
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Dict, Iterator, List, Sequence, Tuple

from analysis import bytes_in
from bench import Bench, Word
from browser import start_browser
from table import Cell, Figure, Table

REPEATS, MOVES, EVENTS_PER_STEP = 3, 150, 12
# What the largest trace needs with its index, and with the temporary files that lead to that.
BYTES_PER_EVENT, MOST_EVENTS = 40, 10**9

# Changes the view, and gives the milliseconds until the timeline has been drawn from the server's
# answers, and until the panels have too.
MOVE = """
const [changes, done] = arguments;
const [began, timeline] = [performance.now(), app.timeline];
let drawn = began;
timeline.draw = () => {
  Timeline.prototype.draw.call(timeline);
  setTimeout(() => (drawn = performance.now()));
};
changeView(changes);
(function look() {
  if (document.body.ariaBusy === "true") setTimeout(look, 2);
  else setTimeout(() => done([drawn - began, performance.now() - began]));
})();
"""


@contextmanager
def served(bench: Bench, folder: Path) -> Iterator[Tuple[str, int]]:
    """Gives the address and the server's process id."""
    command: List[Word] = [bench.command, "view", "--no-browser", folder]
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip(), server.pid
        finally:
            server.terminate()


def peak_mb(pid: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def forget(index: Path) -> None:
    """The index is then read from the disk, and not from the kernel's cache."""
    os.sync()
    for path in index.iterdir():
        with open(path, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def moves(length_ns: int, rows: int) -> Iterator[Dict[str, float]]:
    """Jumps to ranges of every length from 100 ns up, each followed by a pan and a zoom."""
    rng = random.Random(1)
    for _ in range(MOVES // 3):
        ns = 100 * (length_ns / 100) ** rng.random()
        start = rng.random() * (length_ns - ns)
        yield {"from": start, "to": start + ns, "top": rng.randrange(rows)}
        yield {"from": start + ns / 2, "to": start + 1.5 * ns}
        yield {"from": start - 1.5 * ns, "to": start + 2.5 * ns}


def zooming(browser: Any, level: str) -> List[Cell]:
    browser.execute_async_script(MOVE, {"level": level})
    length_ns, rows = browser.execute_script(
        "return [trace.length, app.timeline.layout.rows.length]"
    )
    drawn, summed = zip(*(browser.execute_async_script(MOVE, m) for m in moves(length_ns, rows)))
    return [
        f"{statistics.median(drawn):.0f} ms",
        Figure([max(drawn)], " ms", at_most=200, digits=0),
        f"{max(summed):.0f} ms",
    ]


def measure(bench: Bench, label: str, folder: Path, opening: Table, moving: Table) -> None:
    began = time.monotonic()
    with served(bench, folder) as (_, pid):
        indexing = [f"{time.monotonic() - began:.0f} s", f"{peak_mb(pid):.0f} MB"]
    index, seconds = folder / "unitrace.index", []
    with start_browser() as browser:
        for repeat in range(REPEATS):
            browser.get("about:blank")
            forget(index)
            began = time.monotonic()
            with served(bench, folder) as (address, pid):
                browser.get(address)
                browser.execute_async_script(MOVE, {})
                seconds.append(time.monotonic() - began)
                for level in ("groups", "ranks", "calls") if repeat == REPEATS - 1 else ():
                    forget(index)
                    moving.add(label, level.replace("groups", "hosts"), *zooming(browser, level))
                memory = peak_mb(pid)
    opening.add(
        label,
        *indexing,
        Figure([bytes_in(index / "tracks") / bytes_in(*folder.glob("traces*"))]),
        Figure(seconds, " s", at_most=2),
        Figure([memory], " MB", at_most=500, digits=0),
    )


def rings(bench: Bench) -> Sequence[Tuple[int, int]]:
    """The ranks and steps of each trace."""
    events = min(shutil.disk_usage(bench.directory).free // BYTES_PER_EVENT, MOST_EVENTS)
    return [(ranks, -(-events // EVENTS_PER_STEP // ranks)) for ranks in (64, 10_000)]


def tables(bench: Bench) -> Iterator[Table]:
    ring = bench.build("ring_archive", "ring_archive.c", "-lopen-trace-format2")
    opening = Table(
        "Building the index, and opening the viewer once that is there",
        ["Trace", "Indexing", "Its memory", "Tracks over trace", "Opens in", "Server's memory"],
    )
    moving = Table(
        f"The time until the timeline shows a zoom or pan, of {MOVES}",
        ["Trace", "Rows", "Median", "Longest", "Longest with the panels"],
    )
    for ranks, steps in [(10_000, 200), *rings(bench)]:
        subprocess.run([ring, str(ranks), str(steps)], cwd=bench.directory, check=True)
        label = f"{ranks:,} ranks, {ranks * steps * EVENTS_PER_STEP / 1e6:,.0f} million events"
        folder = bench.directory / "trace"
        measure(bench, label, (bench.directory / "ring").rename(folder), opening, moving)
        shutil.rmtree(folder)
    yield opening
    yield moving
