"""Starts the programs that use programs/steps.h, and checks their counts."""

import checker
from harness import only, visits

WAYS = ["relinked", "run"]


def started(program, way, *flags, source):
    """The command for a program that is relinked, plain, or plain under `unitrace run`."""
    path = program(source, *flags, plain=way != "relinked")
    return ["unitrace", "run", path] if way == "run" else [path]


def check_steps(user, result, way, run=None, ranks=1):
    """Each rank's last line is the number of steps that it has taken."""
    steps = sum(map(int, result.stdout.splitlines()[-ranks:]))
    counted = visits(user.report(*([run] if run else [])))
    assert counted["pthread_rwlock_wrlock"] == steps > 0
    assert counted["step"] == (steps if way == "relinked" else 0)
    assert "child" not in counted
    return counted


def traced(user, region):
    """The region's visits in the archive, which is too long here for the reader in Python."""
    anchor = only(user.runs()) / "traces.otf2"
    if user.checker:
        checker.check(user.checker, anchor)
    script = 'otf2-print "$0" | grep "^ENTER " | { grep -cF "Region: \\"$1\\"" || true; }'
    return int(user.run("bash", "-o", "pipefail", "-c", script, anchor, region).stdout)
