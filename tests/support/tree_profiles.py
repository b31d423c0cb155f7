"""Writes profiles of call trees that are too deep or too wide to record in a test."""

import struct

from made_up_profiles import END, JOB, LOCATION, NO_PARENT, PATH, PROCESS, REGION, texts
from profile_files import section, with_header

USER = 1 << 8


def write_run(directory, paths, ranks):
    """A path is its parent's index or None, and its name. Each rank is a list of path indices,
    parents first, and spends one visit and one microsecond in each of those."""
    regions = {name: number for number, name in enumerate(dict.fromkeys(n for _, n in paths))}
    parts = [section(JOB, struct.pack("<II3Q", len(ranks), 1, 0, 10**9, 0) + texts("app", ""))]
    parts += [section(REGION, struct.pack("<II", 0, USER) + texts(name, "")) for name in regions]
    for parent, name in paths:
        parent = NO_PARENT if parent is None else parent
        parts.append(section(PATH, struct.pack("<II", parent, regions[name])))
    for rank, visited in enumerate(ranks):
        times = dict.fromkeys(visited, 1000)
        for path in reversed(visited[1:]):
            times[paths[path][0]] += times[path]
        rows = b"".join(struct.pack("<II4Q32x", p, 0, 1, ns, ns, ns) for p, ns in times.items())
        parts.append(section(PROCESS, struct.pack("<4IQ", rank, 0, 0, 0, 1) + texts("node")))
        parts.append(section(LOCATION, struct.pack("<4I", 0, 72, len(times), 0) + rows))
    directory.mkdir()
    (directory / "profile.unitrace").write_bytes(with_header(b"".join([*parts, section(END, b"")])))
    return directory


def write_chain(directory, names):
    """One rank, on which each name calls the next."""
    paths = [(level - 1 if level else None, name) for level, name in enumerate(names)]
    return write_run(directory, paths, [list(range(len(paths)))])
