"""The processes that a launcher starts are one run, even if none of them calls MPI_Init."""

import os

import pytest
from harness import mpirun, only, rank_for_each, said, visits, warnings


@pytest.fixture
def serial(program):
    return program("descendants.c")


@pytest.mark.parametrize("output", ["run", "."])
def test_a_serial_program_under_a_launcher(user, serial, output):
    (user.directory / "input").touch()
    result = user.run(*mpirun(4), serial, "has_grandchildren", OUTPUT=output)

    report = user.report()
    assert warnings(result) == [] and report["complete"] and len(report["ranks"]) == 4
    assert len([line for line in said(result) if line.startswith("next")]) == 1
    assert len(report["processes"]) == 12
    assert visits(report)["work"] == user.archive().visits_of("work") == 8
    assert sorted(os.listdir(user.directory)) == ["input", only(user.runs()).name]


def test_one_process_ends_before_the_other_begins(user, serial):
    first = ["sh", "-c", f"{serial} helps; touch over"]
    second = ["sh", "-c", f"until [ -e over ]; do sleep 0.02; done; {serial} helps"]
    user.run(*rank_for_each([second, first]))

    assert len(user.report()["ranks"]) == 2 and user.archive().visits_of("helper") == 6


def test_a_process_without_the_library_holds_up_no_other(user, program, serial):
    plain = program("descendants.c", plain=True)
    result = user.run(*rank_for_each([path, "helps"] for path in (plain, serial, serial)))
    recovered = user.run("unitrace", "recover")

    assert any("'unitrace recover'" in line for line in said(result))
    assert "on rank 0 nothing is known" in only(warnings(recovered))
    assert visits(user.report())["helper"] == user.archive().visits_of("helper") == 6


def test_each_program_of_a_script_is_one_run(user, serial):
    user.run(*mpirun(2), "sh", "-c", f"{serial} helps; {serial} works_after_the_job")

    counts = [visits(user.report(run)) for run in user.runs()]
    assert sorted((count["helper"], count["work"]) for count in counts) == [(0, 10), (6, 0)]


def test_a_step_that_only_one_rank_runs_is_paired_with_no_other(user, serial):
    (user.directory / "prepare").symlink_to(serial)
    scripts = [f"./prepare works_after_the_job; {serial} helps; true", f"{serial} helps; true"]
    user.run(*rank_for_each(["sh", "-c", script] for script in scripts))

    report = user.report(only(user.directory.glob("unitrace-descendants-*")))
    assert report["complete"] and (visits(report)["helper"], visits(report)["work"]) == (6, 0)


def test_processes_that_do_not_know_their_number_are_runs_of_their_own(user, serial):
    unset = ["env", "-u", "OMPI_COMM_WORLD_SIZE", "-u", "PMI_SIZE"]
    result = user.run(*mpirun(3), *unset, serial, "helps", OUTPUT="run")

    assert "a run of its own" in only(warnings(result))
    assert [run.name for run in user.runs()] == ["run", "run-rank1", "run-rank2"]
    assert all(user.archive(run).visits_of("helper") == 3 for run in user.runs())
