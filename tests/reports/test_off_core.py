"""Time asleep or without a core, and the gaps between polls, in archives with exact times."""

import json

import pytest
from harness import mpirun, only
from otf2_files import Foreign
from pytest import approx

US = 1_000_000  # ticks per second


def made_up(user, ticks_per_second=1000):
    return Foreign(user.directory / "other", 2, ticks_per_second)


def times_of(report, rank=0):
    """In ms: useful, in MPI, waiting there, and without a core."""
    keys = ("useful_s", "mpi_s", "waiting_s", "no_core_s")
    return tuple(round(1000 * report["balance"][rank][key], 3) for key in keys)


def test_a_rank_on_a_busy_core_does_not_have_the_most_work(user):
    with made_up(user) as job:
        job.visit(0, "work", 0, 400), job.collective(0, 400, 700)
        job.visit(1, "work", 0, 700, lambda _: job.off_core(1, 500, no_core=300))
        job.collective(1, 700, 700)

    report = user.report("other")
    assert [times_of(report, rank) for rank in (0, 1)] == [(400, 300, 300, 0), (400, 0, 0, 300)]
    assert report["efficiency"]["load_balance"] == report["efficiency"]["transfer"] == 1
    assert "imbalance" not in [finding["kind"] for finding in report["findings"]]


@pytest.mark.parametrize(
    "records, lost",
    [
        ([(300, 200)], 0),
        ([(450, 100)], 50),
        ([(490, 80)], 80),
        ([(time, 1) for time in range(2, 500, 2)], 49),
    ],
    ids=["before", "across", "after", "many"],
)
def test_a_core_that_is_lost_while_waiting_costs_nothing(user, records, lost):
    with made_up(user) as job:
        with job.inside(0, "MPI_Recv", 0, 500):
            for time, length in records:
                job.off_core(0, time, no_core=length)
            job.ranks[0].mpi_recv(500, 1, job.world, 0, 8)
        job.visit(1, "work", 0, 400), job.send(1, 0, 400, 400)

    assert times_of(user.report("other")) == approx((0, 500 - lost, 400, lost), abs=0.5)


def test_a_record_may_be_longer_than_its_call(user):
    with made_up(user) as job:
        job.visit(0, "work", 0, 100)
        with job.inside(0, "MPI_Recv", 100, 110):
            job.off_core(0, 102, no_core=30), job.ranks[0].mpi_recv(110, 1, job.world, 0, 8)
        job.visit(0, "MPI_Comm_free", 110, 200, lambda _: job.off_core(0, 190, no_core=20))
        job.send(1, 0, 105, 105)

    assert times_of(user.report("other")) == (100, 80, 5, 20)


def test_a_core_that_is_lost_at_a_barrier_of_threads_costs_nothing(user):
    with made_up(user) as job:
        job.add_threads(0, 1)
        job.visit(2, "work", 0, 400), job.visit(2, "pthread_barrier_wait", 400, 400)
        job.visit(0, "pthread_barrier_wait", 0, 450, lambda _: job.off_core(0, 450, no_core=150))
        job.collective(0, 450, 450), job.collective(1, 450, 450)

    report = user.report("other")
    assert times_of(report) == (400, 0, 0, 50) and report["balance"][0]["thread_waiting_s"] == 0.4


def test_the_records_are_no_counters(user):
    with made_up(user) as job:
        job.visit(0, "work", 0, 400, lambda _: job.off_core(0, 300, no_core=10, asleep=20))

    user.run("unitrace", "report", "other", "-o", "page.html")
    user.run("unitrace", "export", "perfetto", "other", "-o", "trace")
    outputs = [(user.directory / name).read_bytes() for name in ("page.html", "trace")]
    for output in (*outputs, json.dumps(user.report("other")).encode()):
        assert b"work" in output
        assert b"Time asleep" not in output and b"Time without a core" not in output


def poll_until(job, starts, sent, between=lambda start: None):
    """Each poll takes a tick. A receive follows the last one at once."""
    for start in starts:
        if start != starts[0]:
            between(start)
        job.visit(0, "MPI_Iprobe", start, start + 1)
    job.receive(0, 1, starts[-1] + 1, starts[-1] + 1), job.send(1, 0, sent, sent)


@pytest.mark.parametrize("period, waiting", [(3, 0.3), (4, 0.1), (50, 0.1)])
def test_work_between_polls_is_no_waiting(user, period, waiting):
    with made_up(user, US) as job:
        poll_until(job, range(0, 100 * period + 1, period), 100 * period)

    assert times_of(user.report("other"))[1:3] == (round(waiting + 0.001, 3), waiting)


