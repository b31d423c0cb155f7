"""Made-up runs of programs whose parts follow known laws, as profiles and as archives."""

import math
import random
import struct
from dataclasses import dataclass

from made_up_profiles import END, JOB, LOCATION, NO_PARENT, PATH, PROCESS, REGION, THREAD, texts
from profile_files import section, with_header
from simulated_job import Collective, Job, Machine

USER, MPI, PTHREAD, FRAME = 1 << 8, 2 << 8 | 7, 3 << 8, 5 << 8
WATCHED, SAMPLED, WORKER = 1, 2, 16
BINS, BIN_ROWS = 23, 24
CULPRITS = {"serial": "setup", "log": "MPI_Allreduce", "all-to-all": "MPI_Alltoall"}


def class_of(name):
    """Functions that samples have found end in brackets."""
    calls = {"MPI": MPI, "pthread": PTHREAD}
    return FRAME if name.endswith("()") else calls.get(name.split("_")[0], USER)


def rows_of(thread, root, paths):
    times = {}
    for path, own in thread.items():
        seconds, no_core = own if isinstance(own, tuple) else (own, 0)
        names = (root, *filter(None, path.split("/")))
        for depth in range(1, len(names) + 1):
            times.setdefault(names[:depth], [0, 0])[0] += round(seconds * 1e9)
        times[names][1] = round(no_core * 1e9)
    return [
        struct.pack("<II13Q", paths.setdefault(names, len(paths)), 0, 1, *[ns] * 3, *[0] * 8, lost)
        for names, (ns, lost) in times.items()
    ]


def series_of(thread, root, paths):
    """The thread visits its paths in their order, each for two bins."""
    bins, rows, now = b"", b"", 0
    for path, own in thread.items():
        seconds, no_core = own if isinstance(own, tuple) else (own, 0)
        ns, lost = round(seconds * 5e8), round(no_core * 5e8)
        for _ in range(2):
            bins += struct.pack("<2Q4I", now, now + ns, 0, 0, 1, 0)
            number = paths[(root, *filter(None, path.split("/")))]
            rows += struct.pack("<5I", number, 1, packed(ns), 0, packed(lost))
            now += ns
    return [section(BINS, bins), section(BIN_ROWS, rows)]


def packed(ns):
    shift = max(ns.bit_length() - 26, 0)
    return shift << 26 | ns >> shift


def write_profile(file, ranks, program="model", gaps=0, complete=True, others=WORKER, series=False):
    """A rank is a thread or a list of threads. A thread has the seconds of its own on each path,
    or a pair of those and their part without a core. `others` are the flags of the later threads.
    """
    paths, regions, body = {}, {}, []
    for number, rank in enumerate(ranks):
        body += [section(PROCESS, struct.pack("<4IQ", number, 0, gaps, 1, 1) + texts("node"))]
        for index, thread in enumerate(rank if isinstance(rank, list) else [rank]):
            is_created = index > 0 and others != WORKER
            rows = rows_of(thread, "(threads)" if is_created else program, paths)
            flags = WATCHED | SAMPLED * any("()" in path for path in thread) | others * (index > 0)
            head = struct.pack("<4I", index, len(rows[0]), len(rows), index > 0)
            body += [section(THREAD, struct.pack("<I", flags))]
            body += [section(LOCATION, head + b"".join(rows))]
            body += series_of(thread, program, paths) if series and index == 0 else []
    head = [section(JOB, struct.pack("<II3Q", len(ranks), complete, 0, 1, 0) + texts(program, ""))]
    for names in paths:
        if names[-1] not in regions:
            regions[names[-1]] = len(regions)
            kind = 0 if len(names) == 1 else class_of(names[-1])
            head += [section(REGION, struct.pack("<II", 0, kind) + texts(names[-1], ""))]
    for names in paths:
        parent = paths.get(names[:-1], NO_PARENT)
        head += [section(PATH, struct.pack("<II", parent, regions[names[-1]]))]
    file.write_bytes(with_header(b"".join(head + body) + section(END, b"")))
    return file


@dataclass
class Model:
    """All ranks `solve`, rank 0 does a `setup`, and then all call two collectives. Each of the last
    three takes a share of the solving at the largest size, and that of the `fault` is the largest.
    """

    fault: str
    is_weak: bool
    sizes: tuple
    seed: int
    noise: float = 0

    def __post_init__(self):
        self.random = random.Random(f"{self.fault} {self.is_weak} {self.seed}")
        self.shares = {fault: self.random.uniform(0, 0.02) for fault in CULPRITS}
        self.shares[self.fault] = self.random.uniform(0.3, 1.5)

    def parts(self, size):
        """In weak scaling, the serial part grows with the problem."""
        largest = self.sizes[-1]
        laws = {
            "serial": size / largest if self.is_weak else 1,
            "log": math.log2(size) / math.log2(largest),
            "all-to-all": (size - 1) / (largest - 1),
        }
        parts = {CULPRITS[fault]: self.shares[fault] * law for fault, law in laws.items()}
        return {"solve": 1 if self.is_weak else largest / size, **parts}

    def seconds(self, size):
        return sum(self.parts(size).values())

    def noisy_parts(self, size):
        """Half of the noise's variance is the whole run's, and half is each part's own."""
        deviation = self.noise / math.sqrt(2)
        of_run = self.random.gauss(1, deviation)
        return {
            name: seconds * self.random.gauss(of_run, deviation)
            for name, seconds in self.parts(size).items()
        }

    def write_profile(self, file, size):
        parts = self.noisy_parts(size)
        first = {"MPI_Init": self.random.uniform(0.2, 2), **parts, "MPI_Finalize": 0.05}
        other = {**first, "MPI_Allreduce": parts["MPI_Allreduce"] + parts["setup"]}
        del other["setup"]
        return write_profile(file, [first] + [other] * (size - 1))

    def write_archive(self, writer, folder, size, steps=3):
        ns = {
            name: round(seconds * 1e9 / steps) for name, seconds in self.noisy_parts(size).items()
        }
        step = [
            (Job.work, "solve", [ns["solve"]] * size),
            (Job.work, "setup", [ns["setup"]] + [0] * (size - 1)),
        ]
        for name in "Allreduce", "Alltoall":
            transfers = [ns[f"MPI_{name}"]] * size
            step += [(Job.collective, [Collective(name, 0, 0xFFFFFFFF, 8, transfers)])]
        program = [
            (Job.start_or_end, "MPI_Init", round(self.random.uniform(0.2, 2) * 1e9)),
            *step * steps,
            (Job.start_or_end, "MPI_Finalize", 50_000_000),
        ]
        Job(Machine(100, 10, True), [range(size)], [0] * size, program).write(writer, folder)
        return folder
