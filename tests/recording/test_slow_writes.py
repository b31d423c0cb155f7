"""A journal on a slow disk, whose writes strace delays."""

import os
import signal

from bounds import Between
from harness import only, rank_for_each, warnings
from jobs import await_death

WINDOW_BYTES = 64 * 1024
DELAY_S = 0.25


def slowly(user, rank, seconds):
    """The start of a command. The library makes plain system calls, which no preload can delay."""
    writes, journal = "pwrite64,pwritev", user.directory / f"run/spool/{rank}.journal"
    delay = [f"-etrace={writes}", f"-einject={writes}:delay_enter={seconds}s"]
    return ["strace", "-f", "--seccomp-bpf", "-o", "/dev/null", "-P", journal, *delay]


def test_the_report_blames_unitrace_and_not_the_program(user, program):
    """The records fill six windows, which is more than there are spares at first."""
    records = 25_000
    command = [program("stalled_rank.c"), str(records)]
    job = rank_for_each([command, [*slowly(user, 1, DELAY_S), *command]])
    result = user.run(*job, OUTPUT="run")
    filling_s = float(dict(map(str.split, result.stdout.splitlines()))["1"])

    archive = user.archive()
    assert warnings(result) == [] and len(archive.series("noise")) == records
    assert archive.series("noise", rank=1) == archive.series("noise")
    stalls = [(e.rank, (e.fields[0] - e.time) / 1e9) for e in archive.stalls]
    slow_s = sum(seconds for rank, seconds in stalls if rank == 1)
    assert slow_s == Between(0.5 * DELAY_S, filling_s)

    report = user.report()
    assert report["time"]["stalled_s"] == Between(slow_s, sum(seconds for _, seconds in stalls))
    assert report["overhead"]["largest"]["total_s"] > 0.99 * slow_s
    finding = only(found for found in report["findings"] if found["kind"] == "stall")
    assert finding["culprit_rank"] == 1 and finding["seconds"] == report["time"]["stalled_s"]
    cause = only(found for found in report["causes"] if found["kind"] == "stall")
    assert cause["culprit_rank"] == 1
    assert sum(found["seconds"] for found in report["causes"] if found["name"] == "fill") < (
        filling_s - slow_s + 0.01 * slow_s
    )
    text = " ".join(user.run("unitrace", "report").stdout.split())
    assert "unitrace's own writing of the trace" in text and "s of stalls" in text


def test_a_kill_loses_no_window_that_waits_to_be_written(user, program):
    """The first write outlasts the program, and strace would sit its delay out."""
    command = [*slowly(user, 0, 100), program("beside_writer.c"), "awaits_a_kill"]
    tracer = user.start(*command, OUTPUT="run")
    try:
        pid, steps = map(int, tracer.stdout.readline().split())
        os.kill(pid, signal.SIGKILL)
    finally:
        tracer.kill()
    user.finish(tracer, status=-signal.SIGKILL)
    await_death(user)

    assert 4 * steps > 2 * WINDOW_BYTES
    assert (user.directory / "run/spool/0.journal").stat().st_size == 0
    assert only(user.report()["counters"])["count"] == steps
    user.run("unitrace", "recover")
    assert user.archive(complete=False).series("step") == list(range(steps))
