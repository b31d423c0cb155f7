"""Causes of waiting, and sampled frames, in archives with exact times."""

from contextlib import contextmanager

import pytest
from harness import only
from otf2.enums import Paradigm
from otf2_files import Foreign
from plans import Plan, ring_with_extra, seconds_by_cause
from pytest import approx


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


def test_a_rank_that_starts_earlier_is_not_blamed_for_mpi_init(user):
    with Foreign(user.directory / "other", 2) as job:
        job.visit(0, "MPI_Init", 400, 500), job.receive(0, 1, 500, 800)
        job.visit(1, "MPI_Init", 0, 500), job.visit(1, "solve", 500, 800), job.send(1, 0, 800, 800)

    assert seconds_by_cause(user.report("other")) == approx({("solve", 1): 0.3})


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


@pytest.mark.parametrize("ranks", [4, 12])
@pytest.mark.parametrize("is_first", [False, True])
def test_all_waiting_in_a_ring_is_due_to_the_extra_work(simulate, ranks, is_first):
    report = simulate(ring_with_extra(ranks, 10, is_first))

    cause = only(report["causes"])
    assert (cause["name"], cause["kind"], cause["culprit_rank"]) == ("extra", "code", 2)
    assert cause["seconds"] == approx(sum(wait["seconds"] for wait in report["waits"]))


def test_each_of_two_causes_has_its_own_waiting(simulate):
    plan = Plan(4).work("mesh", {1: 60}).meet().work("output", {3: 30}).meet().times(10)

    assert seconds_by_cause(simulate(plan)) == approx({("mesh", 1): 1.8, ("output", 3): 0.9})


def test_waiting_is_passed_back_through_another_communicator(simulate):
    plan = Plan(3, comms=[[0, 1], [1, 2]]).work("mesh", {2: 100}).meet(2).meet(1).times(5)

    assert seconds_by_cause(simulate(plan)) == approx({("mesh", 2): 1})


def test_a_rank_in_a_chain_is_charged_only_with_its_own_excess(simulate):
    plan = Plan(3).work("read", {2: 300}).send(2, 1).work("convert", {1: 100}).send(1, 0)

    assert seconds_by_cause(simulate(plan)) == approx({("read", 2): 0.6, ("convert", 1): 0.1})


def test_the_causes_of_one_rank_s_waiting(simulate):
    plan = Plan(4).work("mesh", {1: 60}).meet().work("output", {3: 30}).meet().times(10)

    assert seconds_by_cause(simulate(plan, "--rank=3")) == approx({("mesh", 1): 0.6})


@pytest.mark.parametrize("handover", [0, 1])
def test_a_lock_is_charged_to_the_code_that_holds_it_while_others_wait(user, handover):
    """Four threads ask at once. The first holds the lock for 400 ms, and the others for 50 ms."""
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 3)
        for thread, (start, end) in enumerate([(0, 400), (400, 450), (450, 500), (500, 550)]):
            start += handover * (thread > 0)
            writer, lock = job.ranks[thread], (Paradigm.PTHREAD, 1, thread + 1)
            with job.inside(thread, "pthread_mutex_lock", 0, start):
                writer.thread_acquire_lock(start, *lock)
            job.visit(thread, "append" if thread else "rebuild", start, end)
            writer.thread_release_lock(end, *lock)

    report = user.report("other")
    causes = [(cause["name"], round(cause["seconds"], 2)) for cause in report["causes"][:2]]
    assert causes == [("rebuild", 1.2), ("append", 0.15)]
    assert "for thread 0, which holds the lock in rebuild." in report["findings"][0]["text"]


def test_a_lock_that_is_taken_round_after_round(user):
    """Thread 0 holds it for 40 ms at a time, and three others for 5 ms. All ask again at once."""
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 3)
        asked, now = [0] * 4, 0
        for order in range(40):
            thread = order % 4
            writer, lock = job.ranks[thread], (Paradigm.PTHREAD, 1, order + 1)
            with job.inside(thread, "pthread_mutex_lock", asked[thread], now):
                writer.thread_acquire_lock(now, *lock)
            asked[thread] = now + (5 if thread else 40)
            job.visit(thread, "append" if thread else "rebuild", now, asked[thread])
            now = asked[thread]
            writer.thread_release_lock(now, *lock)

    report = user.report("other")
    assert "for thread 0, which holds the lock in rebuild." in report["findings"][0]["text"]
    assert seconds_by_cause(report) == approx({("rebuild", 0): 1.2, ("append", 0): 0.42})


def test_the_gain_of_a_lock_includes_the_time_to_wake_up(user):
    """The lock is free after 100 ms, but the thread that waits for it runs only 30 ms later."""
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 1)
        for order, (thread, start) in enumerate([(1, 0), (0, 130)], 1):
            writer, lock = job.ranks[thread], (Paradigm.PTHREAD, 1, order)
            with job.inside(thread, "pthread_mutex_lock", 0, start):
                writer.thread_acquire_lock(start, *lock)
            job.visit(thread, "update", start, start + 100)
            writer.thread_release_lock(start + 100, *lock)

    finding = user.report("other")["findings"][0]
    assert (finding["kind"], finding["gain_s"]) == ("lock_contention", approx(0.13))


def test_the_critical_path_is_as_long_as_the_run(simulate):
    report = simulate(ring_with_extra(4, 10))

    found = {part["name"]: part["seconds"] for part in report["critical_path"]}
    assert found == approx({"compute": 1.2, "extra": 0.6}) and report["wall_s"] == approx(1.8)


@pytest.mark.parametrize("sends_first", [False, True])
def test_work_between_polls_is_on_the_critical_path(user, sends_first):
    """Rank 0 tests for a message, which may be the answer to one that it sends after its work."""
    with Foreign(user.directory / "other", 2) as job:
        job.visit(0, "MPI_Irecv", 0, 0, lambda w: w.mpi_irecv_request(0, 7))
        for start in range(0, 1000, 100):
            job.visit(0, "solve", start, start + 99)
            job.visit(0, "MPI_Test", start + 99, start + 100)
        if sends_first:
            job.send(0, 1, 1000, 1000), job.receive(1, 0, 0, 1000)
        else:
            job.visit(1, "prepare", 0, 1000)
        job.send(1, 0, 1000, 1000)
        job.visit(0, "MPI_Wait", 1000, 1001, lambda w: w.mpi_irecv(1001, 1, job.world, 0, 8, 7))

    report = user.report("other")
    assert sum(part["seconds"] for part in report["critical_path"]) == approx(1.001)
    assert not sends_first or report["critical_path"][0]["seconds"] == approx(0.99)
