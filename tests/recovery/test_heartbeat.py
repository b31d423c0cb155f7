"""The time of a job that is killed long after its last event, and the thread that keeps it."""

import os
import subprocess
import time

import pytest
from harness import by_path, only, warnings
from jobs import Hung, await_heartbeats, kill_in_silence

# The tests wait for two beats, which lie a second apart.
LEAST_S = 0.99


@pytest.fixture
def user_namespaces():
    if subprocess.run(["unshare", "--user", "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine does not allow new user namespaces")


def assert_lasted(user, run, path, most_s):
    for _ in ("from the spools", "recovered"):
        report = user.report(run)
        assert LEAST_S < by_path(report)[path]["max_s"] <= report["wall_s"] < most_s
        user.run("unitrace", "recover", run)
    user.archive(run, complete=False)


def check_silences(user, program, scenarios):
    began = time.monotonic()
    kill_in_silence(user, {how: user.start(program, how, "on", OUTPUT=how) for how in scenarios})
    most_s = time.monotonic() - began
    for how in scenarios:
        assert_lasted(user, how, "silent", most_s)


def test_a_program_that_computes_or_sleeps_until_it_is_killed(user, program):
    check_silences(user, program("silent.c"), ["compute", "sleep"])


def test_a_job_that_hangs_until_it_is_killed(user, program):
    began = time.monotonic()
    with Hung(user, program, "receives", 2, OUTPUT="run") as job:
        job.status_when(lambda found: all(thread["waits"] for thread in found["threads"]))
        await_heartbeats(user.directory.glob("run/spool/*.state"))

    assert_lasted(user, "run", "solve/MPI_Recv", time.monotonic() - began)


def test_the_time_goes_on_in_new_namespaces(user, program, user_namespaces):
    check_silences(user, program("silent.c"), ["namespaces", "by_number"])


@pytest.mark.parametrize("how", ["namespaces", "by_number"])
def test_the_monitor_steps_aside_for_new_namespaces(user, program, user_namespaces, how):
    result = user.run(program("silent.c"), how, CHECKPOINT=1, MONITOR=1)

    # Its first sample, one at each of the three refusals, and the last.
    assert warnings(result) == [] and len(user.archive().series("CPU time")) >= 4


def test_a_program_whose_children_get_a_pid_namespace(user, program, user_namespaces):
    assert warnings(user.run(program("silent.c"), "pid_namespace")) == []
    assert "no thread could start" in only(user.report()["warnings"])


def test_the_c_library_still_takes_a_serial_program_for_one(user, program):
    user.run(program("silent.c"), "serial")


def test_a_program_that_ends_its_only_thread_ends_with_its_status(user, program):
    user.run(program("silent.c"), "thread_exit", status=42)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")
def test_no_thread_keeps_the_privileges_that_the_program_gives_up(user, program):
    user.run(program("silent.c"), "setuid")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")
def test_a_run_that_its_program_may_no_longer_write_is_recovered(user, program):
    result = user.run(program("silent.c"), "other_user")

    # The other user cannot read the tests' installation either, which a sample needs for its name.
    others = [text for text in warnings(result) if "cannot load its module for names" not in text]
    assert "its events stay for 'unitrace recover'" in only(others)
    user.run("unitrace", "recover")
    user.archive()
