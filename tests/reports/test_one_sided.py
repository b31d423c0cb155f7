"""Waiting in one-sided synchronisation, in archives with exact times."""

import pytest
from harness import only
from otf2.enums import GroupType, LockType, Paradigm, RmaSyncLevel
from otf2_files import Foreign
from plans import seconds_by_cause
from pytest import approx


class Window(Foreign):
    def __init__(self, user, ranks):
        super().__init__(user.directory / "other", ranks)
        self.window = self.define.rma_win("window", self.world)

    def sync(self, rank, call, partners, start, end):
        group = self.define.group(
            f"{partners}", GroupType.COMM_GROUP, Paradigm.MPI, members=partners
        )
        level = RmaSyncLevel.NONE if call == "post" else RmaSyncLevel.PROCESS
        with self.inside(rank, f"MPI_Win_{call}", start, end):
            self.ranks[rank].rma_group_sync(end, level, self.window, group)

    def lock(self, rank, start, end, kind=LockType.EXCLUSIVE, target=0):
        with self.inside(rank, "MPI_Win_lock", start, end):
            self.ranks[rank].rma_request_lock(start, self.window, target, 0, kind)

    def unlock(self, rank, start, end, target=0):
        with self.inside(rank, "MPI_Win_unlock", start, end):
            self.ranks[rank].rma_release_lock(end, self.window, target, 0)


def waits_of(report):
    return [
        (w["kind"], report["paths"][w["path"]]["name"], w["seconds"], w["culprit_rank"])
        for w in report["waits"]
    ]


@pytest.mark.parametrize("call", ["start", "complete"])
def test_a_late_post_holds_up_either_call_of_the_origin(user, call):
    started = 400 if call == "start" else 0
    with Window(user, 2) as job:
        job.visit(0, "prepare", 0, 400)
        job.sync(0, "post", [1], 400, 400), job.sync(0, "wait", [1], 400, 400)
        job.sync(1, "start", [0], 0, started), job.sync(1, "complete", [0], started, 400)

    report = user.report("other")
    assert waits_of(report) == [("late_post", f"MPI_Win_{call}", 0.4, 0)]
    finding = only(report["findings"])
    assert (finding["cause"]["name"], finding["gain_s"]) == ("prepare", 0.4)


def test_a_target_waits_for_the_last_origin_to_complete(user):
    with Window(user, 3) as job:
        job.sync(0, "post", [1, 2], 0, 0), job.sync(0, "wait", [1, 2], 0, 400)
        for rank, end in (1, 100), (2, 400):
            job.sync(rank, "start", [0], 0, 0), job.visit(rank, "pack", 0, end)
            job.sync(rank, "complete", [0], end, end)

    report = user.report("other")
    assert waits_of(report) == [("late_complete", "MPI_Win_wait", 0.4, 2)]
    assert seconds_by_cause(report) == {("pack", 2): 0.4}


@pytest.mark.parametrize("call", ["lock", "unlock"])
def test_a_holder_holds_up_either_call_of_the_next(user, call):
    locked = 400 if call == "lock" else 100
    with Window(user, 2) as job:
        job.lock(0, 0, 0), job.visit(0, "update", 0, 400), job.unlock(0, 400, 400)
        job.visit(1, "solve", 0, 100), job.lock(1, 100, locked), job.unlock(1, locked, 401)
        job.visit(0, "solve", 400, 401)

    report = user.report("other")
    assert waits_of(report) == [("lock_contention", f"MPI_Win_{call}", 0.3, 0)]
    assert "for rank 0, which holds the lock in update" in only(report["findings"])["text"]


def test_ranks_that_end_apart_because_they_have_queued_are_no_imbalance(user):
    with Window(user, 4) as job:
        for turn in range(16):
            rank, start = turn % 4, 40 * turn
            job.lock(rank, max(start - 120, 0), start), job.visit(rank, "update", start, start + 40)
            job.unlock(rank, start + 40, start + 40)
        for rank in range(4):
            job.collective(rank, 520 + 40 * rank, 640)

    finding = only(user.report("other")["findings"])
    assert "for ranks 0-3, of which each holds the lock in update" in finding["text"]


@pytest.mark.parametrize(
    "held, asked, target, seconds",
    [
        (LockType.SHARED, LockType.SHARED, 0, 0),
        (LockType.SHARED, LockType.EXCLUSIVE, 0, 0.3),
        (LockType.EXCLUSIVE, LockType.SHARED, 0, 0.3),
        (LockType.EXCLUSIVE, LockType.EXCLUSIVE, 1, 0),
    ],
    ids=["readers", "a writer after a reader", "a reader after a writer", "another target"],
)
def test_only_locks_that_conflict_wait(user, held, asked, target, seconds):
    with Window(user, 2) as job:
        job.lock(0, 0, 0, held), job.visit(0, "update", 0, 400), job.unlock(0, 400, 400)
        job.lock(1, 100, 401, asked, target), job.unlock(1, 401, 401, target)

    assert sum(wait["seconds"] for wait in user.report("other")["waits"]) == approx(seconds)
