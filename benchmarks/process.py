"""What a whole process costs, from its start to its finished archive: time, memory and disk."""

import os
import shutil
from pathlib import Path
from typing import Dict, Iterator, List, Optional, Sequence

from bench import Bench, Word, warm_page_cache
from builds import EZTRACE_FOR_REGIONS, empty_library, eztrace_library
from table import Figure, Table

REPEATS, PAIRS = 7, 10_000_000
MODES = ("profile", "trace")
PROCESS_MB, THREAD_MB, THREADS = 16, 0.256, 200


def events_in_time(bench: Bench, ours: Path) -> Table:
    bare = bench.build("bare_otf2", "bare_otf2.c", "-lopen-trace-format2")
    peer = bench.build("pairs_eztrace", "pairs.c", *eztrace_library(bench))
    commands: Dict[str, Sequence[Word]] = {
        "Bare OTF2": [bare, PAIRS],
        "unitrace": [ours, PAIRS, 1],
        "EZTrace": [*EZTRACE_FOR_REGIONS, peer, PAIRS, 1],
    }

    def seconds_of(command: Sequence[Word]) -> float:
        warm_page_cache(bench.directory, 512)  # these runs write more than others
        return bench.run(command).seconds

    cores = sorted(os.sched_getaffinity(0))
    table = Table(
        "20 million events, from start to exit", ["Cores", "", "Time", "Against bare OTF2"]
    )
    for count, most in [(1, 1.15), (2, 0.9)][: len(cores)]:
        bound = ["taskset", "-c", ",".join(map(str, cores[:count]))]
        repeats = [
            [seconds_of([*bound, *one]) for one in commands.values()] for _ in range(REPEATS)
        ]
        for place, name in enumerate(commands):
            ratios = [times[place] / times[0] for times in repeats]
            ratio = Figure(ratios, at_most=most if name == "unitrace" else None)
            seconds = Figure([times[place] for times in repeats], " s")
            table.add(str(count), name, seconds, ratio if place else "")
    return table


def hello_world(bench: Bench) -> Table:
    bare = bench.build("hello", "hello.c", compiler="mpicc")
    ours = bench.build("hello_ours", "hello.c", *bench.library, compiler="mpicc")
    starts: Dict[str, Sequence[Word]] = {
        "Bare": [bare],
        "Added by relinking": [ours],
        "By `unitrace run`": [bench.command, "run", bare],
        "By EZTrace": ["eztrace", "-t", "openmpi", bare],
    }
    repeats = [
        [1000 * bench.run(["mpirun", "-n", 4, *start]).seconds for start in starts.values()]
        for _ in range(3 * REPEATS)
    ]
    table = Table("Hello world on 4 ranks", list(starts))
    added = [
        Figure([times[place] - times[0] for times in repeats], " ms", at_most=most, digits=0)
        for place, most in ((1, 50), (2, 50), (3, None))
    ]
    table.add(Figure([times[0] for times in repeats], " ms", digits=0), *added)
    return table


def peak_mb(bench: Bench, command: Sequence[Word], mode: str, ranks: int = 0) -> float:
    """Of the largest process. Started from here, it would inherit Python's larger peak."""
    launcher: List[Word] = ["mpirun", "-n", ranks] if ranks else []
    timed = [*launcher, "/usr/bin/time", "-f%M", "--append", "-opeaks", *command]
    place = bench.run(timed, {"UNITRACE_MODE": mode}).directory
    return max(map(int, (place / "peaks").read_text().split())) * 1024 / 1e6


def memory(bench: Bench, ours: Path) -> Table:
    empty = empty_library(bench)
    function = bench.build("function.o", "instrumented.c", "-c", "-finstrument-functions")
    bare_pairs = bench.build("pairs_bare", "pairs.c", *empty)
    threads = bench.build("threads", "events.c", function, "-pthread", *bench.library)
    bare_threads = bench.build("threads_bare", "events.c", function, "-pthread", *empty)
    messages = bench.build("messages", "messages.c", "-g", *bench.library, compiler="mpicc")
    bare_messages = bench.build("messages_bare", "messages.c", compiler="mpicc")
    table = Table(
        "Added to the peak resident memory, finalize included", ["Run", "Profile", "Trace"]
    )

    def add(label: str, traced: Path, bare: Path, words: List[Word], most: float, n: int) -> None:
        def added(mode: str) -> float:
            return peak_mb(bench, [traced, *words], mode, n) - peak_mb(
                bench, [bare, *words], "off", n
            )

        repeats = [[added(mode) for _ in range(3)] for mode in MODES]
        table.add(label, *(Figure(one, " MB", at_most=most, digits=1) for one in repeats))

    one, many = PROCESS_MB + THREAD_MB, PROCESS_MB + THREADS * THREAD_MB
    add("10 million events", ours, bare_pairs, [PAIRS // 2, 1], one, 0)
    add("100 million events", ours, bare_pairs, [5 * PAIRS, 1], one, 0)
    add("A million round trips", messages, bare_messages, ["pingpong", 10, 100_000], one, 2)
    add(f"{THREADS} live threads", threads, bare_threads, ["handle", THREADS, 1, 20_000], many, 0)
    return table


def size_of(directory: Path) -> int:
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())


def disk(bench: Bench, ours: Path) -> Table:
    messages = bench.build("messages", "messages.c", "-g", *bench.library, compiler="mpicc")
    table = Table("Bytes on disk for each enter or leave", ["Run", "Archive", "Spool", "Both"])

    def add(label: str, command: Sequence[Word], events: int, most: Optional[float]) -> None:
        run = bench.directory / "kept"
        bench.run(command, {"UNITRACE_FINALIZE": "later", "UNITRACE_OUTPUT": str(run)})
        spool = size_of(run) / events
        bench.run([bench.command, "recover", run])
        archive = size_of(run) / events
        shutil.rmtree(run)
        others = Figure([spool], at_most=6, digits=1), Figure([spool + archive], digits=1)
        table.add(label, Figure([archive], at_most=most, digits=3), *others)

    add("One region", [ours, PAIRS, 1], 2 * PAIRS, 12)
    add("1,000 regions, of which 100 are busy", [ours, PAIRS, 1000, 100], 2 * PAIRS, 12)
    add("1,000 regions, used alike", [ours, PAIRS, 1000], 2 * PAIRS, 12)
    pingpong: List[Word] = ["mpirun", "-n", 2, messages, "pingpong", 10, 100_000]
    add("MPI, with its messages and call sites", pingpong, 8_000_000, None)
    return table


def tables(bench: Bench) -> Iterator[Table]:
    ours = bench.build("pairs", "pairs.c", *bench.library)
    yield events_in_time(bench, ours)
    yield hello_world(bench)
    yield memory(bench, ours)
    yield disk(bench, ours)
