"""Reports on a trace that lacks its middle, as the flight recorder leaves it."""

import pytest
from harness import by_path, mpirun, only, said
from jobs import QUICK
from otf2.enums import MeasurementMode
from otf2_files import Foreign
from plans import MS
from viewer import Server

ENTERS, PATH_NUMBERS = 2, 5  # in a row of the viewer's sums


def leave_out(job, rank, start, end):
    job.ranks[rank].measurement_on_off(start, MeasurementMode.OFF)
    job.ranks[rank].measurement_on_off(end, MeasurementMode.ON)


@pytest.fixture
def gap(user):
    """The trace lacks the time from 1 s to 9 s. Before it, rank 1 is long in `setup`, while rank 0
    waits. After it, rank 1 is 300 ms longer in `solve`. One message is under way all that time."""
    with Foreign(user.directory / "other", 2) as job:
        with job.inside(0, "main", 0, 1000):
            job.visit(0, "MPI_Barrier", 100, 1000)
        with job.inside(1, "main", 0, 1000):
            job.send(1, 0, 0, 0), job.visit(1, "setup", 0, 1000)
        leave_out(job, 0, 1000, 9000), leave_out(job, 1, 1000, 9000)
        with job.inside(0, "main", 9000, 10000):
            job.visit(0, "solve", 9001, 9700)
            job.receive(0, 1, 9700, 9700), job.receive(0, 1, 9700, 10000)
        with job.inside(1, "main", 9000, 10000):
            job.visit(1, "solve", 9001, 10000), job.send(1, 0, 10000, 10000)


def test_nothing_is_invented_across_the_gap(user, gap):
    report = user.report("other")
    critical = {part["name"]: part["seconds"] for part in report["critical_path"]}

    assert [(one["from_s"], one["to_s"], one["kind"]) for one in report["gaps"]] == [
        (1, 9, "overwritten")
    ]
    assert "covers the first 1.00s and the last 1.00s" in report["limits"][0]
    assert [(wait["seconds"], wait["count"]) for wait in report["waits"]] == [(0.3, 1)]
    assert [(cause["name"], cause["seconds"]) for cause in report["causes"]] == [("solve", 0.3)]
    assert critical == {"setup": 1, "solve": 0.999, "main": 0.001}
    assert by_path(report)["main"]["visits"] == 2
    assert report["efficiency"]["parallel"] == 0.7
    assert {(one["cause"]["name"], one["seconds"]) for one in report["findings"]} >= {
        ("solve", 0.3)
    }
    assert report["warnings"] == []


def test_the_viewer_shows_the_gap_as_unrecorded(user, gap):
    with Server(user, "other") as server:
        sums = server.ask("sums", 1000 * MS, 9000 * MS + 1, locations=[1], rows=[])

    *seen, unrecorded, _ = sums["times"]
    assert (sum(seen), unrecorded) == (1, 8000 * MS)
    # The last nanosecond is in `main`, which is not entered anew.
    assert sorted(sums["paths"][ENTERS::PATH_NUMBERS]) == [0, 0]


def test_without_time_series_a_range_must_lie_on_one_side_of_the_gap(user, gap):
    refused = user.run("unitrace", "report", "other", "--from=-2", status=1)
    tail = user.report("other", "--from=9")

    assert only(said(refused)).startswith("there is no trace of all the time from 8.00s to 10.0s")
    assert (tail["gaps"], tail["time"]["mpi_waiting_s"]) == ([], 0.3)
    assert by_path(tail)["main"]["visits"] == 0
    assert user.report("other", "--to=1")["time"]["all_s"] == 2


def test_a_pause_of_one_rank_is_no_gap_of_all(user):
    with Foreign(user.directory / "other", 2) as job:
        job.visit(0, "before", 0, 100), leave_out(job, 0, 100, 400), job.visit(0, "after", 400, 500)
        job.visit(1, "solve", 0, 500)

    assert [(one["from_s"], one["to_s"], one["kind"]) for one in user.report("other")["gaps"]] == [
        (0.1, 0.4, "paused")
    ]
    assert only(user.report("other", "--from=.2", "--to=.45")["gaps"])["from_s"] == 0.2


def test_the_waiting_at_the_end_of_a_long_run_is_found(user, program):
    (user.directory / "go").touch()
    user.run(*mpirun(2), program("until_go.c"), "40000", "25", env=QUICK, MAX_SIZE="256K")
    report = user.report()
    wait = only(w for w in report["waits"] if report["paths"][w["path"]]["name"] == "MPI_Bcast")

    assert only(report["gaps"])["kind"] == "overwritten"
    assert (wait["culprit_rank"], wait["cause"]["name"]) == (1, "solve")
    assert "solve" in [one["cause"] and one["cause"]["name"] for one in report["findings"]]


def test_the_efficiency_has_the_time_in_mpi_that_the_trace_lacks(user, program):
    (user.directory / "go").touch()
    user.run(*mpirun(2), program("until_go.c"), "0", "25", "1500", env=QUICK, MAX_SIZE="256K")
    report, own = user.report(), by_path(user.report("--rank=0"))
    in_mpi = own["all/MPI_Bcast"]["inclusive_s"] + own["all/MPI_Allreduce"]["inclusive_s"]
    rank = report["balance"][0]

    assert only(report["gaps"])["kind"] == "overwritten"
    assert rank["mpi_s"] + rank["no_core_s"] >= 0.99 * in_mpi
    assert report["efficiency"]["parallel"] <= 0.5 + rank["useful_s"] / in_mpi
    assert report["efficiency"]["serialisation"] is report["efficiency"]["transfer"] is None
