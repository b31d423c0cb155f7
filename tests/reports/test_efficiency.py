"""The factors of the parallel efficiency."""

import pytest
from harness import mpirun
from otf2.enums import CollectiveOp
from otf2_files import Foreign
from pytest import approx


def factors(user):
    """Load balance, serialisation, transfer and OpenMP."""
    of = user.report("other")["efficiency"]
    assert of["communication"] == approx(of["serialisation"] * of["transfer"], abs=1e-5)
    assert of["mpi"] == approx(of["load_balance"] * of["communication"], abs=1e-5)
    assert of["parallel"] == approx(of["mpi"] * of["openmp"], abs=1e-5)
    keys = ("load_balance", "serialisation", "transfer", "openmp")
    return approx([of[key] for key in keys], abs=1e-5)


def test_a_relay_is_serialised_and_its_messages_take_time(user):
    with Foreign(user.directory / "other", 2) as job:
        for turn in range(4):
            rank, start = turn % 2, 125 * turn
            job.visit(rank, "work", start, start + 100)
            job.send(rank, 1 - rank, start + 100, start + 125)
            job.receive(1 - rank, rank, start, start + 125)

    assert factors(user) == [1, 0.5, 0.8, 1]
    text = user.run("unitrace", "report", "other").stdout
    assert "parallel 40% = balance 100% x serialisation 50% x transfer 80%\n" in text


@pytest.mark.parametrize("meets", ["message", "barrier"])
def test_a_wait_may_show_only_on_an_ideal_network(user, meets):
    """Rank 0 is kept in MPI until rank 1 has done its work, and then does its own."""
    with Foreign(user.directory / "other", 2) as job:
        job.visit(0, "MPI_Comm_free", 0, 200), job.visit(1, "work", 0, 100)
        if meets == "message":
            job.send(1, 0, 100, 100), job.receive(0, 1, 200, 200)
        else:
            job.collective(1, 100, 200), job.collective(0, 200, 200)
        job.visit(0, "work", 200, 300)

    assert factors(user) == [1, 0.5, 2 / 3, 1]


def test_only_the_root_of_a_reduction_depends_on_the_others(user):
    def reduce(rank, time):
        with job.inside(rank, "MPI_Reduce", time, time):
            job.ranks[rank].mpi_collective_begin(time)
            job.ranks[rank].mpi_collective_end(time, CollectiveOp.REDUCE, job.world, 1, 8, 8)

    with Foreign(user.directory / "other", 2) as job:
        job.visit(0, "MPI_Comm_free", 0, 200), reduce(0, 200), job.visit(0, "work", 200, 300)
        job.visit(1, "work", 0, 100), job.visit(1, "MPI_Comm_free", 100, 201), reduce(1, 201)

    assert factors(user) == [1, 1, 1 / 3, 1]


def test_openmp_s_barriers_and_serial_parts(user):
    """Of 2 x 400 ms outside MPI, the worker is idle for 100 and the master waits for 200."""
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 1)
        team = job.team(0, 1)
        job.visit(0, "serial", 0, 100)
        for thread, fork, arrives in (0, 100, 200), (1, None, 400):
            with job.member(thread, team, "!$omp parallel", 100, 401, fork):
                job.visit(thread, "!$omp barrier", arrives, 401)
        job.visit(0, "MPI_Comm_free", 401, 802)

    assert factors(user) == [1, 1, 0.5, 502 / 802]
    assert " x OpenMP 63%\n" in user.run("unitrace", "report", "other").stdout


@pytest.mark.parametrize("late, useful", [(2000, 2200), (400, 200)])
def test_much_time_after_mpi_finalize_is_work(user, late, useful):
    with Foreign(user.directory / "other", 4) as job:
        for rank in range(4):
            job.visit(rank, "work", 0, 200), job.visit(rank, "MPI_Finalize", 200, 900)
        job.visit(0, "slow", 900, 900 + late)

    assert factors(user) == [(useful + 3 * 200) / (4 * useful), 1, 1, 1]


def test_a_program_that_works_after_mpi_finalize(user, program):
    result = user.run(*mpirun(2), program("work_after_finalize.c"))

    report, worked = user.report(), float(result.stdout)
    assert worked <= report["balance"][0]["useful_s"] <= report["wall_s"]
    assert report["balance"][0]["useful_s"] / report["efficiency"]["communication"] >= worked
