"""What is added to MPI's calls, in floors."""

import shutil
import statistics
from pathlib import Path
from typing import Dict, Iterator, List, Sequence

from bench import RESULTS, Bench, Word
from table import Figure, Table

REPEATS, ROUNDS, TIMES = 5, 11, 20_000
TOOLS = {
    "profile": "Profile",
    "trace": "Trace",
    "EZTrace": "EZTrace",
    "off": "Off",
    "dispatch": "Dispatch alone",
}
CALLS = {
    "blocking": ("`MPI_Send`, `MPI_Recv`", 2),
    "requests": ("`MPI_Irecv`, `MPI_Isend`, `MPI_Wait`", 4),
    "collective": ("`MPI_Allreduce`", 1),
    "poll": ("An empty `MPI_Testany`", 1),
    "pingpong": ("A ping-pong round trip", 1),
}


def added(bench: Bench, program: Path, tool: str, kind: str) -> float:
    start: List[Word] = [bench.command, "run", f"--mode={tool}"]
    if tool == "EZTrace":
        start = ["eztrace", "-t", "openmpi"]
    elif tool == "dispatch":  # away from its modules, the library's stubs jump straight to MPI
        alone = shutil.copy(bench.prefix / "lib/libunitrace.so.0", bench.directory)
        start = ["env", f"LD_PRELOAD={alone}", "UNITRACE_MODE=off"]
    ranks = 2 if kind == "pingpong" else 1
    command: List[Word] = ["mpirun", "-n", ranks, *start, program, kind, ROUNDS, TIMES]
    rounds = bench.run(command, {"UNITRACE_MODE": tool} if tool in RESULTS else {}).numbers()
    return statistics.median((seen - bare) / floor for floor, bare, seen in rounds) / CALLS[kind][1]


def tables(bench: Bench) -> Iterator[Table]:
    program = bench.build("messages", "messages.c", compiler="mpicc")

    def compare(kind: str, tools: Sequence[str]) -> Dict[str, Sequence[float]]:
        repeats = [[added(bench, program, tool, kind) for tool in tools] for _ in range(REPEATS)]
        return dict(zip(tools, zip(*repeats)))

    table = Table("Added to an MPI call, in floors", ["Work", *TOOLS.values()])
    for kind, (label, _) in CALLS.items():
        if kind == "pingpong":
            floors = compare(kind, ["profile", "trace", "EZTrace"])
            shares = [own / peer for own, peer in zip(floors["trace"], floors["EZTrace"])]
            traced = Figure(floors["trace"], at_most=5)
            table.add(label, Figure(floors["profile"]), traced, Figure(floors["EZTrace"]))
            table.add("Its share of what EZTrace adds", "", Figure(shares, at_most=0.333))
            continue
        targets = {"profile": 1.4, "trace": 2, "EZTrace": None, "off": 0.15, "dispatch": 0.1}
        if kind == "requests":
            targets.update(profile=2.5, trace=3)
        if kind == "poll":  # it carries no message, and EZTrace 2.0 crashes on it
            targets = {"profile": 0.3, "trace": 0.3, "off": 0.15, "dispatch": 0.1}
        floors = compare(kind, list(targets))
        cells = {tool: Figure(floors[tool], at_most=most) for tool, most in targets.items()}
        table.add(label, *(cells.get(tool, "") for tool in TOOLS))
    yield table
