"""Writes the profile of a main loop with exact times, as docs/reference/trends.md describes it."""

import struct

from made_up_profiles import END, JOB, LOCATION, NO_PARENT, PATH, PROCESS, REGION, THREAD, texts
from profile_files import section, with_header

BINS, BIN_ROWS, LOOP = 23, 24, 25
CLASSES = {"program": 0, "MPI_Allreduce": 2 << 8 | 7, "MPI_Test": 2 << 8, "write": 7 << 8 | 11}
NAMES = [*CLASSES, "solve", "search", "repair"]
FRAME = 5 << 8


def packed(value):
    shift = max(value.bit_length() - 26, 0)
    return shift << 26 | value >> shift


def iteration(held=0, **seconds):
    """By path: its time and the part of that without a core, which is `held` times the rest."""
    return {
        name: (round(s * (1 + held) * 1e9), round(s * held * 1e9)) for name, s in seconds.items()
    }


def length_of(times):
    return sum(ns for ns, _ in times.values())


def in_step(ranks):
    """Makes each rank wait in MPI_Allreduce until the slowest has ended the iteration."""
    for all_times in zip(*ranks):
        longest = max(map(length_of, all_times))
        for times in all_times:
            ns, no_core = times.get("MPI_Allreduce", (0, 0))
            times["MPI_Allreduce"] = (ns + longest - length_of(times), no_core)


def summed(iterations):
    names = {name for times in iterations for name in times}
    return {
        name: [sum(times.get(name, (0, 0))[k] for times in iterations) for k in (0, 1)]
        for name in sorted(names)
    }


def location(iterations, long_ones, bin_count, was_paused):
    count, starts = len(iterations), [0]
    for times in iterations:
        starts.append(starts[-1] + length_of(times))
    edges = {count * i // bin_count for i in range(bin_count + 1)}
    edges = sorted(edges | {number + k for number in long_ones for k in (0, 1)})
    bins = rows = b""
    for first, end in zip(edges, edges[1:]):
        sums = summed(iterations[first:end])
        bins += struct.pack("<QQ4I", starts[first], starts[end], 0, 0, len(sums), 0)
        for name, (ns, no_core) in sums.items():
            visits = (end - first) * (name in CLASSES)
            rows += struct.pack("<5I", NAMES.index(name), visits, packed(ns), 0, packed(no_core))
    loop = struct.pack("<IBBHIIQQ", 1, 0, was_paused, 1, len(edges) - 1, len(long_ones), 0, count)
    loop += b"".join(struct.pack("<QQ", edge, starts[edge]) for edge in edges[1:])
    loop += b"".join(struct.pack("<3Q", n, starts[n], starts[n + 1]) for n in long_ones)
    totals = {"program": (starts[-1], 0), **summed(iterations)}
    whole = struct.pack("<4I", 0, 112, len(totals), 0)
    for name, (ns, no_core) in totals.items():
        words = [count * (name in CLASSES), ns, 2**64 - 1, 0, *[0] * 5, ns, 0, 0, no_core]
        whole += struct.pack("<II13Q", NAMES.index(name), 0, *words)
    parts = {THREAD: struct.pack("<I", 3), LOCATION: whole, BINS: bins, BIN_ROWS: rows, LOOP: loop}
    return b"".join(section(*part) for part in parts.items()), starts[-1]


def write(file, ranks, long_ones=(), bins=50, copies=1, coupled=True, was_paused=False):
    """Each rank is a list of iterations. The last is there so many times."""
    if coupled:
        in_step(ranks)
    locations = [location(rank, long_ones, bins, was_paused) for rank in ranks]
    locations += locations[-1:] * (copies - 1)
    wall = max(ns for _, ns in locations)
    job = struct.pack("<II3Q", len(locations), 1, 0, wall, 0) + texts("program", "")
    parts = [section(JOB, job)]
    for name in NAMES:
        parts.append(
            section(REGION, struct.pack("<II", 0, CLASSES.get(name, FRAME)) + texts(name, ""))
        )
    for number in range(len(NAMES)):
        parts.append(section(PATH, struct.pack("<II", 0 if number else NO_PARENT, number)))
    for number, (body, _) in enumerate(locations):
        parts += [section(PROCESS, struct.pack("<4IQ", number, 1, 0, 1, 1) + texts("node")), body]
    file.write_bytes(with_header(b"".join(parts) + section(END, b"")))
    return file