def test_a_spinning_loop_may_be_interrupted_but_not_work(user):
    """300 us of spinning allow three gaps of 49 us."""
    with made_up(user, US) as job:
        job.off_core(0, 0, asleep=1)
        poll_until(job, [*range(300), *range(349, 1300, 50)], 1300)

    assert times_of(user.report("other"))[2] == approx((300 + 20 + 3 * 49) / 1000)


@pytest.mark.parametrize("has_no_core", [True, False])
def test_a_spinning_loop_waits_on_without_its_core(user, has_no_core):
    def between(start):
        if start == 5200 and has_no_core:
            job.off_core(0, start, no_core=5000)

    with made_up(user, US) as job:
        job.off_core(0, 0, asleep=1)
        poll_until(job, [*range(200), *range(5200, 5300)], 5300, between)

    assert times_of(user.report("other")) == ((0, 5.3, 5.3, 0) if has_no_core else (5, 0.3, 0.3, 0))


@pytest.mark.parametrize("gap, waiting", [(4, 10 + 4 + 10), (6, 10 + 10)])
def test_a_long_spin_excuses_a_gap_that_no_record_explains(user, gap, waiting):
    with made_up(user) as job:
        job.off_core(0, 0, asleep=1)
        job.visit(0, "MPI_Test", 0, 10), job.visit(0, "MPI_Test", 10 + gap, 20 + gap)
        job.receive(0, 1, 20 + gap, 20 + gap), job.send(1, 0, 20 + gap, 20 + gap)

    assert times_of(user.report("other"))[2] == waiting


def test_work_between_polls_does_not_wait_without_its_core(user):
    with made_up(user, US) as job:
        poll_until(job, range(0, 10_001, 1000), 10_001, lambda t: job.off_core(0, t, no_core=950))

    assert times_of(user.report("other")) == (0.49, 0.011, 0.011, 9.5)


@pytest.mark.parametrize("sleeps_per_record", [1, 2])
def test_sleep_between_polls_is_waiting(user, sleeps_per_record):
    def between(start):
        if start % (260 * sleeps_per_record) == 0:
            job.off_core(0, start - 4, asleep=250 * sleeps_per_record)

    with made_up(user, US) as job:
        poll_until(job, range(0, 26_001, 260), 25_900, between)

    report = user.report("other")
    assert times_of(report) == (0.101, 25.9, 25.9, 0)
    assert only(report["waits"])["culprit_rank"] == 1


@pytest.mark.parametrize("sent, kinds", [(100, ["oversleeping"]), (990, [])])
def test_polls_that_sleep_on_after_their_message_has_come(user, sent, kinds):
    with made_up(user) as job:
        job.visit(1, "work", 0, sent)
        poll_until(job, [0, 1000], sent, lambda start: job.off_core(0, start, asleep=999))
        job.send(0, 1, 1001, 1001), job.receive(1, 0, sent, 1001)

    findings = [one for one in user.report("other")["findings"] if "pattern" not in one]
    assert [one["kind"] for one in findings] == kinds
    for finding in findings:
        assert (finding["seconds"], finding["gain_s"]) == approx((0.9, 0.9), abs=0.002)


def test_sleep_within_a_series_of_throttled_polls_is_waiting(user):
    with made_up(user) as job:
        job.visit(0, "MPI_Test", 0, 400, lambda _: job.off_core(0, 399, asleep=390))
        job.receive(0, 1, 400, 400), job.send(1, 0, 400, 400)

    assert times_of(user.report("other")) == (0, 400, 400, 0)


def test_sleep_that_no_late_message_ends_is_not_mpi_s(user):
    with made_up(user) as job:
        job.send(1, 0, 0, 0)
        job.visit(0, "MPI_Test", 0, 400, lambda _: job.off_core(0, 399, asleep=390))
        poll_until(job, [400, 500], 0, lambda start: job.off_core(0, start, asleep=99))

    assert times_of(user.report("other")) == (489, 12, 0, 0)


def test_sleep_within_a_blocking_probe_is_mpi_s(user):
    with made_up(user) as job:
        job.visit(0, "MPI_Probe", 0, 400, lambda _: job.off_core(0, 399, asleep=390))
        job.receive(0, 1, 400, 400), job.send(1, 0, 0, 0)

    assert times_of(user.report("other")) == (0, 400, 0, 0)


@pytest.mark.parametrize("poll", ["test", "iprobe"])
def test_a_program_that_works_between_its_polls(user, program, poll):
    """Its polls are throttled after the first third."""
    spinning = {"OMPI_MCA_mpi_yield_when_idle": "0"}
    result = user.run(*mpirun(2), program("work_between_polls.c"), poll, env=spinning)

    # A poll that loses its core looks like spinning, which excuses the next few gaps.
    worked, doubtful = map(float, result.stdout.split())
    rank = user.report()["balance"][0]
    assert rank["useful_s"] + rank["no_core_s"] >= worked - doubtful
