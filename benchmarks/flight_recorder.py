"""What events cost once the journal has become a ring, and whether a long job stays flat."""

import json
import statistics
from pathlib import Path
from typing import Callable, Dict, Iterator, List, Tuple

from bench import Bench, Word
from events import UNTHROTTLED, Events
from table import Figure, Table

REPEATS, ROUNDS, TIMES = 25, 11, 100_000
SMALL = {"UNITRACE_MAX_SIZE": "1M"}
UNLIMITED = {"UNITRACE_MAX_SIZE": "off"}
STEPS_PER_LIMIT = 4200  # of tests/programs/long_job.c, whose steps take 250 bytes or more


def costs(bench: Bench) -> Table:
    events = Events(bench)
    messages = bench.build("messages", "messages.c", compiler="mpicc")

    def of_event(kind: str) -> Callable[[Dict[str, str]], float]:
        return lambda limit: events.time("trace", kind, {**UNTHROTTLED, **limit})[1]

    def of_call(kind: str) -> Callable[[Dict[str, str]], float]:
        def added(limit: Dict[str, str]) -> float:
            command: List[Word] = ["mpirun", "-n", 1, bench.command, "run", messages]
            rounds = bench.run([*command, kind, ROUNDS, TIMES // 5], limit).numbers()
            return statistics.median((seen - bare) / floor for floor, bare, seen in rounds)

        return added

    table = Table("The cost in a full ring, against that without a limit", ["Work", "Ratio"])
    for label, cost in {
        "Enter and leave by handle": of_event("handle"),
        "An instrumented function": of_event("function"),
        "Lock and unlock": of_event("lock"),
        "`MPI_Send`, `MPI_Recv` (added)": of_call("blocking"),
        "`MPI_Irecv`, `MPI_Isend`, `MPI_Wait` (added)": of_call("requests"),
    }.items():
        ratios = [cost(SMALL) / cost(UNLIMITED) for _ in range(REPEATS)]
        table.add(label, Figure(ratios, at_most=1.05))
    return table


def growth(bench: Bench) -> Table:
    source = Path(__file__).parents[1] / "tests/programs/long_job.c"
    flags = ["-D_GNU_SOURCE", "-fopenmp", *bench.library]
    program = bench.build("long_job", str(source), *flags, compiler="mpicc")

    def sizes(kind: str, limits: int) -> Tuple[int, int]:
        settings = {**SMALL, "UNITRACE_FINALIZE": "later", "OMP_WAIT_POLICY": "passive"}
        job: List[Word] = ["mpirun", "-n", 2, program, kind, limits * STEPS_PER_LIMIT, 0]
        run = bench.run(job, settings).directory / "run"
        spool = sum(file.stat().st_size for file in run.glob("spool/0.*"))
        kept = run.rename(bench.directory / f"{kind}{limits}")
        report = bench.run([bench.command, "report", "--no-analysis", "--format=json", kept])
        return spool, json.loads(report.output)["peak_memory"]["max_bytes"]

    table = Table(
        "A job that records 1,000 times its limit of 1 MiB, against one that records 100 times",
        ["Work", "Spool", "Peak memory"],
    )
    for kind, label in {"mpi": "Messages and collectives", "threads": "Threads and locks"}.items():
        pairs = zip(sizes(kind, 1000), sizes(kind, 100))
        table.add(label, *(Figure([long / short], at_most=1.05) for long, short in pairs))
    return table


def tables(bench: Bench) -> Iterator[Table]:
    yield costs(bench)
    yield growth(bench)
