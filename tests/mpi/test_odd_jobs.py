"""Threads, errors, unusual jobs and other MPIs."""

import platform
import shutil

import pytest
from harness import mpirun, visits, warnings
from incidental import CHATTER


@pytest.fixture
def play(user, program):
    def played(scenario, **settings):
        result = user.run(*mpirun(2), program("corners.c"), scenario, **settings)
        if "absent" in result.stdout:
            pytest.skip("this MPI is older than MPI 4")
        return result

    return played


def test_requests_that_end_on_another_thread(user, play):
    play("requests_cross_threads")

    archive = user.archive()
    assert len(archive.messages()) == len(archive.all("MpiIsendComplete")) == 2 * 4 * 3000
    posted = {(e.rank, e.fields[0]): e.thread for e in archive.all("MpiIrecvRequest")}
    assert all(posted[e.rank, e.fields[4]] == e.thread % 4 + 1 for e in archive.all("MpiIrecv"))
    assert archive.properties["OTF2::MPI_COMMUNICATION_COMPLETE"]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it steps with x86-64's trap flag")
@pytest.mark.parametrize("work", ["by_handle", "by_name", "with_switches"])
def test_a_thread_that_is_held_up_during_finalize_leaves_the_spool_alone(user, program, work):
    def contents(folder):
        return {file.name: file.read_bytes() for file in (user.directory / folder).iterdir()}

    command = [*mpirun(1), program("held_up.c"), work, "cp -rL run/spool finalized"]
    is_sampled = work == "with_switches"
    result = user.run(
        *command, OUTPUT="run", FINALIZE="later", **({} if is_sampled else {"SAMPLE": "off"})
    )
    places, held = map(int, result.stdout.split())

    # Without samples all threads take one way, which has an enter, a leave and the thread's end.
    assert held >= 1 if is_sampled else held == places >= 3
    is_untouched = contents("run/spool") == contents("finalized")
    assert visits(user.report())["step"] == 2 * (places + 1)
    shutil.rmtree(user.directory / "run/processes.unitrace")  # what came after MPI_Finalize
    counted = visits(user.report())["step"]
    user.run("unitrace", "recover", "run")
    assert user.archive().visits_of("step") == counted and is_untouched


def test_a_failing_call_returns_its_error_and_leaves_no_record(user, program, play):
    plain = user.run(*mpirun(2), program("corners.c", plain=True), "calls_that_fail")

    assert play("calls_that_fail").stdout == plain.stdout
    archive = user.archive()
    regions = {e.region for e in archive.events if e.kind.startswith(("Mpi", "Non", "Rma", "Io"))}
    succeeding = "Init_thread Win_create Win_fence Win_free File_open File_close Finalize"
    assert regions - CHATTER == {f"MPI_{name}" for name in succeeding.split()}
    assert len(archive.all("RmaCollectiveBegin")) == len(archive.all("RmaCollectiveEnd")) == 8
    assert len(archive.all("IoCreateHandle")) == 2 and not archive.all("RmaOpCompleteBlocking")


def test_callbacks_and_empty_views_lose_no_message(user, play):
    play("inner_workings")

    archive = user.archive()
    user.check_tallies(archive)
    assert archive.properties["OTF2::MPI_COMMUNICATION_COMPLETE"]


@pytest.mark.parametrize(
    "scenario", ["finalize_at_exit", "finalize_in_destructor", "persistent_collective"]
)
def test_recorded_in_full(user, play, scenario):
    assert warnings(play(scenario)) == []
    user.check_tallies(user.archive())


def test_different_programs_in_one_job(user, program):
    shutil.copy(program("ring.c", plain=True), user.directory / "ocean")
    user.run("unitrace", "run", *mpirun(1), program("ring.c"), ":", "-n", "2", "./ocean")

    roots = {p["name"]: p["visits"] for p in user.report()["paths"] if p["parent"] is None}
    assert roots == {"ring": 1, "ocean": 2} and len(user.archive().messages()) == 3
