"""Causes of waiting, and sampled frames, in archives with exact times."""

from contextlib import contextmanager

import pytest
from harness import only
from otf2_files import Foreign


@contextmanager
def late_rank(user, sends_at):
    """Rank 0 waits for rank 1 from the start."""
    with Foreign(user.directory / "other", 2) as job:
        yield job
        job.send(1, 0, sends_at, sends_at), job.receive(0, 1, 0, sends_at)


def cause_of(user):
    return only(user.report("other")["waits"])["cause"]["name"]


@pytest.mark.parametrize("is_enclosed", [False, True])
def test_a_few_samples_decide_the_cause(user, is_enclosed):
    def steps():
        for start in range(0, 1000, 100):
            job.visit(1, "MPI_Wtime", start, start)
            job.visit(1, "sampled_hot", start + 40, start + 55)

    with late_rank(user, 1000) as job:
        job.visit(1, "sampled_main", 0, 1000, lambda _: steps()) if is_enclosed else steps()

    assert cause_of(user) == "sampled_hot"


def test_samples_do_not_outweigh_a_timed_region(user):
    with late_rank(user, 1000) as job:
        job.visit(1, "sampled_hot", 0, 150), job.visit(1, "read_input", 150, 1000)

    assert cause_of(user) == "read_input"


@pytest.mark.parametrize("kind", ["", "sampled_"])
def test_the_cause_is_the_deepest_path_with_a_majority(user, kind):
    with late_rank(user, 1000) as job, job.inside(1, f"{kind}step", 0, 1000):
        job.visit(1, f"{kind}output", 0, 400)
        with job.inside(1, f"{kind}solve", 400, 1000):
            job.visit(1, f"{kind}smooth", 400, 700), job.visit(1, f"{kind}restrict", 700, 1000)

    assert cause_of(user) == f"{kind}solve"


def test_without_a_majority_the_cause_is_the_longest_path(user):
    with late_rank(user, 1000) as job:
        job.visit(1, "read", 0, 300), job.visit(1, "solve", 300, 700)
        job.visit(1, "write", 700, 1000)

    assert cause_of(user) == "solve"


def test_sampled_frames_do_not_interrupt_a_spinning_loop(user):
    with Foreign(user.directory / "other", 2, ticks_per_second=1_000_000) as job:
        job.visit(0, "MPI_Iprobe", 0, 200)
        with job.inside(0, "sampled_loop", 200, 5300):
            job.visit(0, "MPI_Iprobe", 5200, 5300)
        job.receive(0, 1, 5300, 5300), job.send(1, 0, 5300, 5300)

    assert only(user.report("other")["waits"])["seconds"] == 0.0053


def test_sampled_frames_do_not_interrupt_a_barrier(user):
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 1)
        job.visit(0, "!$omp barrier", 0, 401, lambda _: job.visit(0, "sampled_spin", 100, 300))
        job.visit(1, "work", 0, 400), job.visit(1, "!$omp barrier", 400, 401)

    wait = only(user.report("other")["waits"])
    assert (wait["seconds"], wait["cause"]["name"]) == (0.4, "work")


def test_a_wait_stays_below_its_sampled_frames(user):
    with Foreign(user.directory / "other", 2) as job:
        for name, start, end in ("sampled_one", 0, 100), ("sampled_other", 100, 400):
            with job.inside(0, name, start, end):
                job.receive(0, 1, start, end)
            job.send(1, 0, end, end)

    report = user.report("other")
    callers = [report["paths"][report["paths"][w["path"]]["parent"]] for w in report["waits"]]
    assert [caller["name"] for caller in callers] == ["sampled_other", "sampled_one"]
    assert [wait["seconds"] for wait in report["waits"]] == [0.3, 0.1]
