"""Writes profiles with exact times, as docs/reference/formats.md describes them."""

import struct
from dataclasses import dataclass, field

from profile_files import section, with_header

JOB, REGION, PATH, PROCESS, LOCATION, END, RESOURCES, THREAD = 1, 2, 3, 5, 7, 10, 14, 22
WATCHED_AND_SAMPLED, IDLE = 3, 8
FRAME, IO = 5 << 8, 7 << 8 | 11
NO_PARENT = 2**32 - 1


@dataclass
class Thread:
    """The seconds of its own on each path. Those may be a tuple: in all, asleep, without a core."""

    paths: dict
    flags: int = WATCHED_AND_SAMPLED


@dataclass
class Rank:
    threads: list = field(default_factory=list)
    gaps: int = 0
    cpus: str = "0-63"
    host_cpus: int = 64
    launcher: int = 0


def texts(*words):
    return b"".join(word.encode() + b"\0" for word in words)


def times_by_path(thread, root):
    """In nanoseconds: inclusive, asleep and without a core."""
    times = {}
    for path, own in thread.paths.items():
        names = (root, *filter(None, path.split("/")))
        seconds, *states = own if isinstance(own, tuple) else (own, 0, 0)
        for depth in range(1, len(names) + 1):
            times.setdefault(names[:depth], [0, 0, 0])[0] += round(seconds * 1e9)
        times[names][1:] = [round(state * 1e9) for state in states]
    return times


def write(file, ranks, complete=True):
    paths, regions, body, wall = {}, {}, b"", 0
    for number, rank in enumerate(ranks):
        body += section(PROCESS, struct.pack("<4IQ", number, 0, rank.gaps, 0, 1) + texts("node"))
        resources = struct.pack("<QIHH", 0, 0, rank.host_cpus, rank.launcher)
        body += section(RESOURCES, resources + texts(rank.cpus))
        for index, thread in enumerate(rank.threads):
            times = times_by_path(thread, "(threads)" if index else "program")
            rows = b""
            for names, (ns, asleep, no_core) in times.items():
                head = struct.pack("<II", paths.setdefault(names, len(paths)), 0)
                sampled = ns * bool(thread.flags & 2)
                words = [0, ns, 2**64 - 1, 0, *[0] * 5, sampled, 0, asleep, no_core]
                rows += head + struct.pack("<13Q", *words)
                wall = max(wall, ns)
            body += section(THREAD, struct.pack("<I", thread.flags))
            body += section(LOCATION, struct.pack("<4I", index, 112, len(times), index > 0) + rows)
    head = section(
        JOB, struct.pack("<II3Q", len(ranks), complete, 0, wall, 0) + texts("program", "")
    )
    for names in paths:
        if names[-1] not in regions:
            regions[names[-1]] = len(regions)
            kind = 0 if len(names) == 1 else IO if names[-1] == "write" else FRAME
            library = names[-1].partition("+0x")[0] * ("+0x" in names[-1])
            head += section(REGION, struct.pack("<II", 0, kind) + texts(names[-1], library))
    for names in paths:
        head += section(
            PATH, struct.pack("<II", paths.get(names[:-1], NO_PARENT), regions[names[-1]])
        )
    file.write_bytes(with_header(head + body + section(END, b"")))
    return file
