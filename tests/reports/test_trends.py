"""The run over time, the main loop, and the findings about its iterations."""

import random
import signal
import struct

import loop_profiles
import pytest
from harness import mpirun, only
from jobs import await_heartbeats, eventually, late_profiles
from loop_profiles import BIN_ROWS, BINS, LOOP, iteration
from profile_files import rewrite, sections_of

PARTS = "computing no_core mpi mpi_startup thread_waiting io sleeping unknown".split()


def of_iterations(report):
    return {f["kind"]: f for f in report["findings"] if f["kind"] in ("slowdown", "outlier")}


def series_of(report, name):
    """A main path's seconds in each interval."""
    over_time = report["over_time"]
    place = [path["name"] for path in over_time["paths"]].index(name)
    return [interval["paths_s"][place] for interval in over_time["intervals"]]


@pytest.fixture
def made_up(user):
    """The report on 1,000 iterations. Each function gives one rank's iteration by its number."""

    def report(*ranks, **options):
        ranks = [[times_of(number) for number in range(1000)] for times_of in ranks]
        return user.report(
            loop_profiles.write(user.directory / "profile.unitrace", ranks, **options)
        )

    return report


def steady(_):
    return iteration(solve=0.01)


def test_a_drift_on_one_rank(made_up):
    report = made_up(steady, lambda n: iteration(solve=0.01, search=0.02 * n / 1000), steady)

    slowdown = only(of_iterations(report).values())
    assert slowdown["kind"] == "slowdown" and slowdown["factor"] == pytest.approx(3, rel=0.02)
    assert (slowdown["cause"]["name"], slowdown["culprit_rank"]) == ("search", 1)
    assert slowdown["iteration"] == 0 and slowdown["to_s"] == pytest.approx(20, rel=0.01)
    assert slowdown["gain_s"] == pytest.approx(10, rel=0.02)
    assert slowdown["seconds"] == pytest.approx(30, rel=0.02)
    assert slowdown["share"] == pytest.approx(0.5, rel=0.02)
    assert report["main_loop"]["iterations"] == 1000


def test_a_step_is_placed(made_up):
    def stepping(number):
        return iteration(solve=0.01, write=0.03 * (number >= 700))

    slowdown = of_iterations(made_up(stepping, stepping, long_ones=[700]))["slowdown"]

    assert slowdown["factor"] == pytest.approx(4, rel=0.02) and "suddenly" in slowdown["text"]
    assert slowdown["iteration"] == pytest.approx(700, abs=25)
    assert slowdown["from_s"] == pytest.approx(7, abs=0.25)
    assert (slowdown["cause"]["name"], slowdown["culprit_rank"]) == ("write", None)


def test_communication_that_grows_on_all_ranks(made_up):
    def growing(number):
        return iteration(solve=0.01, MPI_Allreduce=0.02 * number / 1000)

    slowdown = of_iterations(made_up(growing, growing))["slowdown"]

    assert slowdown["cause"]["name"] == "MPI_Allreduce" and "on all ranks" in slowdown["text"]


def test_a_host_that_gets_busy_does_not_change_the_cause(made_up):
    def rank(turn):
        """Late in the run, the ranks lack a core in turns, and wait for each other."""
        return lambda n: iteration(
            solve=0.01 + 0.03 * n / 1000, held=5 * (n > 800 and n % 2 == turn)
        )

    slowdown = of_iterations(made_up(rank(0), rank(1)))["slowdown"]

    assert slowdown["factor"] == pytest.approx(4, rel=0.02) and slowdown["cause"]["name"] == "solve"


def test_a_rank_that_waits_for_none_has_its_own_loop(made_up):
    report = made_up(steady, lambda n: iteration(solve=0.005 + 0.01 * n / 1000), coupled=False)

    assert of_iterations(report)["slowdown"]["culprit_rank"] == report["main_loop"]["rank"] == 1


def test_an_outlier_among_slow_steps_of_output(made_up):
    def spiking(number):
        return iteration(solve=0.01, write=0.3 * (number % 200 == 99), repair=2 * (number == 640))

    found = of_iterations(made_up(steady, spiking, long_ones=[99, 299, 499, 640, 699, 899]))

    outlier = only(found.values())
    assert (outlier["kind"], outlier["iteration"], outlier["culprit_rank"]) == ("outlier", 640, 1)
    assert outlier["cause"]["name"] == "repair"
    assert (outlier["from_s"], outlier["to_s"]) == pytest.approx((7.3, 9.31))
    assert (outlier["iteration_s"], outlier["typical_s"]) == pytest.approx((2.01, 0.01))


def test_outliers_neither_hide_a_drift_nor_become_its_cause(made_up):
    def drifting(number):
        return iteration(solve=0.01, search=0.02 * number / 1000, repair=8 * (number in (910, 935)))

    found = of_iterations(made_up(drifting, long_ones=[910, 935]))

    assert found["slowdown"]["factor"] == pytest.approx(3, rel=0.02)
    assert [found[kind]["cause"]["name"] for kind in ("slowdown", "outlier")] == [
        "search",
        "repair",
    ]


