"""How unification grows with the ranks: simulated, and in real jobs."""

import json
import math
import re
from collections import Counter
from pathlib import Path
from typing import Iterator, List, Sequence

from bench import Bench, Word
from table import Cell, Figure, Table

SIMULATED, REAL = (128, 4096, 131_072), (2, 4, 8, 16, 32, 64)
REPEATS = 3
COLUMNS = ["Ranks", "Messages", "Time", "Per log P", "Root", "Largest other", "Median rank"]


def simulated(bench: Bench, kind: str) -> Table:
    title = {"shared": "only shared definitions", "mixed": "private ones and split communicators"}
    table = Table(f"Unification with {title[kind]}: the longest path, and peak memory", COLUMNS)
    first: Sequence[float] = ()
    for ranks in SIMULATED:
        outcome = bench.run([bench.simulator, kind, ranks, REPEATS]).numbers()[-1]
        messages, ns, *peaks = outcome
        first = first or outcome
        growth = ns / math.log2(ranks) / (first[1] / math.log2(SIMULATED[0]))
        # The root holds the job's tables. With shared definitions those do not grow.
        flat = 1.1 * first[2] if kind == "shared" else None
        limits = [flat, flat or peaks[0], 1.1 * first[4]]
        sizes = [
            Figure([peak / 1000], " kB", at_most=most and round(most / 1000), digits=0)
            for peak, most in zip(peaks, limits)
        ]
        per_step = Figure([growth], at_most=1.5 if kind == "shared" else None)
        table.add(f"{ranks:,}", f"{messages:.0f}", Figure([ns / 1e6], " ms"), per_step, *sizes)
    return table


def real_jobs(bench: Bench, bare: Path, ours: Path) -> Table:
    table = Table("Real jobs of hello world on this machine", ["Ranks", "Bare", "Added", "Files"])
    for ranks in REAL:
        times = []
        for _ in range(REPEATS):
            plain, traced = (bench.run(["mpirun", "-n", ranks, one]) for one in (bare, ours))
            times.append((1000 * plain.seconds, 1000 * (traced.seconds - plain.seconds)))
        files = sum(path.is_file() for path in traced.directory.rglob("*"))
        run = traced.directory.rename(bench.directory / f"job{ranks}") / "run"
        paths = json.loads(bench.run([bench.command, "report", "--format=json", run]).output)[
            "paths"
        ]
        assert [path["visits"] for path in paths if path["name"] == "MPI_Init"] == [ranks]
        table.add(str(ranks), *(Figure(one, " ms", digits=0) for one in zip(*times)), str(files))
    return table


def file_operations(bench: Bench, ours: Path) -> Table:
    """Counts the system calls that name something in the job's directory, or a descriptor of it."""
    kinds = {
        "Create": r"O_CREAT\|O_EXCL|O_CREAT\|O_TRUNC|^(mkdir|mknod|symlink|link)",
        "Open": r"^open",
        "Rename, remove": r"^(rename|unlink|rmdir)",
        "Look up": r"^(\w*stat|access|faccess|readlink|getdents)",
        "Resize, lock": r"^(fallocate|f?truncate|flock|fcntl)",
    }
    script = 'exec strace -qfy -o "../calls.$OMPI_COMM_WORLD_RANK" "$0"'
    table = Table("Metadata operations of a rank with one thread", ["Rank", *kinds])
    for ranks in (4, 16):
        launch: List[Word] = ["mpirun", "-n", ranks, "sh", "-c", script, ours]
        place = str(bench.run(launch).directory)
        for rank in (0, ranks - 1):
            lines = (bench.directory / f"calls.{rank}").read_text().splitlines()
            calls = [re.sub(r"^\d+ +|AT_FDCWD<[^>]*>", "", line) for line in lines]
            counts = Counter(
                next((kind for kind, pattern in kinds.items() if re.search(pattern, call)), "")
                for call in calls
                if place in call
            )
            cells: List[Cell] = [str(counts[kind]) for kind in kinds]
            table.add(f"{rank} of {ranks}", *cells)
    return table


def tables(bench: Bench) -> Iterator[Table]:
    bare = bench.build("hello", "hello.c", compiler="mpicc")
    ours = bench.build("hello_ours", "hello.c", *bench.library, compiler="mpicc")
    yield simulated(bench, "shared")
    yield simulated(bench, "mixed")
    yield real_jobs(bench, bare, ours)
    yield file_operations(bench, ours)
