"""What pthread calls leave in the archive and the profile."""

import platform
from collections import Counter

import pytest
from harness import only, tree, visits, warnings

pytestmark = pytest.mark.threads

LOCKS_COMPLETE = "OTF2::THREAD_LOCK_EVENT_COMPLETE"


@pytest.fixture
def play(user, program):
    def played(scenario, **settings):
        assert warnings(user.run(program("threads.c"), scenario, **settings)) == []
        return user.report(), user.archive()

    return played


def test_every_kind_of_lock(play):
    report, archive = play("locks")

    counted, each = visits(report), 3 * 50
    names = "mutex_lock mutex_unlock cond_broadcast rwlock_rdlock rwlock_wrlock spin_lock"
    for name in [*names.split(), "spin_unlock", "barrier_wait"]:
        assert counted[f"pthread_{name}"] == archive.visits_of(f"pthread_{name}") == each
    acquires = archive.all("ThreadAcquireLock")
    by_lock = Counter(event.fields[1] for event in acquires)
    assert sorted(by_lock.values()) == sorted([each + counted["pthread_cond_wait"], 2 * each, each])
    assert archive.properties[LOCKS_COMPLETE]

    # Holders of the mutex follow one another in the order that the records give.
    mutex = next(event.fields[1] for event in acquires if event.region == "pthread_mutex_lock")
    records = archive.all("ThreadAcquireLock", "ThreadReleaseLock")
    times = [t for _, t in sorted((e.fields[2], e.time) for e in records if e.fields[1] == mutex)]
    assert times == sorted(times)


def test_only_locks_that_succeed_are_recorded(play):
    _, archive = play("failing_locks")

    acquires = [event for event in archive.all("ThreadAcquireLock") if event.thread == 0]
    assert [(event.region[8:], *event.fields[1:]) for event in acquires] == [
        ("mutex_lock", 1, 1),
        ("mutex_trylock", 1, 1),
        ("mutex_timedlock", 2, 1),
        ("cond_timedwait", 2, 2),
        ("mutex_lock", 3, 2),
    ]


def test_exit_cancel_detach_and_a_failed_create(play):
    report, archive = play("endings")

    paths = tree(report)
    assert paths["pthread_create"] == 4 and paths["exits/pthread_exit"] == 1
    assert paths["waits/cleanup/pthread_mutex_unlock"] == 1
    assert len(archive.all("ThreadCreate")) == len(archive.all("ThreadEnd")) == 3
    assert len(archive.all("ThreadWait")) == 2


def test_a_thread_whose_creation_was_not_seen(play):
    _, archive = play("unseen")

    assert archive.locations[0, 1] == "Orphan thread 1" and archive.visits[0, 1, "unseen"] == 1
    assert only(archive.all("ThreadBegin")).fields[1] == 2**64 - 1


def test_short_threads_share_time_lines(play):
    report, archive = play("one_after_another")

    assert visits(report)["task"] == len(archive.all("ThreadWait")) == 2000
    assert len(archive.locations) == 256
    assert archive.properties["OTF2::PTHREAD_LOCATION_REUSED"]


def test_more_live_threads_than_descriptors(user, program):
    user.run("sh", "-c", 'ulimit -n 32 && exec "$0" all_at_once', program("threads.c"))

    archive = user.archive()
    assert len(archive.locations) == 1101 and archive.visits_of("task") == 1100


def test_threads_that_still_record_at_exit(user, program):
    user.run(program("threads.c"), "busy_at_exit")

    report, archive = user.report(), user.archive()
    assert len(archive.all("ThreadEnd")) == 3
    assert visits(report)["task"] == archive.visits_of("task")


def test_the_main_thread_may_end_first(play):
    _, archive = play("main_ends_first")

    assert archive.visits[0, 1, "task"] == 1


def test_uncontended_locks_are_counted_and_a_contended_one_is_traced(play):
    report, archive = play("frequent_locks")

    assert (
        visits(report)["pthread_mutex_lock"] == visits(report)["pthread_mutex_unlock"] == 1_000_002
    )
    assert archive.visits[0, 0, "pthread_mutex_lock"] == 10_000 + 1
    assert not archive.properties[LOCKS_COMPLETE]
    assert "pthread_mutex_lock" in only(report["warnings"])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has the old versions")
def test_old_condition_variables_pass_by(play):
    report, _ = play("old_conditions")

    assert visits(report) == {"threads": 1, "pthread_cond_broadcast": 1}
