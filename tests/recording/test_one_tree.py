"""With the default settings, samples and recorded calls lie in the same tree."""

import pytest
from harness import PROGRAMS, mpirun, named_paths, only, tree, warnings
from jobs import die

# Each function keeps its name and its frame.
FLAGS = ["-fno-optimize-sibling-calls", "-fno-ipa-icf", "-fno-ipa-cp", "-fomit-frame-pointer"]


@pytest.fixture(scope="module")
def one_tree(new_user, program):
    builder = new_user()
    library = builder.directory / "libsolver.so"
    options = ["-O2", "-g", "-shared", "-fPIC", "-DLIBRARY", *builder.flags("--cflags"), *FLAGS]
    builder.run("mpicc", *options, PROGRAMS / "one_tree.c", "-o", library)
    return program("one_tree.c", *FLAGS, library)


def rows(report, ending):
    return [row for name, row in named_paths(report, frames=True) if name.endswith(ending)]


def barriers(report):
    """The visits by the path from the scenario's function to the call."""
    return {
        path.removeprefix("main/play/").removesuffix("/MPI_Barrier"): count
        for path, count in tree(report, frames=True).items()
        if path.endswith("MPI_Barrier")
    }


def test_a_function_that_computes_and_calls_mpi_has_one_row(user, one_tree, software_events):
    assert warnings(user.run(*mpirun(2), one_tree, "both")) == []

    report = user.report()
    step, barrier = only(rows(report, "step")), only(rows(report, "MPI_Barrier"))
    assert barrier["parent"] == step["id"] and barrier["visits"] == 2 * 10
    assert step["frame"] and step["visits"] == 0 and step["exclusive_s"] > 0
    assert step["inclusive_s"] >= step["exclusive_s"] + barrier["inclusive_s"] - 1e-6
    assert not any(row["parent"] == barrier["id"] for row in report["paths"])
    archive = user.archive()
    assert archive.visits_of("MPI_Barrier") == 2 * 10
    assert "step" in {event.region for event in archive.frame_events}


def test_a_wait_deep_in_a_library_shows_the_program_s_callers(user, one_tree):
    user.run(*mpirun(2), one_tree, "library")

    assert barriers(user.report()) == {
        "library/pressure/solver_solve/solver_norm/solver_reduce": 2,
        "library/velocity/solver_solve/solver_norm/solver_reduce": 4,
    }


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_one_call_site_is_counted_exactly_for_each_caller(user, one_tree, mode):
    left, right = map(int, user.run(*mpirun(1), one_tree, "callers", MODE=mode).stdout.split())

    assert barriers(user.report()) == {
        "callers/left/synchronize": left,
        "callers/right/synchronize": right,
    }


def test_each_depth_of_a_recursion_has_its_own_calls(user, one_tree, software_events):
    user.run(*mpirun(1), one_tree, "recursion")

    report = user.report()
    assert barriers(report) == {"recursion" + "/descend" * (n + 1): 2**n for n in range(3)}
    assert rows(report, "kernel") == rows(report, "recursion/descend/descend/descend/kernel") != []


def test_a_region_has_the_frames_that_are_called_inside_it(user, one_tree, software_events):
    user.run(*mpirun(1), one_tree, "regions")

    report = user.report()
    paths = tree(report, frames=True)
    assert paths["phase"] == paths["phase/synchronize/MPI_Barrier"] == 1
    assert {path for path in paths if path.endswith("kernel")} == {
        "phase/kernel",
        "main/play/regions/kernel",
    }
    assert 0 < only(rows(report, "phase/kernel"))["inclusive_s"]
    user.archive()


def test_polls_with_sleeps_between_them_are_a_series(user, one_tree):
    user.run(*mpirun(1), one_tree, "polls")

    assert only(rows(user.report(), "MPI_Iprobe"))["visits"] == 10_000 + 500
    events = [e for e in user.archive().all("Enter", "Leave") if e.region == "MPI_Iprobe"]
    late = events[2 * 10_000 :]
    # A series ends wherever the thread is held up between a poll and its sleep.
    assert 0 < len(late) / 2 < 500 / 10
    assert sum(b.time - a.time for a, b in zip(late[::2], late[1::2])) > 500 * 200_000 / 2


def test_a_killed_job_keeps_its_samples(user, one_tree, software_events):
    die(user, *mpirun(1), one_tree, "killed")
    from_spools = user.report()
    user.run("unitrace", "recover")

    for report in (from_spools, user.report()):
        assert barriers(report) == {"killed/both/step": 10}
        assert only(rows(report, "both/step"))["sampled_s"] > 0
        # No event has followed these samples.
        assert only(rows(report, "killed/kernel"))["sampled_s"] > 0
    archive = user.archive(complete=False, killed=True)
    assert {"step", "kernel"} <= {event.region for event in archive.frame_events}
