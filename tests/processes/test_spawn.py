"""The processes of MPI_Comm_spawn are in the run of the job that has spawned them."""

import pytest
from harness import mpirun, only, visits, warnings

# Open MPI's shared memory does not reach from one job into another.
OVER_TCP = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}


@pytest.fixture(scope="module")
def plain(program, new_user):
    path = program("corners.c", plain=True)
    if new_user().run(*mpirun(2), path, "spawn", status=None, env=OVER_TCP).returncode:
        pytest.skip("this MPI cannot spawn here")
    return path


@pytest.mark.parametrize("way", ["relinked", "run"])
def test_spawned_processes_are_under_the_spawning_rank(user, program, plain, way):
    start, path = ([], program("corners.c")) if way == "relinked" else (["unitrace", "run"], plain)
    result = user.run(*start, *mpirun(2), path, "spawn", env=OVER_TCP)

    report = user.report()
    assert "MPI_Comm_spawn" in only(warnings(result))
    assert [(row["rank"], row["parent"]) for row in report["processes"]] == [(0, 0)] * 2
    assert visits(report)["MPI_Sendrecv_replace"] == 8 and visits(report)["MPI_Finalize"] == 4
    assert len(user.archive().messages()) == 2
    assert list(user.directory.glob(".*")) == []


def test_only_the_spawning_job_has_the_library(user, program, plain):
    user.run(*mpirun(2), program("corners.c"), "spawn", plain, env=OVER_TCP)

    assert user.report()["processes"] == [] and len(user.archive().messages()) == 2


def test_only_the_spawned_job_has_the_library(user, program, plain):
    user.run(*mpirun(2), plain, "spawn", program("corners.c"), env=OVER_TCP)

    assert visits(user.report())["MPI_Comm_spawn"] == 0 and len(user.archive().messages()) == 2
