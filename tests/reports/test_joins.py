"""Joins, condition variables and MPI on a second thread, in archives with exact times."""

import pytest
from harness import only
from otf2.enums import GroupType, Paradigm
from otf2_files import Foreign


class Threads(Foreign):
    """Rank 0 has `count` further threads, which come after the main threads."""

    def __init__(self, user, count, ranks=1):
        super().__init__(user.directory / "other", ranks)
        self.add_threads(0, count)
        places = [writer._location for writer in self.ranks]
        self.define.group("all", GroupType.COMM_LOCATIONS, Paradigm.PTHREAD, members=places)
        group = self.define.group("ours", GroupType.COMM_GROUP, Paradigm.PTHREAD, members=[0])
        self.contingent = self.define.comm("ours", group)

    def start(self, thread, time):
        self.ranks[0].thread_create(time, self.contingent, thread)
        self.ranks[thread].thread_begin(time, self.contingent, thread)

    def join(self, thread, start, ends):
        """The thread ends at `ends`. Gives the time at which the join returns."""
        end = max(start, ends)
        self.ranks[thread].thread_end(ends, self.contingent, thread)
        # Events of one time are read in any order, and a join's record follows the thread's end.
        with self.inside(0, "pthread_join", start, end + 1):
            self.ranks[0].thread_wait(end + 1, self.contingent, thread)
        return end + 1

    def join_all(self, ends, time=0):
        for thread, end in ends.items():
            time = self.join(thread, time, end)

    def lock(self, thread, time, mutex=1):
        self.ranks[thread].thread_acquire_lock(time, Paradigm.PTHREAD, mutex, 1)

    def unlock(self, thread, time, mutex=1):
        self.ranks[thread].thread_release_lock(time, Paradigm.PTHREAD, mutex, 1)

    def wait(self, thread, call, start, end, mutex=1):
        self.lock(thread, start, mutex)
        with self.inside(thread, call, start, end):
            self.unlock(thread, start, mutex), self.lock(thread, end, mutex)
        self.unlock(thread, end, mutex)

    def wake(self, thread, call, time, mutex=1):
        self.lock(thread, time, mutex), self.visit(thread, call, time, time)
        self.unlock(thread, time, mutex)


def waits_of(report):
    return [(w["kind"], round(1000 * w["seconds"]), w["culprit_thread"]) for w in report["waits"]]


def workers(user, lengths):
    with Threads(user, len(lengths)) as job:
        for thread, length in enumerate(lengths, 1):
            job.start(thread, 0), job.visit(thread, "work", 0, length)
        job.join_all(dict(enumerate(lengths, 1)))
    return user.report("other")


@pytest.mark.parametrize("slow", [1, 4])
def test_one_slow_thread_is_an_imbalance(user, slow):
    report = workers(user, [2000 if thread == slow else 200 for thread in range(1, 5)])

    finding, wait = only(report["findings"]), only(report["waits"])
    assert (finding["kind"], finding["wait"]) == ("thread_imbalance", 0)
    assert finding["seconds"] == wait["seconds"] and "cores unused for 5.40s" in finding["text"]
    assert (wait["kind"], wait["among"], wait["culprit_thread"]) == ("join", "threads", slow)
    assert finding["text"].endswith(f"for thread {slow}, which spends that time in work.")
    assert report["critical_path"][0]["name"] == "work"


@pytest.mark.parametrize("lengths", [[2000], [2000, 1900, 1800, 1950]])
def test_joining_even_threads_is_no_finding(user, lengths):
    report = workers(user, lengths)

    assert waits_of(report) == [("join", 2000, 1)] and report["findings"] == []


def test_threads_that_run_in_turn_are_no_imbalance(user):
    with Threads(user, 2) as job:
        job.start(1, 0), job.join(1, 0, 200), job.start(2, 201), job.join(2, 201, 2000)

    report = user.report("other")
    assert waits_of(report) == [("join", 1999, 2)] and report["findings"] == []


def test_a_thread_that_ends_while_the_main_thread_works_is_no_imbalance(user):
    with Threads(user, 2) as job:
        job.start(1, 0), job.start(2, 0), job.visit(0, "work", 0, 1990)
        job.join_all({1: 100, 2: 2000}, 1990)

    assert user.report("other")["findings"] == []


