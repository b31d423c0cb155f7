"""Delays among OpenMP's threads, and shares of sampled functions, that the programs time."""


import pytest
from bounds import Between
from harness import line_of, mpirun, only, tree, warnings
from pytest import approx

THREADS, RANKS = 3, 2
COMPILERS = ["gcc", "clang"]
# The program reads its clock just before a wait begins, and cannot do so from inside it.
NEARLY = 0.9


def two_times(result):
    return map(float, result.stdout.split()[:2])


@pytest.mark.parametrize("compiler", [*COMPILERS, "gfortran"])
def test_a_planted_imbalance_is_found(user, teams, compiler):
    result = user.run(*mpirun(RANKS), teams(compiler, mpi=True), "uneven")

    waiting, idle = map(
        sum, zip(*(map(float, line.split()) for line in result.stdout.splitlines()))
    )
    report = user.report()
    finding = next(one for one in report["findings"] if one["kind"] == "thread_imbalance")
    assert finding["seconds"] == approx(waiting, rel=0.1) and "for thread" in finding["text"]
    assert only(report["openmp"]["regions"])["imbalance_s"] == approx(waiting, rel=0.1)
    assert report["openmp"]["idle_s"] >= idle


@pytest.mark.parametrize("compiler", COMPILERS)
def test_idle_workers_are_charged_to_the_serial_part(user, teams, compiler):
    _, idle = two_times(user.run(teams(compiler), "uneven"))

    report = user.report()
    assert report["openmp"]["idle_s"] == Between(idle, (THREADS - 1) * report["wall_s"])
    assert report["openmp"]["idle_during"]["name"] == "serial"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_waiting_for_a_critical_section(user, teams, compiler):
    holding, entering = two_times(user.run(teams(compiler), "contend"))

    report = user.report()
    waits = [wait for wait in report["waits"] if wait["kind"] == "lock_contention"]
    name = report["paths"][waits[0]["path"]]["name"]
    assert name == f"!$omp critical @teams.c:{line_of('teams.c', 'contended')}"
    assert sum(wait["seconds"] for wait in waits) == Between(NEARLY * holding, entering)
    assert report["time"]["thread_waiting_s"] >= NEARLY * holding
    user.archive()


@pytest.mark.parametrize("compiler", COMPILERS)
def test_waiting_for_tasks_that_come_too_slowly(user, teams, compiler):
    making, rest = two_times(user.run(teams(compiler), "slow_producer"))

    finding = next(one for one in user.report()["findings"] if one["kind"] == "thread_imbalance")
    assert finding["seconds"] == Between(NEARLY * making, rest)
    assert "spends that time in" in finding["text"] and "!$omp single" in finding["text"]


def test_workers_that_libgomp_ends_have_left_their_barrier(user, teams):
    in_teams, idle = two_times(user.run(teams("gcc"), "shrinking"))

    report = user.report()
    barriers = [path["inclusive_s"] for path in report["paths"] if "barrier" in path["name"]]
    assert 0 < sum(barriers) == Between(0, in_teams)
    assert report["openmp"]["idle_s"] == Between(idle, 3 * report["wall_s"])
    user.archive()


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_pause_between_two_teams_is_no_time_in_a_barrier(user, teams, compiler):
    falls_asleep_soon = {"KMP_BLOCKTIME": "50"}
    in_teams, _ = two_times(user.run(teams(compiler), "paused_between", env=falls_asleep_soon))

    barriers = [path["inclusive_s"] for path in user.report()["paths"] if "barrier" in path["name"]]
    assert 0 < sum(barriers) == Between(0, in_teams)


@pytest.mark.parametrize("timer", ["perf event", "POSIX timer"])
def test_shares_of_functions_and_lines(user, program, timer):
    hot = program("hot.c", "-fomit-frame-pointer", plain=True)
    start = [hot, "without_perf"] if timer == "POSIX timer" else []
    result = user.run(*start, "unitrace", "run", hot, "shares", SAMPLE="1 kHz")

    report = user.report()
    larger, smaller = (
        sum(path["inclusive_s"] for path in report["paths"] if path["name"] == name)
        for name in ("three_quarters", "one_quarter")
    )
    true_larger, true_smaller = two_times(result)
    assert warnings(result) == []
    assert larger / (larger + smaller) == approx(
        true_larger / (true_larger + true_smaller), abs=0.03
    )
    assert any(
        path.startswith("main/") and path.endswith("/solve/one_quarter")
        for path in tree(report, frames=True)
    )
    hottest = report["lines"][0]
    assert (hottest["function"], hottest["line"]) == ("three_quarters", line_of("hot.c", "hottest"))
    assert f"hot.c:{hottest['line']} in three_quarters" in user.run("unitrace", "report").stdout
    assert [event.region for event in user.archive().frame_events].count("one_quarter") >= 4