def scattered(number):
    return iteration(solve=random.Random(number // 20).uniform(0.004, 0.016))


def calming(number):
    return iteration(solve=0.001, MPI_Allreduce=0.01, held=4 * (number < 500))


HARMLESS = {
    "no core in the second half": (lambda n: iteration(solve=0.01, held=3 * (n >= 500)), []),
    "no core in one iteration": (lambda n: iteration(solve=0.01, held=300 * (n == 640)), [640]),
    "a host that calms down": (calming, []),
    "warm-up": (lambda n: iteration(solve=3 if n == 1 else 0.01), [1]),
    "output": (lambda n: iteration(solve=0.01, write=n % 300 == 299), [299, 599, 899]),
    "output twice": (lambda n: iteration(solve=0.01, write=n in (400, 800)), [400, 800]),
    "speeding up": (lambda n: iteration(solve=0.03 - 0.02 * n / 1000), []),
    "scatter": (scattered, []),
    "a slow spell": (lambda n: iteration(solve=0.03 if 400 < n < 500 else 0.01), []),
}


@pytest.mark.parametrize("times_of, long_ones", HARMLESS.values(), ids=HARMLESS)
def test_no_finding_for(made_up, times_of, long_ones):
    other = calming if times_of is calming else steady
    report = made_up(other, times_of, long_ones=long_ones)

    assert report["main_loop"]["iterations"] == 1000 and of_iterations(report) == {}


def test_a_rank_that_polls_for_one_without_a_core(made_up):
    def polling(number):
        return iteration(solve=0.01, MPI_Test=1.5 * (number == 640), search=1.5 * (number == 640))

    held = HARMLESS["no core in one iteration"][0]

    assert of_iterations(made_up(polling, held, long_ones=[640])) == {}


def test_a_paused_loop_is_not_judged(made_up):
    def spiking(number):
        return iteration(solve=0.01, repair=2 * (number == 640))

    assert "outlier" in of_iterations(made_up(spiking, long_ones=[640]))
    assert of_iterations(made_up(spiking, long_ones=[640], was_paused=True)) == {}


def test_ten_thousand_ranks_with_few_bins(made_up):
    def drifting(number):
        return iteration(solve=0.01, search=0.02 * number / 1000, repair=3 * (number == 640))

    found = of_iterations(made_up(steady, drifting, steady, long_ones=[640], bins=16, copies=9998))

    assert [finding["culprit_rank"] for finding in found.values()] == [1, 1]


def test_the_text_has_phases_only_if_the_run_has_several(made_up, user):
    made_up(steady)
    assert "Over time" not in user.run("unitrace", "report", "profile.unitrace").stdout

    report = made_up(lambda n: iteration(solve=0.01) if n < 700 else iteration(write=0.01))

    first, second = report["over_time"]["phases"]
    assert (first["to_s"], second["io_s"]) == pytest.approx((7, 3), abs=0.01)
    assert series_of(report, "solve") == pytest.approx([0.1] * 70 + [0] * 30, abs=1e-6)
    text = user.run("unitrace", "report", "profile.unitrace").stdout
    assert "7.00s to  10.0s  100% I/O; 100% in write" in text


DAMAGES = {
    "a path that is not defined": (BIN_ROWS, lambda body: b"\xff" + body[1:]),
    "too few rows": (BIN_ROWS, lambda body: body[:-20]),
    "bins out of order": (BINS, lambda body: body[32:64] + body[:32] + body[64:]),
    "points out of order": (LOOP, lambda body: body[:32] + body[48:64] + body[32:48] + body[64:]),
    "too many points": (LOOP, lambda body: body[:8] + struct.pack("<I", 10**6) + body[12:]),
}


@pytest.mark.parametrize("tag, change", DAMAGES.values(), ids=DAMAGES)
def test_damage_is_refused(made_up, user, tag, change):
    made_up(steady)
    file = user.directory / "profile.unitrace"
    rewrite(file, [(t, change(body) if t == tag else body) for t, body in sections_of(file)])

    assert "it is damaged" in user.run("unitrace", "report", file, status=1).stderr


def check_totals(report, part=0.02):
    intervals = report["over_time"]["intervals"]
    all_s = sum(interval["all_s"] for interval in intervals)
    assert all_s == pytest.approx(report["time"]["all_s"], rel=part)
    assert sum(one[f"{key}_s"] for one in intervals for key in PARTS) == pytest.approx(all_s)


REAL = {
    "a call, in a trace": (1, [], {}),
    "a region, in a profile of two ranks": (2, ["marked"], {"MODE": "profile"}),
    "without samples": (1, ["marked"], {"SAMPLE": "off"}),
}


@pytest.mark.parametrize("ranks, words, settings", REAL.values(), ids=REAL)
def test_a_real_drift_and_outlier(user, program, ranks, words, settings):
    user.run(*mpirun(ranks), program("main_loop.c"), "drift", "spike", *words, **settings)

    report = user.report()
    loop, found = report["main_loop"], of_iterations(report)
    assert (loop["name"], loop["iterations"]) == ("step" if words else "MPI_Allreduce", 200)
    check_totals(report)
    # The loop computes for 0.85 s. Without samples, it is not known when it has lacked a core.
    if "SAMPLE" in settings and loop["to_s"] - loop["from_s"] > 0.95:
        return
    assert 3 < found["slowdown"]["factor"] < 8
    assert found["outlier"]["iteration"] == 120
    assert found["outlier"]["iteration_s"] == pytest.approx(0.25, rel=0.25)
    assert [finding["culprit_rank"] for finding in found.values()] == [ranks - 1] * 2
    if any(path["name"] == "repair" for path in report["paths"]):  # the kernel allows samples
        assert found["slowdown"]["cause"]["name"] == "search"
        assert found["outlier"]["cause"]["name"] == "repair"


def test_an_iteration_that_is_long_in_work_and_in_waiting_is_one_outlier(user, program):
    user.run(*mpirun(2), program("main_loop.c"), "spike", "uneven", MODE="profile")

    outlier = only(one for one in user.report()["findings"] if one["kind"] == "outlier")
    assert outlier["iteration"] == 120 and outlier["iteration_s"] == pytest.approx(0.25, rel=0.25)


def test_a_real_steady_loop_with_a_call_for_each_neighbour(user, program):
    user.run(*mpirun(1), program("main_loop.c"), "halo", "warm-up", "output")

    report = user.report()
    assert (report["main_loop"]["iterations"], report["main_loop"]["visits_in_iteration"]) == (
        200,
        6,
    )
    assert of_iterations(report) == {}


def report_on_shape(user, program, shape):
    user.run(*mpirun(1), program("loop_shapes.c", "-fopenmp"), shape)
    return user.report()


def has_samples(report):
    return any(path["name"] in ("solve", "fetch") for path in report["paths"])


# What marks an iteration, their number, the cause of a slowdown, and the outliers with their cause.
SHAPES = {
    "two_spikes": ("MPI_Barrier", 100, None, {70: "repair", 81: "repair"}),
    "three_spikes": ("MPI_Barrier", 100, None, {}),
    "spike_between_copies": ("MPI_Barrier", 100, None, {40: "repair"}),
    "jump": ("MPI_Barrier", 150, "repair", {}),
    "epochs": ("step", 120, "solve", {}),
    "unmarked_steps": ("MPI_Barrier", 120, "solve", {}),
    "slower_solver": ("MPI_Barrier", 30, "solve", {}),
    "stuck_solver": ("MPI_Barrier", 30, None, {20: "solve"}),
    "rarer_output": ("MPI_Allreduce", 1400, None, {}),
    "setup": ("MPI_Allreduce", 40, "solve", {}),
    "checkpoints": ("MPI_Barrier", 100, None, {}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_real_loop_with_the_shape(user, program, shape):
    name, iterations, slower, long_ones = SHAPES[shape]

    report = report_on_shape(user, program, shape)

    assert (report["main_loop"]["name"], report["main_loop"]["iterations"]) == (name, iterations)
    slowdown = of_iterations(report).get("slowdown")
    outliers = {one["iteration"]: one for one in report["findings"] if one["kind"] == "outlier"}
    assert (bool(slowdown), outliers.keys()) == (bool(slower), long_ones.keys())
    if has_samples(report):
        assert (slowdown and slowdown["cause"]["name"]) == slower
        assert {number: one["cause"]["name"] for number, one in outliers.items()} == long_ones


def test_a_worker_that_slows_down_is_the_cause_and_not_the_barrier(user, program):
    report = report_on_shape(user, program, "slower_worker")

    slowdown = of_iterations(report)["slowdown"]
    assert "barrier" not in slowdown["text"]
    if has_samples(report):
        assert slowdown["cause"]["name"] == "fetch" and "on thread 1" in slowdown["text"]


def test_a_killed_run_has_its_loop_and_the_call_that_it_was_stuck_in(user, program):
    job = user.start(program("main_loop.c"), "spike", "hang", OUTPUT="run", MODE="profile")
    try:
        assert job.stdout.readline() == "stuck\n"
        await_heartbeats([user.directory / "run/spool/0.state"])
    finally:
        job.kill()
    user.finish(job, status=-signal.SIGKILL)
    eventually(lambda: user.run("unitrace", "recover", "run", status=None).returncode == 0)

    report = user.report("run")
    last = report["over_time"]["intervals"][-1]
    assert series_of(report, "stuck")[-1] == pytest.approx(last["all_s"], rel=0.05)
    assert series_of(report, "stuck")[0] == 0
    assert of_iterations(report)["outlier"]["iteration"] == 120
    check_totals(report, part=0.1)


def test_work_after_mpi_finalize_is_on_the_same_axis(user, program):
    user.run(*mpirun(2), program("main_loop.c"), "marked", "drift", "late", OUTPUT="run")

    report = user.report("run")
    assert late_profiles(user.directory / "run") and report["main_loop"]["iterations"] == 200
    assert report["over_time"]["intervals"][-1]["to_s"] == pytest.approx(report["wall_s"], abs=0.05)
    check_totals(report)
