"""Writes archives as another tool might, with OTF2's own writer. Times are in milliseconds."""

import otf2
from otf2.enums import CollectiveOp, GroupType, Paradigm

NO_ROOT = 0xFFFFFFFF


class Foreign:
    """Rank r is rank `ranks - 1 - r` of the communicator `reversed`."""

    def __init__(self, directory, ranks):
        self.archive = otf2.writer.Writer(
            str(directory), timer_resolution=1000, chunk_size_events=1 << 18
        )
        self.anchor = directory / "traces.otf2"
        self.define = define = self.archive.definitions
        node = define.system_tree_node("node")
        groups = [define.location_group(f"P{r}", system_tree_parent=node) for r in range(ranks)]
        self.ranks = [self.archive.event_writer("main", group=group) for group in groups]
        places = [writer._location for writer in self.ranks]
        define.group("", group_type=GroupType.COMM_LOCATIONS, paradigm=Paradigm.MPI, members=places)
        self.world, self.reversed = (
            define.comm(
                name, define.group(name, GroupType.COMM_GROUP, Paradigm.MPI, members=members)
            )
            for name, members in (
                ("world", list(range(ranks))),
                ("reversed", list(range(ranks))[::-1]),
            )
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.archive.close()

    def region(self, name):
        paradigms = {"MPI": Paradigm.MPI, "pthread": Paradigm.PTHREAD}
        return self.define.region(name, paradigm=paradigms.get(name.split("_")[0], Paradigm.USER))

    def visit(self, rank, name, start, end, record=lambda writer: None):
        self.ranks[rank].enter(start, self.region(name))
        record(self.ranks[rank])
        self.ranks[rank].leave(end, self.region(name))

    def send(self, rank, peer, start, end, comm=None):
        comm = comm or self.world
        self.visit(rank, "MPI_Send", start, end, lambda w: w.mpi_send(start, peer, comm, 0, 8))

    def receive(self, rank, peer, start, end, comm=None):
        comm = comm or self.world
        self.visit(rank, "MPI_Recv", start, end, lambda w: w.mpi_recv(end, peer, comm, 0, 8))

    def collective(self, rank, start, end, operation=CollectiveOp.BARRIER):
        def record(writer):
            writer.mpi_collective_begin(start)
            writer.mpi_collective_end(end, operation, self.world, NO_ROOT, 0, 0)

        self.visit(rank, "MPI_Barrier", start, end, record)
