"""Whether importing TAU's traces takes time in line with their size, with few descriptors."""

from typing import Iterator

from bench import Bench
from table import Figure, Table
from tau_traces import ring

NODES = (500, 2000, 8000)
ROUNDS, STEPS = 5, 10


def tables(bench: Bench) -> Iterator[Table]:
    sources = [ring(nodes, STEPS).write(bench.directory / str(nodes)) for nodes in NODES]
    command = ["prlimit", "--nofile=256", str(bench.command), "import", "tau", "-o", "run"]
    rounds = [[bench.run([*command, one]).seconds for one in sources] for _ in range(ROUNDS)]
    table = Table("Importing TAU's traces", ["Nodes", "Time", "Per node, against the first"])
    for place, nodes in enumerate(NODES):
        ratios = [times[place] / nodes * NODES[0] / times[0] for times in rounds]
        seconds = Figure([times[place] for times in rounds], " s")
        table.add(f"{nodes:,}", seconds, Figure(ratios, at_most=1.5) if place else "")
    yield table
