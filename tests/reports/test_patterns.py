"""Kinds of imbalance are told apart, in archives with exact times and in real jobs."""

import random

import pytest
from harness import line_of, mpirun, only
from otf2_files import Foreign
from plans import Plan
from pytest import approx


def summary(finding):
    return finding["kind"], finding["pattern"], finding["cause"]["name"], finding["culprit_ranks"]


@pytest.mark.parametrize(
    "ms, culprits",
    [([30, 30, 60, 30], [2]), ([30, 60, 30, 30, 60, 30], [1, 4]), ([20, 30, 40, 50], [3])],
)
def test_a_fixed_imbalance(simulate, ms, culprits):
    finding = only(simulate(Plan(len(ms)).work("solve", ms).meet().times(10))["findings"])

    assert summary(finding) == ("imbalance", "fixed", "solve", culprits)
    assert finding["seconds"] == approx(sum(max(ms) - own for own in ms) / 100)


@pytest.mark.parametrize("name", ["solve", "refine"])
def test_an_imbalance_that_rotates(simulate, name):
    plan = Plan(4)
    for turn in range(20):
        plan.work("solve", 20).work(name, {turn % 4: 40}).meet()

    finding = only(simulate(plan)["findings"])
    assert summary(finding) == ("moving_imbalance", "moving", name, [0, 1, 2, 3])
    assert [finding[key] for key in ("share", "gain_s", "even_gain_s")] == approx([0.5, 0.8, 0.6])


@pytest.mark.parametrize("is_last", [False, True])
def test_a_serial_part(simulate, is_last):
    plan = Plan(4).work("solve", 200).meet().work("output", {0: 1800})

    finding = only(simulate(plan if is_last else plan.meet())["findings"])
    assert summary(finding) == ("imbalance", "serial", "output", [0])
    assert (finding["gain_s"], finding["even_gain_s"]) == approx((1.8, 1.35))


def test_a_rank_that_only_receives_could_share_a_serial_part(simulate):
    finding = only(
        simulate(Plan(2).work("read", [0, 1000]).send(1, 0).work("read", [1, 0]))["findings"]
    )

    assert (finding["pattern"], finding["even_gain_s"]) == ("serial", approx(0.5, abs=0.002))


def test_a_serial_part_between_a_reduction_and_a_broadcast(simulate):
    """The others have left the reduction before the root comes."""
    plan = Plan(4).work("solve", [51, 50, 50, 50]).rooted("Reduce")
    plan.work("output", {0: 60}).rooted("Bcast")

    finding = only(simulate(plan.times(10))["findings"])
    assert summary(finding) == ("imbalance", "serial", "output", [0])


def test_ranks_that_take_turns_between_barriers(simulate):
    plan = Plan(4).work("solve", 10)
    for rank in range(4):
        plan.work("dump", {rank: 20}).meet()

    finding = only(simulate(plan.times(10))["findings"])
    assert summary(finding) == ("serialisation", "in_turn", "dump", [0, 1, 2, 3])
    assert finding["gain_s"] == approx(0.6)


def test_ranks_that_work_in_turn(simulate):
    plan = Plan(4)
    for rank in range(4):
        plan.work("sweep", {rank: 20}).send(rank, (rank + 1) % 4)

    finding = only(simulate(plan.times(20))["findings"])
    assert summary(finding) == ("serialisation", "in_turn", "sweep", [0, 1, 2, 3])
    assert finding["gain_s"] == approx(1.2, rel=0.05) and "even_gain_s" not in finding


def test_an_imbalance_within_a_communicator(simulate):
    plan = Plan(4, comms=[[0, 1], [2, 3]]).work("solve", [30, 30, 30, 60]).meet(1).meet(2)

    finding = only(simulate(plan.times(10))["findings"])
    assert summary(finding) == ("imbalance", "fixed", "solve", [3])
    assert finding["gain_s"] == approx(0.3)


def test_a_culprit_whose_total_is_no_larger_is_not_compared_by_totals(simulate):
    plan = Plan(2).work("solve", [0, 100]).meet().times(5)

    finding = simulate(plan.work("solve", [600, 0]).work("output", [0, 600]).meet())["findings"][0]
    assert "rank 1 at times takes longer than the others in solve" in finding["text"]


