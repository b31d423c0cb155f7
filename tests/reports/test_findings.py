"""Findings, efficiency and the critical path, in archives with exact times."""

import _otf2
import pytest
from harness import only
from otf2.enums import CollectiveOp, MeasurementMode, Paradigm
from otf2_files import Foreign
from pytest import approx

MESSAGES_COMPLETE = "OTF2::MPI_COMMUNICATION_COMPLETE"
ROUNDS, ROUND_MS, LATE_MS = 4, 160, 150
STARTS = range(0, ROUNDS * ROUND_MS, ROUND_MS)
LATE_S = ROUNDS * LATE_MS / 1000


def text_of(user):
    return " ".join(user.run("unitrace", "report", "other").stdout.split())


def kinds_of(report):
    return [finding["kind"] for finding in report["findings"]]


def meeting(operation):
    return lambda job, rank, start, end: job.collective(rank, start, end, operation)


def message(sender):
    def call(job, rank, start, end):
        (job.send if rank == sender else job.receive)(rank, 1 - rank, start, end)

    return call


@pytest.mark.parametrize(
    "call, ranks, kind",
    [
        (message(sender=1), 2, "late_sender"),
        (message(sender=0), 2, "late_receiver"),
        (meeting(CollectiveOp.BARRIER), 3, "barrier"),
        (meeting(CollectiveOp.ALLREDUCE), 4, "collective"),
    ],
)
def test_a_late_rank_is_the_only_finding(user, call, ranks, kind):
    last = ranks - 1
    with Foreign(user.directory / "other", ranks) as job:
        for start in STARTS:
            job.visit(last, "assemble", start, start + LATE_MS)
            for rank in range(ranks):
                call(job, rank, start + LATE_MS * (rank == last), start + ROUND_MS)

    report = user.report("other")
    wait, finding = only(report["waits"]), only(report["findings"])
    assert (wait["kind"], wait["seconds"], wait["count"]) == (kind, approx(last * LATE_S), 4 * last)
    assert (wait["ranks"], wait["culprit_rank"]) == (list(range(last)), last)
    assert (finding["kind"], finding["wait"]) == ("imbalance", 0)
    assert finding["seconds"] == wait["seconds"]
    assert finding["text"].startswith(f"Serial part: only rank {last} spends 600ms in assemble.")
    assert finding["gain_s"] == approx(LATE_S)
    assert ". 1. {text} Gain: {gain_text} Try: {advice}".format(**finding) in text_of(user)
    assert [(r["useful_s"], r["waiting_s"]) for r in report["balance"]] == [
        *[(0, LATE_S)] * last,
        (LATE_S, 0),
    ]
    busy = LATE_MS / ROUND_MS
    assert report["efficiency"] == approx(
        {"load_balance": 1 / ranks, "communication": busy, "parallel": busy / ranks}
        | {"serialisation": 1, "transfer": busy, "mpi": busy / ranks, "openmp": 1}
    )
    first = report["critical_path"][0]
    assert (first["name"], first["seconds"]) == (wait["cause"]["name"], LATE_S)


def test_a_chain_is_traced_to_its_start(user):
    with Foreign(user.directory / "other", 3) as job:
        job.visit(2, "assemble", 0, 600), job.send(2, 1, 600, 601)
        job.receive(1, 2, 0, 602), job.send(1, 0, 602, 603), job.receive(0, 1, 0, 604)

    waits = [only(user.report("other", f"--rank={rank}")["waits"]) for rank in (0, 1)]
    assert [(w["seconds"], w["peer_rank"], w["culprit_rank"]) for w in waits] == [
        (0.602, 1, 2),
        (0.6, 2, 2),
    ]


def test_the_critical_path_changes_ranks(user):
    with Foreign(user.directory / "other", 2) as job:
        for turn, start in enumerate(STARTS):
            rank, end = turn % 2, start + ROUND_MS
            job.visit(rank, "assemble", start, end), job.send(rank, 1 - rank, end, end)
            job.receive(1 - rank, rank, start, end)

    report = user.report("other")
    first, finding = report["critical_path"][0], only(report["findings"])
    assert (first["name"], first["seconds"]) == ("assemble", 0.64)
    assert [rank["critical_s"] for rank in report["balance"]] == [0.32] * 2
    assert report["efficiency"] == (
        {"load_balance": 1, "communication": 0.5, "parallel": 0.5}
        | {"serialisation": 0.5, "transfer": 1, "mpi": 0.5, "openmp": 1}
    )
    assert (finding["kind"], finding["culprit_ranks"]) == ("serialisation", [0, 1])
    assert (finding["cause"]["name"], finding["seconds"]) == ("assemble", 0.64)


