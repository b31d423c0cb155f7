"""UNITRACE_SAMPLE, on programs that know how much processor time each function gets."""

from collections import Counter

import pytest
from harness import by_path, mpirun, only, tree, warnings
from jobs import die
from perfetto_files import Perfetto
from pytest import approx


RUN = ["unitrace", "run"]


@pytest.fixture
def hot(program):
    return program("hot.c", "-fomit-frame-pointer", plain=True)


def seconds_in(report):
    """Inclusive, by name."""
    total = Counter()
    for path in report["paths"]:
        total[path["name"]] += path["inclusive_s"]
    return total


def test_a_killed_run_has_its_samples_in_each_export(user, hot):
    die(user, *RUN, hot, "killed", SAMPLE=1000)
    user.run("unitrace", "recover")

    seconds = seconds_in(user.report())
    assert seconds["three_quarters"] > seconds["one_quarter"] > 0
    user.archive(complete=False, killed=True)
    for kind in ("folded", "perfetto"):
        user.run("unitrace", "export", kind, "-o", kind)
    stacks = [line.rsplit(" ", 1) for line in (user.directory / "folded").read_text().splitlines()]
    folded = sum(int(ns) for stack, ns in stacks if ";solve;one_quarter" in stack)
    assert folded == approx(1e9 * seconds["one_quarter"], rel=1e-3)
    assert "one_quarter" in {name for _, name, _, _ in Perfetto(user.directory / "perfetto").slices}


def test_a_thread_that_blocks_all_signals(user, hot):
    user.run(*RUN, hot, "threads", SAMPLE=1000)

    assert by_path(user.report("--thread", "1"))["work/three_quarters"]["inclusive_s"] > 0.1
    assert seconds_in(user.report("--thread", "0"))["one_quarter"] > 0.1


@pytest.mark.parametrize("timer", ["perf event", "POSIX timer"])
def test_sleeps_reads_and_the_program_s_own_timer_are_left_alone(user, hot, timer):
    start = [hot, "without_perf"] if timer == "POSIX timer" else []
    result = user.run(*start, *RUN, hot, "waits", SAMPLE=10000)

    assert warnings(result) == [] and seconds_in(user.report())["three_quarters"] > 0


@pytest.mark.parametrize("scenario", ["own_signal", "awaited_signal"])
def test_a_program_that_wants_the_signal_gets_it(user, hot, scenario):
    result = user.run(*RUN, hot, scenario, SAMPLE=1000)

    seconds = seconds_in(user.report())
    assert "uses SIGURG itself" in only(warnings(result))
    assert seconds["one_quarter"] > 0 == seconds["three_quarters"]


def test_a_stack_with_room_for_little_more_than_a_signal(user, hot):
    user.run(*RUN, hot, "small_stack", SAMPLE=1000)

    assert seconds_in(user.report())["three_quarters"] > 0


def test_threads_that_live_for_less_than_a_period(user, hot, software_events):
    user.run(*RUN, hot, "short_threads", SAMPLE=200)

    assert by_path(user.report())["work_briefly"]["sampled_s"] > 320 * 0.001 / 2


def test_handlers_other_stacks_false_tables_and_deep_recursion(user, hot):
    user.run(*RUN, hot, "odd_stacks", SAMPLE=1000, MODE="profile")

    paths = tree(user.report())
    assert any(
        path.startswith("main/") and path.endswith("in_handler/one_quarter") for path in paths
    )
    assert "on_other_stack/three_quarters" in paths and "misleading" in paths
    assert any(path.endswith("descend/descend/one_quarter") for path in paths)


@pytest.mark.parametrize(
    "flags, outer", [([], "phase/main/step"), (["-finstrument-functions"], "main/step/phase")]
)
def test_samples_regions_and_mpi_calls_make_one_tree(user, program, flags, outer):
    result = user.run(*mpirun(2), program("between.c", *flags), SAMPLE=2000, CALLERS="all")

    paths = by_path(user.report())
    assert warnings(result) == []
    assert paths[f"{outer}/compute"]["sampled_s"] > 0
    assert paths[f"{outer}/MPI_Allreduce"]["visits"] == 2 * 50
    assert not any("MPI_Allreduce/" in path for path in paths)
    user.archive()


@pytest.mark.parametrize("value", ["fast", "-5", "20000", "0.5"])
def test_a_bad_rate_is_named(user, hot, value):
    result = user.run(*RUN, hot, "own_signal", SAMPLE=value, status=None)

    assert "UNITRACE_SAMPLE" in result.stderr and value in result.stderr
