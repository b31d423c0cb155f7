"""Odd patterns of waiting, in archives with exact times."""

import pytest
from harness import only
from otf2.enums import CollectiveOp, MeasurementMode, Paradigm
from otf2_files import NO_ROOT, Foreign


@pytest.fixture
def job(user):
    return Foreign(user.directory / "other", 4)


def waits_of(user):
    report = user.report("other")
    return [
        (w["kind"], report["paths"][w["path"]]["name"], round(1000 * w["seconds"]), w["peer_rank"])
        for w in report["waits"]
    ]


def post(job, rank, time, request):
    job.visit(rank, "MPI_Irecv", time, time, lambda w: w.mpi_irecv_request(time, request))


def fetch(job, rank, peer, start, end, request):
    job.visit(
        rank, "MPI_Wait", start, end, lambda w: w.mpi_irecv(end, peer, job.world, 0, 8, request)
    )


def start_send(job, rank, peer, time, request):
    job.visit(
        rank, "MPI_Isend", time, time, lambda w: w.mpi_isend(time, peer, job.world, 0, 8, request)
    )


def test_a_probe_waits_though_work_precedes_its_receive(user, job):
    with job:
        job.visit(0, "MPI_Probe", 0, 401), job.receive(0, 1, 450, 451), job.send(1, 0, 400, 401)

    assert waits_of(user) == [("late_sender", "MPI_Probe", 400, 1)]


def test_a_probe_waits_though_its_receive_does_not_block(user, job):
    with job:
        job.visit(0, "MPI_Probe", 0, 401), post(job, 0, 401, 7), fetch(job, 0, 1, 500, 501, 7)
        job.send(1, 0, 400, 400)

    assert waits_of(user) == [("late_sender", "MPI_Probe", 400, 1)]


def test_polls_wait_though_the_message_comes_after_the_last(user, job):
    with job:
        job.visit(0, "MPI_Iprobe", 0, 398), job.receive(0, 1, 402, 403), job.send(1, 0, 400, 400)

    assert waits_of(user) == [("late_sender", "MPI_Iprobe", 398, 1)]


def test_a_sender_that_stays_out_of_mpi_is_late(user, job):
    with job:
        start_send(job, 1, 0, 0, 7), job.receive(0, 1, 0, 402)
        job.visit(1, "MPI_Wait", 400, 402, lambda w: w.mpi_isend_complete(402, 7))

    assert waits_of(user) == [("late_sender", "MPI_Recv", 400, 1)]


def test_a_rank_that_stays_out_of_mpi_holds_a_collective_up(user, job):
    def complete(writer):
        operation = CollectiveOp.ALLREDUCE
        writer.non_blocking_collective_complete(402, operation, job.world, NO_ROOT, 8, 8, 7)

    with job:
        for rank in range(4):
            job.visit(
                rank, "MPI_Iallreduce", 0, 0, lambda w: w.non_blocking_collective_request(0, 7)
            )
            job.visit(rank, "MPI_Wait", 400 if rank == 3 else 0, 402, complete)

    assert waits_of(user) == [("collective", "MPI_Wait", 3 * 400, 3)]


def test_another_barrier_of_threads_does_not_get_the_blame(user):
    with Foreign(user.directory / "other", 1) as job:
        group = job.ranks[0]._location.group
        job.ranks += [job.archive.event_writer(f"thread {i}", group=group) for i in (1, 2, 3)]
        for thread, times in enumerate([(0, 401), (400, 402), (90, 91), (90, 91)]):
            job.visit(thread, "pthread_barrier_wait", *times)

    wait = only(user.report("other")["waits"])
    assert (wait["seconds"], wait["culprit_thread"]) == (0.4, 1)


def test_a_message_that_is_missed_outweighs_a_receive_just_after(user, job):
    def complete(writer):
        writer.mpi_irecv(402, 1, job.world, 0, 8, 1), writer.mpi_isend_complete(402, 2)

    with job:
        post(job, 0, 0, 1), start_send(job, 0, 2, 0, 2), job.visit(
            0, "MPI_Waitall", 0, 402, complete
        )
        job.send(1, 0, 400, 401), job.receive(2, 0, 401, 401)

    # The wait lasts until the latest partner has come.
    assert waits_of(user) == [("late_sender", "MPI_Waitall", 401, 1)]


def test_a_receive_that_stays_open_for_long_gets_the_first_message(user, job):
    with job:
        post(job, 0, 0, 7)
        for _ in range(1500):
            job.visit(0, "work", 1, 1)
        job.receive(0, 1, 2, 401), fetch(job, 0, 1, 401, 402, 7)
        job.send(1, 0, 0, 1), job.send(1, 0, 400, 401)

    report = user.report("other")
    assert report["warnings"] == [] and waits_of(user) == [("late_sender", "MPI_Recv", 398, 1)]
    assert "transfer" not in [finding["kind"] for finding in report["findings"]]


def test_a_call_without_records_is_not_called_slow_communication(user, job):
    with job:
        for rank in range(4):
            job.visit(rank, "MPI_Neighbor_alltoall", 0, 400)

    finding = only(user.report("other")["findings"])
    assert (finding["kind"], finding["seconds"]) == ("unexplained", 1.6)


def test_nor_is_the_barrier_that_tau_adds_inside_a_collective(user, job):
    sync = job.define.region("MPI Collective Sync", paradigm=Paradigm.MPI)
    with job:
        for rank, writer in enumerate(job.ranks):
            with job.inside(rank, "MPI_Allreduce()", 0, 401):
                writer.enter(0, sync), writer.leave(400, sync)

    finding = only(user.report("other")["findings"])
    assert (finding["kind"], finding["seconds"]) == ("unexplained", 1.6)


def test_a_pause_is_like_the_rest_of_the_run_in_its_waiting_too(user, job):
    with job:
        job.receive(0, 1, 0, 100), job.visit(1, "work", 0, 99), job.send(1, 0, 99, 100)
        for rank in range(2):
            job.ranks[rank].measurement_on_off(100, MeasurementMode.OFF)
            job.ranks[rank].measurement_on_off(300, MeasurementMode.ON)
            job.visit(rank, "work", 300, 400)

    rank = user.report("other")["balance"][0]
    assert (rank["mpi_s"], rank["waiting_s"]) == (0.2, 0.198)


def test_names_as_tau_has_them_and_a_share_of_nothing(user, job):
    with job:
        job.visit(1, "solve int (int)", 0, 400), job.send(1, 0, 400, 401), job.receive(0, 1, 0, 401)
    with Foreign(user.directory / "instant", 1) as instant:
        instant.visit(0, "work", 0, 0)

    assert "spends 400ms in solve." in user.report("other")["findings"][0]["text"]
    assert user.report("instant")["limits"] == ["The run has no recorded time."]
    assert (
        "  work           1      0      0  0.0%" in user.run("unitrace", "report", "instant").stdout
    )
