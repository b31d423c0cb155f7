"""Starts the programs that use programs/steps.h, and checks their counts."""

import checker
from harness import only, visits

WAYS = ["relinked", "run"]


def started(program, way, *flags, source):
    """The command for a program that is relinked, plain, or plain under `unitrace run`."""
    path = program(source, *flags, plain=way != "relinked")
    return ["unitrace", "run", path] if way == "run" else [path]


def check_steps(user, result, way, run=None, ranks=1):
    """Each rank's last line is the number of steps that it has taken, without its children's."""
    steps = sum(map(int, result.stdout.splitlines()[-ranks:]))
    counted = visits(user.report("--process", "0", *([run] if run else [])))
    assert counted["pthread_rwlock_wrlock"] == steps > 0
    assert counted["step"] == (steps if way == "relinked" else 0)
    assert "child" not in counted
    return counted


def traced(user, region, ranks=1):
    """The ranks' own visits in the archive, which is too long here for the reader in Python."""
    anchor = only(user.runs()) / "traces.otf2"
    if user.checker:
        checker.check(user.checker, anchor)
    enters = f"""otf2-print "$0" | awk '$1 == "ENTER" && $2 % 2^32 < {ranks}'"""
    script = enters + ' | { grep -cF "Region: \\"$1\\"" || true; }'
    return int(user.run("bash", "-o", "pipefail", "-c", script, anchor, region).stdout)
