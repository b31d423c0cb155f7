"""The program behaves as it does without the library, and a kill loses nothing."""

import contextlib
import os
import signal
import struct
import time

import pytest
from harness import PROGRAMS, mpirun, only, said, visits, warnings

STEPS = 200_000


def skip_with_ucx(user, prefix):
    if "libucs" in user.run("ldd", prefix / "lib/libunitrace.so.0").stdout:
        pytest.skip("this MPI brings UCX, which takes over signals and mmap as it is loaded")


@pytest.mark.parametrize(
    "scenario",
    [
        "keeps_errno",
        "keeps_signals",
        "traps_floating_point",
        "closes_descriptors",
        "changes_directory",
        "reuses_stderr",
        "sets_time_zone",
        "exits_on_a_small_stack",
        "exits_on_a_signal_stack",
        "exits_quickly",
    ],
)
def test_the_program_cannot_tell(user, prefix, program, scenario):
    if scenario == "keeps_signals":
        skip_with_ucx(user, prefix)
    plain = user.run(program("guest.c", plain=True), scenario, status=42)
    traced = user.run(program("guest.c"), scenario, status=42)

    assert traced.stdout == plain.stdout
    assert visits(user.report())["step"] == user.archive().visits_of("step") == STEPS
    assert all(file.stat().st_size == 0 for file in user.directory.glob("mine"))


def test_a_closed_pipe_on_stderr_raises_no_signal(user, program):
    script = '{ sleep 0.2; "$0" keeps_errno 2>&1; echo $? > status; } | true'
    user.run("sh", "-c", script, program("guest.c"))

    assert (user.directory / "status").read_text() == "42\n"


def test_exit_from_a_handler_that_interrupts_malloc(user, program):
    for attempt in range(20):
        result = user.run(program("guest.c"), "exits_inside_malloc", status=42, OUTPUT=attempt)

        has_profile = (user.directory / f"{attempt}/profile.unitrace").exists()
        assert has_profile or "interrupted malloc" in only(warnings(result))


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
@pytest.mark.parametrize("scenario", ["locks", "frequent_locks"])
def test_a_program_with_a_sanitizer(user, prefix, sanitizer, scenario):
    if sanitizer == "thread":
        skip_with_ucx(user, prefix)
    options = [f"-fsanitize={sanitizer}", "-D_GNU_SOURCE", "-DUNITRACE_DISABLE"]
    user.run("gcc", *options, *user.flags("--cflags"), PROGRAMS / "threads.c")
    if user.run("./a.out", scenario, status=None).returncode != 0:
        pytest.skip(f"the {sanitizer} sanitizer does not run on this machine")
    result = user.run("unitrace", "run", "--quiet", "--throttle=off", "./a.out", scenario)

    assert result.stderr == "" and visits(user.report())["pthread_mutex_lock"] >= 150


def test_regions_in_a_signal_handler(user, program):
    user.run(program("guest.c"), "records_in_handler", status=42)

    counted, archive = visits(user.report()), user.archive()
    assert counted["step"] == archive.visits_of("step") == STEPS
    assert counted["handler"] == archive.visits_of("handler")


def test_a_forked_child_leaves_the_parent_s_results_alone(user, program):
    result = user.run(program("guest.c"), "forks", status=42)

    assert warnings(result) == []
    assert visits(user.report()) == {"guest": 1, "parent": 1}


def test_a_file_size_limit_cuts_the_trace_but_not_the_profile(user, program):
    result = user.run(program("guest.c"), "limits_file_size", status=42)

    assert "File too large" in warnings(result)[0]
    assert visits(user.report())["step"] == STEPS


def test_the_exit_status_of_an_mpi_job(user, program):
    assert user.run(*mpirun(2), program("ring.c"), "5", status=5).stdout == "sum 1\n"


def confirmed(file):
    return struct.unpack("4q", file.read_bytes())


@pytest.mark.parametrize("least_steps", [1, 30_000, 400_000])
@pytest.mark.parametrize("spool", ["", "node/local"])
def test_every_confirmed_event_survives_sigkill(user, program, build, least_steps, spool):
    files = [user.directory / f"confirmed{rank}" for rank in range(2)]
    for file in files:
        file.write_bytes(bytes(32))
    job = user.start(*mpirun(2), "--bind-to", "none", program("endless.c"), *files, SPOOL=spool)
    while min(min(confirmed(file)[1:]) for file in files) < least_steps:
        assert job.poll() is None
        time.sleep(0.002)
    for file in files:
        with contextlib.suppress(ProcessLookupError):  # the launcher may have been quicker
            os.kill(confirmed(file)[0], signal.SIGKILL)
    result = user.finish(job, status=None)

    run = only(user.runs())
    assert result.returncode != 0
    assert said(result) == [f"results go to {run.name}"]
    for rank, file in enumerate(files):
        pid, *counts = confirmed(file)
        state = run / "spool" / f"{rank}.state"
        process, *threads = user.run(build / "bin/spool_summary", state).stdout.splitlines()
        run_id, *identity, objects = process.split()
        assert run_id in (run / "unitrace.run").read_text()
        assert list(map(int, identity)) == [rank, 2, pid, 2] and int(objects) > 3
        for thread, (line, count) in enumerate(zip(threads, counts, strict=True)):
            steps, in_order, tree_visits, messages = map(int, line.split())
            assert count <= steps == in_order <= tree_visits <= count + 1
            assert messages - (count if thread == 0 else 0) in (0, 1)
    assert "was killed" in only(said(user.run("unitrace", "report", status=1)))
