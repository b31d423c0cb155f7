"""Waiting among threads: it is never MPI's, and each barrier has its own."""

import pytest
from harness import mpirun, only
from otf2.enums import Paradigm, ParameterType
from otf2_files import Foreign

LOCK = "pthread_mutex_lock"


def in_ms(report):
    """Each rank's time in MPI, its waiting there, and its waiting for threads."""
    keys = ("mpi_s", "waiting_s", "thread_waiting_s")
    return [tuple(round(1000 * rank[key], 3) for key in keys) for rank in report["balance"]]


def hold(job, thread, start, end):
    job.visit(
        thread, LOCK, start, start, lambda w: w.thread_acquire_lock(start, Paradigm.PTHREAD, 1, 1)
    )
    job.ranks[thread].thread_release_lock(end, Paradigm.PTHREAD, 1, 1)


def wait_for_lock(job, thread, start, end):
    job.visit(
        thread, LOCK, start, end, lambda w: w.thread_acquire_lock(end, Paradigm.PTHREAD, 1, 2)
    )


def test_a_job_that_waits_only_at_openmp_s_barrier(user, program):
    user.run(*mpirun(2), program("thread_waits.c", "-fopenmp"), "team")

    report = user.report()
    assert [rank["waiting_s"] for rank in report["balance"]] == [0, 0]
    assert all(rank["mpi_s"] > 0 and rank["thread_waiting_s"] > 0 for rank in report["balance"])
    assert only(report["waits"])["among"] == "threads"


@pytest.mark.parametrize("call", ["!$omp barrier", "pthread_barrier_wait", LOCK])
def test_a_wait_for_a_thread_does_not_hide_slow_communication(user, call):
    with Foreign(user.directory / "other", 2) as job:
        job.add_threads(0, 1)
        if call == LOCK:
            hold(job, 2, 0, 399), wait_for_lock(job, 0, 0, 400)
        else:
            job.visit(2, "work", 0, 399), job.visit(2, call, 399, 400), job.visit(0, call, 0, 400)
        job.visit(1, "work", 0, 400), job.send(1, 0, 400, 700), job.receive(0, 1, 400, 700)

    report = user.report("other")
    assert [rank["waiting_s"] for rank in report["balance"]] == [0, 0]
    assert in_ms(report) == [(300, 0, 399), (300, 0, 0)]
    assert [f["seconds"] for f in report["findings"] if f["kind"] == "transfer"] == [0.3, 0.3]


def test_threads_are_not_said_to_wait_for_a_thread_of_another_rank(user):
    with Foreign(user.directory / "other", 2) as job:
        for rank in range(2):
            job.add_threads(rank, 1)
            job.visit(rank, "!$omp barrier", 0, 400)
            job.visit(2 + rank, "work", 0, 399), job.visit(2 + rank, "!$omp barrier", 399, 400)

    text = only(user.report("other")["findings"])["text"]
    assert "threads of ranks 0-1 wait" in text and "for thread 1 of the same rank, which" in text


def test_a_lock_inside_a_call_of_mpi(user):
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 1)
        hold(job, 1, 0, 400)
        with job.inside(0, "MPI_Comm_free", 0, 410):
            wait_for_lock(job, 0, 5, 401)

    report = user.report("other")
    assert report["balance"][0]["mpi_s"] == 0.015 and in_ms(report) == [(15, 0, 395)]


def test_a_lock_between_two_polls(user):
    with Foreign(user.directory / "other", 2, ticks_per_second=1_000_000) as job:
        job.add_threads(0, 1)
        hold(job, 2, 0, 90), job.send(1, 0, 120, 120)
        job.visit(0, "MPI_Iprobe", 0, 10), wait_for_lock(job, 0, 10, 91)
        job.visit(0, "MPI_Iprobe", 100, 120), job.receive(0, 1, 120, 130)

    report = user.report("other")
    assert report["balance"][0]["waiting_s"] == 40e-6 and in_ms(report)[0] == (0.05, 0.04, 0.08)


def test_an_imbalance_has_its_wait_in_mpi_though_threads_wait_longer(user):
    with Foreign(user.directory / "other", 2) as job:
        job.add_threads(1, 1)
        job.collective(0, 0, 400), job.visit(1, "work", 0, 300)
        job.visit(1, "work", 300, 400), job.collective(1, 400, 400)
        job.visit(0, "output", 400, 451), job.visit(1, "output", 400, 450)
        job.visit(1, "pthread_barrier_wait", 450, 451), job.visit(2, "pthread_barrier_wait", 0, 451)

    report = user.report("other")
    finding = only(finding for finding in report["findings"] if finding["kind"] == "imbalance")
    assert finding["wait"] == 1 and len(report["findings"]) == 2
    assert [wait["among"] for wait in report["waits"]] == ["threads", "ranks"]


@pytest.mark.parametrize("call", ["pthread_cond_wait", "pthread_cond_clockwait"])
def test_waiting_for_a_condition_is_no_contention_for_its_lock(user, call):
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 1)
        job.visit(0, "work", 0, 398), hold(job, 0, 398, 399)
        job.visit(1, call, 0, 400, lambda w: w.thread_acquire_lock(400, Paradigm.PTHREAD, 1, 2))

    assert "lock_contention" not in [wait["kind"] for wait in user.report("other")["waits"]]


def test_two_pthread_barriers_whose_arrivals_mix(user):
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 3)
        name = job.define.parameter("UNITRACE_BARRIER", ParameterType.UINT64)
        stays = [(8, 0, 110), (8, 100, 110), (16, 105, 501), (16, 500, 501)]
        for thread, (address, start, end) in enumerate(stays):
            job.visit(
                thread,
                "pthread_barrier_wait",
                start,
                end,
                lambda writer: writer.parameter_unsigned_int(start, name, address),
            )

    waits = [user.report("other", f"--thread={thread}")["waits"] for thread in range(4)]
    found = [[(wait["seconds"], wait["culprit_thread"]) for wait in own] for own in waits]
    assert found == [[(0.1, 1)], [], [(0.395, 3)], []]


def test_two_busy_pthread_barriers_in_a_real_program(user, program):
    user.run(*mpirun(1), program("thread_waits.c", "-fopenmp"), "pairs")

    arrivals = {thread: [] for thread in (1, 2, 3, 4)}
    for event in user.archive().all("Enter"):
        if event.region == "pthread_barrier_wait":
            arrivals[event.thread].append(event.time)
    for thread, partner in (1, 2), (2, 1), (3, 4), (4, 3):
        rounds = zip(arrivals[thread], arrivals[partner], strict=True)
        expected = sum(max(other - own, 0) for own, other in rounds)
        waits = user.report(f"--thread={thread}")["waits"]
        assert round(1e9 * sum(wait["seconds"] for wait in waits)) == expected


def test_a_task_of_another_team_does_not_end_a_wait(user):
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 2)
        pair, alone = job.team(0, 1), job.team(2)
        with job.member(0, pair, "!$omp parallel 1", 0, 400, fork=0):
            job.visit(0, "!$omp create task", 100, 100), job.visit(0, "!$omp barrier", 400, 400)
        with job.member(1, pair, "!$omp parallel 1", 0, 400):
            with job.inside(1, "!$omp barrier", 0, 400):
                job.visit(1, "!$omp task", 150, 400)
        with job.member(2, alone, "!$omp parallel 2", 0, 400, fork=0):
            job.visit(2, "!$omp create task", 140, 140)

    wait = only(user.report("other", "--thread=1")["waits"])
    assert (wait["seconds"], wait["culprit_thread"]) == (0.1, 0)