@pytest.mark.parametrize("kind", ["lock_contention", "barrier"])
def test_a_late_thread_is_the_only_finding(user, kind):
    def acquire(time, order):
        return lambda writer: writer.thread_acquire_lock(time, Paradigm.PTHREAD, 1, order)

    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 1)
        if kind == "barrier":
            job.visit(1, "assemble", 0, 600), job.visit(1, "pthread_barrier_wait", 600, 601)
            job.visit(0, "pthread_barrier_wait", 0, 601)
        else:
            job.visit(1, "pthread_mutex_lock", 0, 0, acquire(0, 1))
            job.visit(1, "assemble", 0, 600)
            job.ranks[1].thread_release_lock(600, Paradigm.PTHREAD, 1, 1)
            job.visit(0, "pthread_mutex_lock", 0, 601, acquire(601, 2))

    finding = only(user.report("other")["findings"])
    assert (finding["kind"], finding["seconds"]) == (kind, 0.6)
    does = "spends that time" if kind == "barrier" else "holds the lock"
    assert finding["text"].endswith(f"for thread 1, which {does} in assemble.")


@pytest.mark.parametrize("pauses", [False, True])
def test_a_balanced_program_without_samples_has_no_finding(user, pauses):
    with Foreign(user.directory / "other", 2) as job:
        _otf2.Archive_SetBoolProperty(job.archive.handle, MESSAGES_COMPLETE, not pauses, False)
        for start, rank in ((start, rank) for start in STARTS for rank in (0, 1)):
            end = start + ROUND_MS
            if pauses and (start, rank) == (ROUND_MS, 1):
                job.ranks[rank].measurement_on_off(start, MeasurementMode.OFF)
                job.ranks[rank].measurement_on_off(end, MeasurementMode.ON)
                continue
            job.visit(rank, "solve", start, end - 3), job.send(rank, 1 - rank, end - 3, end - 3)
            job.receive(rank, 1 - rank, end - 3, end - 1), job.collective(rank, end - 1, end)

    report = user.report("other")
    assert report["analysed"] and report["findings"] == report["waits"] == []
    assert report["warnings"] == []
    assert report["verdict"] == "unknown" and "The run has no samples" in report["limits"][-1]


@pytest.mark.parametrize(
    "late, length, kinds",
    [(101, 1000, ["imbalance"]), (99, 1000, []), (21, 100, ["imbalance"]), (19, 100, [])],
)
def test_an_imbalance_takes_5_percent_of_all_time_and_20_ms(user, late, length, kinds):
    with Foreign(user.directory / "other", 2) as job:
        for rank, end in enumerate((length - late, length)):
            job.visit(rank, "solve", 0, end), job.collective(rank, end, length)

    assert kinds_of(user.report("other")) == kinds


@pytest.mark.parametrize("serial, kinds", [(110, ["idle_threads"]), (90, [])])
def test_idle_workers_take_10_percent_of_all_time(user, serial, kinds):
    """There is one worker beside the main thread, for 500 ms."""
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 1)
        team = job.team(0, 1)
        job.visit(0, "serial", 0, serial)
        for thread, fork in (0, serial), (1, None):
            with job.member(thread, team, "!$omp parallel", serial, 500, fork):
                job.visit(thread, "work", serial, 500)

    report = user.report("other")
    assert kinds_of(report) == kinds and report["openmp"]["idle_s"] == serial / 1000
    assert report["openmp"]["idle_during"]["name"] == "serial"


def test_workers_that_idle_because_of_another_rank_s_threads_are_no_second_finding(user):
    with Foreign(user.directory / "other", 2) as job:
        job.add_threads(0, 1), job.add_threads(1, 1)
        for rank, threads in enumerate([(0, 2), (1, 3)]):
            team, end = job.team(*threads), 301 if rank else 101
            for thread in threads:
                done = 300 if thread == 3 else 100
                with job.member(thread, team, "!$omp parallel", 0, end, None if thread > 1 else 0):
                    job.visit(thread, "cell", 0, done), job.visit(
                        thread, "!$omp barrier", done, end
                    )
            job.collective(rank, end, 301)

    assert kinds_of(user.report("other")) == ["thread_imbalance"]