def test_an_imbalance_and_what_its_culprit_loses_in_calls_are_one_finding(simulate):
    plan = Plan(4).work("solve", 100).work("mesh", {1: 30}).work("MPI_Wtime", {1: 20}).meet()

    assert only(simulate(plan.times(10))["findings"])["cause"]["name"] == "mesh"


def farm(prepare_ms, task_ms):
    """Rank 0 gives a task to each of the others whenever it asks."""
    plan = Plan(4)
    for worker in 1, 2, 3:
        plan.send(worker, 0).work("prepare", {0: prepare_ms}).send(0, worker)
        plan.work("task", {worker: task_ms})
    return plan.times(15)


def test_a_slow_master(simulate):
    finding = simulate(farm(20, 10))["findings"][0]

    assert (finding["cause"]["name"], finding["culprit_rank"]) == ("prepare", 0)
    assert finding["gain_s"] == approx(farm(20, 10).seconds() - farm(0, 10).seconds(), rel=0.05)


def test_busy_workers_do_not_promise_more_than_their_idle_master_could_take_over(simulate):
    report = simulate(farm(0, 60))

    assert all(one["gain_s"] <= report["wall_s"] / 4 + 0.001 for one in report["findings"])


@pytest.mark.parametrize("call", [Plan.meet, Plan.shift])
def test_jitter_is_not_work_in_turn(simulate, call):
    plan, chance = Plan(4), random.Random(1)
    for _ in range(60):
        call(plan.work("solve", [20 + chance.expovariate(1 / 3) for _ in range(4)]))

    assert {finding["kind"] for finding in simulate(plan)["findings"]} == {"moving_imbalance"}


def test_ranks_that_start_at_other_times_do_not_work_in_turn(simulate):
    """A different rank is held up between the steps, which all take the same time."""
    plan = Plan(4)
    for turn in range(40):
        plan.work("MPI_Wtime", {turn % 4: 10}).work("solve", 20).meet()

    report = simulate(plan)
    assert "serialisation" not in [finding["kind"] for finding in report["findings"]]
    assert "solve" not in [cause["name"] for cause in report["causes"]]


def test_ranks_that_lose_their_cores_do_not_work_in_turn(user):
    """One rank after the other is late for want of a core, and takes a little longer too."""
    with Foreign(user.directory / "other", 4) as job:
        for turn in range(40):
            for rank in range(4):
                start, is_late = 40 * turn, rank == turn % 4
                end = start + 20 + 19 * is_late
                with job.inside(rank, "solve", start, end):
                    job.off_core(rank, end, no_core=16 * is_late)
                job.collective(rank, end, start + 40)

    report = user.report("other")
    assert [(c["kind"], c["seconds"]) for c in report["causes"]] == [
        ("no_core", 1.92),
        ("code", 0.36),
    ]
    assert "serialisation" not in [finding["kind"] for finding in report["findings"]]


def test_a_balanced_program_has_no_cause(simulate):
    report = simulate(Plan(4).work("solve", 20).shift().meet().times(20))

    assert report["findings"] == report["causes"] == []


def excess_in(user, program, fault):
    user.run(*mpirun(2), program("excesses.c"), fault)
    return only(one for one in user.report()["findings"] if one["kind"] == "imbalance")


def test_samples_name_the_function_that_only_one_rank_runs(user, program):
    finding = excess_in(user, program, "function")

    assert (finding["cause"]["name"], finding["culprit_ranks"]) == ("extra", [1])


def test_samples_name_the_line_that_only_one_rank_runs(user, program):
    finding = excess_in(user, program, "line")

    assert (finding["cause"]["name"], finding["culprit_ranks"]) == ("main", [1])
    assert finding["cause"]["site"]["line"] == line_of("excesses.c", "the excess */")


def test_code_that_a_whole_group_runs_is_no_cause_within_it(user, program):
    user.run(*mpirun(4), program("excesses.c"), "groups")

    causes = user.report()["causes"]
    ice, ocean = (sum(c["seconds"] for c in causes if c["name"] == n) for n in ("ice", "ocean"))
    assert ocean < ice / 2


def test_one_function_that_ranks_call_from_two_places_is_one_loss(user, program):
    user.run(*mpirun(2), program("excesses.c"), "turns")

    finding = only(one for one in user.report()["findings"] if "pattern" in one)
    assert finding["cause"]["name"] == "extra"