def test_a_thread_that_waits_in_mpi_counts_for_its_rank(user):
    """Another thread ends at once, but the wait in MPI explains that difference."""
    with Threads(user, 2, ranks=2) as job:
        job.start(2, 0), job.start(3, 0), job.collective(2, 0, 2000)
        job.visit(1, "work", 0, 2000), job.collective(1, 2000, 2000)
        job.join_all({2: 2000, 3: 1})

    report = user.report("other")
    rank, finding = report["balance"][0], only(report["findings"])
    assert (rank["mpi_s"], rank["waiting_s"], rank["thread_waiting_s"]) == (2, 2, 0)
    assert report["efficiency"]["parallel"] == pytest.approx(0.5, abs=0.001)
    assert (finding["kind"], report["waits"][finding["wait"]]["kind"]) == ("imbalance", "barrier")
    assert [wait["culprit_rank"] for wait in report["waits"]] == [1, 1]


@pytest.mark.parametrize("main_works", [True, False], ids=["main works", "a third works"])
def test_a_progress_thread_does_not_count_for_its_rank(user, main_works):
    with Threads(user, 2, ranks=2) as job:
        job.start(2, 0), job.start(3, 0), job.receive(2, 1, 0, 2000)
        job.visit(0 if main_works else 3, "work", 0, 2000)
        job.visit(1, "work", 0, 2000), job.send(1, 0, 2000, 2000)
        job.join_all({3: 2000, 2: 2000}, 2000 * main_works)

    assert [rank["mpi_s"] for rank in user.report("other")["balance"]] == [0, 0]


def test_a_chain_of_waiting_goes_through_a_join(user):
    with Threads(user, 1, ranks=2) as job:
        job.start(2, 0), job.visit(2, "work", 0, 400), job.join(2, 0, 400)
        job.send(0, 1, 401, 401), job.receive(1, 0, 0, 401)

    wait = only(user.report("other", "--rank=1")["waits"])
    assert (wait["culprit_rank"], wait["culprit_thread"], wait["cause"]["name"]) == (0, 1, "work")


@pytest.mark.parametrize("call", ["pthread_cond_wait", "pthread_cond_timedwait"])
def test_consumers_wait_for_their_producer(user, call):
    with Threads(user, 3) as job:
        job.visit(0, "produce", 0, 2000), job.wake(0, "pthread_cond_broadcast", 2000)
        for thread in (1, 2, 3):
            job.wait(thread, call, 0, 2000 + thread)

    report = user.report("other")
    finding = only(report["findings"])
    assert waits_of(report) == [("condition", 6000, 0)] and finding["kind"] == "condition"
    assert finding["text"].endswith("for thread 0, which spends that time in produce.")


def test_a_signal_wakes_one_thread_and_the_other_times_out(user):
    with Threads(user, 2) as job:
        job.visit(0, "produce", 0, 300), job.wake(0, "pthread_cond_signal", 300)
        job.wait(1, "pthread_cond_timedwait", 0, 301), job.wait(2, "pthread_cond_timedwait", 0, 900)

    assert waits_of(user.report("other")) == [("condition", 300, 0)]


def test_a_signal_under_another_mutex_is_not_the_one(user):
    with Threads(user, 3) as job:
        job.visit(0, "produce", 0, 300), job.wake(0, "pthread_cond_signal", 300)
        job.wait(1, "pthread_cond_wait", 0, 310), job.wake(2, "pthread_cond_signal", 305, mutex=2)
        job.wait(3, "pthread_cond_timedwait", 0, 900, mutex=3)

    assert waits_of(user.report("other")) == [("condition", 300, 0)]


def test_a_wait_that_never_ends_is_no_wait_state(user):
    with Threads(user, 1) as job:
        job.visit(0, "work", 0, 300), job.wake(0, "pthread_cond_signal", 300)
        job.lock(1, 0), job.visit(1, "pthread_cond_wait", 0, 400, lambda _: job.unlock(1, 0))

    assert user.report("other")["waits"] == []
