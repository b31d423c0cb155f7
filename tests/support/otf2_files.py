"""Writes archives as another tool might, with OTF2's own writer. A tick is 1 ms by default."""

from contextlib import contextmanager

import otf2
from otf2.enums import (
    CollectiveOp,
    GroupType,
    MetricMode,
    MetricOccurrence,
    Paradigm,
    RegionRole,
    Type,
)

NO_ROOT = 0xFFFFFFFF
CONSTRUCTS = {
    "parallel": RegionRole.PARALLEL,
    "barrier": RegionRole.BARRIER,
    "task": RegionRole.TASK,
    "create": RegionRole.TASK_CREATE,
}


class Foreign:
    """Rank r is rank `ranks - 1 - r` of the communicator `reversed`.

    `ranks` has the writers of the main threads, and then those of the threads that are added.
    """

    def __init__(self, directory, ranks, ticks_per_second=1000, hosts=1):
        self.archive = otf2.writer.Writer(
            str(directory), timer_resolution=ticks_per_second, chunk_size_events=1 << 18
        )
        self.ns_per_tick = 10**9 // ticks_per_second
        self.off_core_ns = {}
        self.anchor = directory / "traces.otf2"
        self.define = define = self.archive.definitions
        names = ["node"] if hosts == 1 else [f"node{number}" for number in range(hosts)]
        nodes = [define.system_tree_node(name) for name in names]
        groups = [
            define.location_group(f"P{r}", system_tree_parent=nodes[r * hosts // ranks])
            for r in range(ranks)
        ]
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

    def add_threads(self, rank, count):
        group = self.ranks[rank]._location.group
        for _ in range(count):
            self.ranks.append(self.archive.event_writer(f"Thread {len(self.ranks)}", group=group))

    def team(self, *threads):
        """Call it once all threads are added."""
        places = [writer._location for writer in self.ranks]
        self.define.group("all", GroupType.COMM_LOCATIONS, Paradigm.OPENMP, members=places)
        name = f"team {threads}"
        group = self.define.group(name, GroupType.COMM_GROUP, Paradigm.OPENMP, members=threads)
        return self.define.comm(name, group)

    def metric(self, name, occurrence, **member):
        """A class with one member, by default a count that adds up."""
        member = {"metric_mode": MetricMode.ACCUMULATED_START, "value_type": Type.UINT64, **member}
        members = [self.define.metric_member(name, unit="#", **member)]
        return self.define.metric_class(members, occurrence)

    def off_core(self, thread, time, no_core=0, asleep=0):
        """The thread has just been without a core, or asleep, for so many ticks."""
        members = [
            self.define.metric_member(
                name,
                unit="s",
                exponent=-9,
                metric_mode=MetricMode.ACCUMULATED_START,
                value_type=Type.UINT64,
            )
            for name in ("Time without a core", "Time asleep")
        ]
        totals = self.off_core_ns.setdefault(thread, [0, 0])
        totals[0] += no_core * self.ns_per_tick
        totals[1] += asleep * self.ns_per_tick
        metric = self.define.metric_class(members, MetricOccurrence.ASYNCHRONOUS)
        self.ranks[thread].metric(time, metric, totals)

    @contextmanager
    def inside(self, rank, name, start, end):
        self.ranks[rank].enter(start, self.region(name))
        yield
        self.ranks[rank].leave(end, self.region(name))

    @contextmanager
    def member(self, thread, team, name, start, end, fork=None):
        """A thread's part in a parallel region. Only the master has the time of the fork."""
        writer = self.ranks[thread]
        if fork is not None:
            writer.thread_fork(fork, Paradigm.OPENMP, 2)
        writer.thread_team_begin(start, team)
        with self.inside(thread, name, start, end):
            yield
        writer.thread_team_end(end, team)
        if fork is not None:
            writer.thread_join(end, Paradigm.OPENMP)

    def region(self, name):
        if name.startswith("!$omp "):
            role = CONSTRUCTS[name.split()[1]]
            return self.define.region(name, paradigm=Paradigm.OPENMP, region_role=role)
        paradigms = {"MPI": Paradigm.MPI, "pthread": Paradigm.PTHREAD, "sampled": Paradigm.SAMPLING}
        return self.define.region(name, paradigm=paradigms.get(name.split("_")[0], Paradigm.USER))

    def visit(self, rank, name, start, end, record=lambda writer: None):
        with self.inside(rank, name, start, end):
            record(self.ranks[rank])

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
