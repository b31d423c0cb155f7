"""How unification grows with the ranks: simulated, and in real jobs."""

import json
import math
import re
from collections import Counter
from pathlib import Path
from typing import Iterator, List, Mapping, Sequence

from bench import Bench, Word
from table import Figure, Table

SIMULATED, REAL = (128, 4096, 131_072, 1_048_576), (2, 4, 8, 16, 32, 64)
REPEATS = 3
MOST_ROOT_BYTES, LARGE_JOB = 999_999_000, 100_000
COLUMNS = ["Ranks", "Messages", "Time", "Per log P", "Root", "Largest other", "Median rank"]
# A call is of the first kind that fits.
OPERATIONS = {
    "Status, resize, lock": r"^(fstat(fs)?\(|fallocate|f?truncate|flock|quotactl)|F_(OFD_)?[GS]ETLK"
    r"|AT_EMPTY_PATH",
    "Create": r"O_CREAT|^(mkdir|mknod|symlink|link)",
    "Open": r"^open",
    "Rename, remove": r"^(rename|unlink|rmdir)",
    "Look up": r"^(\w*stat|access|faccess|readlink|getdents)",
}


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
        limits = [flat or MOST_ROOT_BYTES, flat or peaks[0], 1.1 * first[4]]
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


def kind_of(call: str) -> str:
    return next((kind for kind, pattern in OPERATIONS.items() if re.search(pattern, call)), "")


def files_after(calls: Sequence[str]) -> int:
    """A file that is made twice under one name has replaced itself."""
    done = "\n".join(call for call in calls if " = -1 " not in call and "AT_REMOVEDIR" not in call)
    made = {*re.findall(r"O_CREAT.* = \d+<(.*)>", done), *re.findall("(?m)^symlink.*", done)}
    return len(made) - len(re.findall("(?m)^unlink", done))


def start_and_end(log: Path, place: Path) -> List[Counter[str]]:
    """Counts the calls that name something in the job's directory, or a descriptor of it. The
    program's greeting lies between the job's start and its end."""
    calls = re.sub(r"(?m)^\d+ +|AT_FDCWD<[^>]*>", "", log.read_text())
    ours = f"{re.escape(str(place))}|/proc/thread-self/fd/"
    start, end = (
        [call for call in part.splitlines() if re.search(ours, call)]
        for part in re.split(r"(?m)^write\(1<.*Hello.*$", calls)
    )
    counts = [Counter(map(kind_of, part)) for part in (start, end)]
    counts[0]["Files"], counts[1]["Files"] = files_after(start), files_after(start + end)
    assert all(count["Create"] for count in counts)
    return counts


def file_operations(bench: Bench, ours: Path, where: str, settings: Mapping[str, str]) -> Table:
    """The figures are those of two sizes of job. Each shows a range if they differ."""
    columns = ["Create", "Open", "Rename, remove", "Look up", "Status, resize, lock", "Files"]
    title = f"Metadata operations with one thread in each rank, {where}, and the files after them"
    table = Table(title, ["Ranks", "At the job's", *columns])
    script = 'exec strace -qfy -e status=successful,failed -o "../calls.$OMPI_COMM_WORLD_RANK" "$0"'
    # Each stop by strace is a context switch, and taking those in makes further system calls.
    settings = {**settings, "UNITRACE_SAMPLE": "off"}
    roots, others = [], []
    for ranks in (4, 16):
        launch: List[Word] = ["mpirun", "-n", ranks, "sh", "-c", script, ours]
        place = bench.run(launch, settings).directory
        roots.append(start_and_end(bench.directory / "calls.0", place))
        others.append(start_and_end(bench.directory / f"calls.{ranks - 1}", place))
        files = sum(path.is_file() for path in place.rglob("*"))
        assert files == roots[-1][1]["Files"] + (ranks - 1) * others[-1][1]["Files"]
    rows = {"The root": (1, 0), "Another": (0, 1), f"All {LARGE_JOB:,}": (1, LARGE_JOB - 1)}
    for name, (of_root, of_other) in rows.items():
        for index, phase in enumerate(("start", "end")):
            totals = (
                [
                    of_root * root[index][column] + of_other * other[index][column]
                    for root, other in zip(roots, others)
                ]
                for column in columns
            )
            table.add(name, phase, *(Figure(total, digits=0) for total in totals))
    return table


def tables(bench: Bench) -> Iterator[Table]:
    bare = bench.build("hello", "hello.c", compiler="mpicc")
    ours = bench.build("hello_ours", "hello.c", *bench.library, compiler="mpicc")
    yield simulated(bench, "shared")
    yield simulated(bench, "mixed")
    yield real_jobs(bench, bare, ours)
    yield file_operations(bench, ours, "on a local disk", {})
    # This setting arranges the spools as a network file system does, and allows for one checkpoint.
    yield file_operations(bench, ours, "as on a network", {"UNITRACE_CHECKPOINT": "3600"})
