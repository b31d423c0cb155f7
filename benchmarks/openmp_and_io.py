"""What is added to a parallel region and to a call on a file, in floors."""

import statistics
from pathlib import Path
from typing import Dict, Iterator, List

from bench import Bench, Word
from table import Figure, Table

REPEATS, ROUNDS, TIMES = 5, 7, 30_000
SETTINGS = {"OMP_PROC_BIND": "true", "OMP_WAIT_POLICY": "active"}
TARGETS: Dict[str, Dict[str, float]] = {
    "parallel": {"profile": 8, "trace": 12},
    "fputc": {"profile": 0.4, "trace": 0.4},
}
WORKS = (
    ("An empty parallel region of two threads, libgomp", "gcc", "parallel"),
    ("The same, LLVM's runtime", "clang", "parallel"),
    ("`write`", "gcc", "write"),
    ("`fputc`, throttled", "gcc", "fputc"),
)


def floors(bench: Bench, program: Path, kind: str, tool: str) -> float:
    """Our modes count as tools, and so does being loaded without wrapping that kind of call."""
    starts: Dict[str, List[Word]] = {"bare": [], "EZTrace": ["eztrace", "-t", "posixio"]}
    settings = {**SETTINGS, "UNITRACE_MODE": tool, "UNITRACE_WRAP": "pthread,openmp,io"}
    if tool == "unwrapped":
        settings.update(UNITRACE_MODE="trace", UNITRACE_WRAP="none")
    command = [*starts.get(tool, [bench.command, "run"]), program, kind, ROUNDS, TIMES]
    rounds = bench.run(command, settings).numbers()
    return statistics.median(work / floor for floor, work in rounds)


def tables(bench: Bench) -> Iterator[Table]:
    table = Table(
        "The bare cost and what is added to it, in floors",
        ["Work", "Bare", "Profile", "Trace", "Not wrapped", "EZTrace"],
    )
    for label, compiler, kind in WORKS:
        program = bench.build(compiler, "team_and_file.c", "-fopenmp", compiler=compiler)
        tools = ["bare", "profile", "trace", "unwrapped", *["EZTrace"] * (kind == "write")]
        repeats = [[floors(bench, program, kind, tool) for tool in tools] for _ in range(REPEATS)]
        targets = TARGETS.get(kind, {})
        added = [
            Figure([one[i] - one[0] for one in repeats], at_most=targets.get(tools[i]))
            for i in range(1, len(tools))
        ]
        table.add(label, Figure([one[0] for one in repeats]), *added)
    yield table
