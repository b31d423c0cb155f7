"""MPI calls in the program's callbacks, and receives that end in odd ways."""

import pytest
from archive import Archive
from harness import PROGRAMS, by_path, mpirun, only, tree, warnings
from incidental import own_time

MESSAGES_COMPLETE = "OTF2::MPI_COMMUNICATION_COMPLETE"
EACH_KIND = "communicators types_and_windows operators generalized_request error_handler".split()


def waited(report, name):
    """The seconds of waiting in the paths that end with a name."""
    return sum(
        wait["seconds"] for wait in report["waits"] if report["paths"][wait["path"]]["name"] == name
    )


@pytest.mark.parametrize("callers", ["", "site", "all"])
def test_calls_in_each_kind_of_callback_are_recorded_below_their_call(user, program, callers):
    result = user.run(*mpirun(2), program("callbacks.c"), *EACH_KIND, CALLERS=callers)

    archive, report = user.archive(), user.report()
    assert warnings(result) == [] and report["warnings"] == []
    assert archive.properties[MESSAGES_COMPLETE]
    assert len(archive.messages()) == 2 * (3 + 2 + 1 + 1000 + 1)
    if callers == "all":
        assert "main/MPI_Reduce_local/add/MPI_Type_size" in {
            "/".join(part for part in name.split("/") if part not in ("play", "operators"))
            for name in tree(report, frames=True)
        }
        return
    user.check_tallies(archive)
    nested = {name: count for name, count in tree(report).items() if "/" in name}
    assert nested.pop("MPI_Allreduce/MPI_Type_size") in (1, 2)
    assert nested == {
        "MPI_Comm_dup/MPI_Comm_dup": 2,
        "MPI_Comm_free/MPI_Sendrecv_replace": 4,
        "MPI_Comm_free/MPI_Barrier": 4,
        "MPI_Comm_free/MPI_Comm_free": 4,
        "MPI_Type_free/MPI_Sendrecv_replace": 2,
        "MPI_Win_free/MPI_Sendrecv_replace": 2,
        "MPI_Win_free/MPI_Barrier": 2,
        "MPI_Reduce_local/MPI_Type_size": 2,
        "MPI_Wait/MPI_Status_set_elements": 2,
        "MPI_Wait/MPI_Status_set_cancelled": 2,
        "MPI_Wait/MPI_Waitall": 2,
        "MPI_Send/MPI_Error_class": 2,
        "MPI_Send/MPI_Sendrecv_replace": 2000,
    }
    assert by_path(report)["MPI_Comm_free/MPI_Comm_free"]["site"]["function"] == "free_inner"


def test_an_error_handler_that_calls_mpi_and_jumps_out(user, program):
    user.run(*mpirun(2), program("callbacks.c"), "error_handler_jumps")

    user.check_tallies(user.archive())
    counted = tree(user.report())
    assert counted["MPI_Send/MPI_Sendrecv_replace"] == counted["MPI_Sendrecv_replace"] == 2


def test_waiting_in_a_callback_counts_once(user, program):
    user.run(*mpirun(2), program("callbacks.c"), "late_rank")

    report = user.report()
    paths = by_path(report)
    assert 0.3 < waited(report, "MPI_Barrier") <= paths["MPI_Comm_free/MPI_Barrier"]["inclusive_s"]
    assert waited(report, "MPI_Comm_free") <= own_time(report, paths["MPI_Comm_free"]) + 1e-5


def test_the_calls_of_mpi_s_own_file_layer_are_not_counted(user, program, mpi):
    romio = {"OMPI_MCA_io": "^ompio"} if mpi == "Debian's Open MPI" else {}
    user.run(*mpirun(2), program("callbacks.c"), "files", env=romio)

    archive = user.archive()
    user.check_tallies(archive)
    assert archive.properties[MESSAGES_COMPLETE] and user.report()["warnings"] == []


@pytest.mark.parametrize("binding", [[], ["-DF08"]], ids=["mpi", "mpi_f08"])
def test_fortran(user, binding):
    user.run("mpifort", "-O2", *binding, PROGRAMS / "callbacks.F90", *user.flags("--libs"))
    user.run(*mpirun(2), "./a.out", WRAP="mpi", OUTPUT="whole")
    user.run(*mpirun(2), "./a.out", "truncate", WRAP="mpi", OUTPUT="truncated")

    assert len(user.archive("whole").messages()) == 2 * 4
    assert {name: count for name, count in tree(user.report("whole")).items() if "/" in name} == {
        "MPI_Comm_dup/MPI_Sendrecv_replace": 2,
        "MPI_Comm_free/MPI_Barrier": 2,
        "MPI_Reduce_local/MPI_Type_size": 2,
        "MPI_Comm_call_errhandler/MPI_Sendrecv_replace": 2,
    }
    truncated = Archive(user.directory / "truncated/traces.otf2")
    assert len(truncated.all("MpiSend")) == len(truncated.all("MpiRecv", "MpiIrecv")) == 2 * 6


@pytest.mark.parametrize(
    "way",
    """freed freed_persistent freed_after_a_cancelled_one never_waited_for truncated
    truncated_in_wait truncated_in_waitany truncated_in_waitall truncated_and_freed""".split(),
)
def test_later_messages_pair_rightly_after_an_odd_receive(user, program, mpi, way):
    user.run(*mpirun(2), program("odd_receives.c"), way)

    lacks_size = "truncated" in way and "MPICH" in mpi
    archive = user.unchecked_archive() if lacks_size else user.archive()
    sizes = sorted(event.fields[3] for event in archive.all("MpiRecv", "MpiIrecv"))
    assert sizes == sorted([0 if lacks_size else 8] + [4] * 5)
    assert archive.properties[MESSAGES_COMPLETE]
    report = user.report()
    assert "truncated" in only(report["warnings"]) if lacks_size else report["warnings"] == []
    # With the first message left out, each receive would seem to get one that had long been sent.
    sends = [event.time for event in archive.all("MpiSend")][-5:]
    entries = [event.time for event in archive.all("Enter") if event.region == "MPI_Recv"][-5:]
    late = sum(max(sent - entered, 0) for sent, entered in zip(sends, entries)) / 1e9
    assert waited(report, "MPI_Recv") >= late - 1e-4
