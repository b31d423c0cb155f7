"""unitrace export perfetto."""

from collections import Counter

import pytest
from harness import mpirun, only, recorded, said, warnings
from otf2.enums import MetricOccurrence
from otf2_files import Foreign
from perfetto_files import Perfetto

EXPORT = ["unitrace", "export", "perfetto"]
MS = 1_000_000


def exported(user, *arguments):
    user.run(*EXPORT, *arguments, "-o", "trace")
    return Perfetto(user.directory / "trace")


def test_totals_equal_the_report_s(user, program):
    user.run(*mpirun(3), program("hybrid.c"), OUTPUT="run")

    trace, report = exported(user), user.report("--flat")
    rows = [row for row in recorded(report) if row["name"] not in ("hybrid", "(threads)")]
    assert Counter(name for _, name, _, _ in trace.calls) == {r["name"]: r["visits"] for r in rows}
    for row in rows:
        ns = sum(end - begin for _, name, begin, end in trace.calls if name == row["name"])
        assert ns == pytest.approx(1e9 * row["inclusive_s"], abs=2 * row["visits"])
    assert len(trace.flows) == len(user.archive().messages()) > 0
    assert sum(flow[4] for flow in trace.flows) == sum(pair["bytes"] for pair in report["traffic"])


def test_counters(user, program):
    user.run(program("regions.c"), "counters")

    finite = [value for value in user.archive().series("residual") if abs(value) < float("inf")]
    assert exported(user).counters["residual", "m/s"] == finite != []


@pytest.fixture
def three(user):
    with Foreign(user.directory / "other", 3) as other:
        for rank in range(3):
            other.visit(rank, "work", 0, 100)
        other.send(0, 1, 100, 110), other.send(0, 2, 110, 120), other.send(0, 1, 300, 310)
        other.receive(1, 0, 100, 115), other.receive(1, 0, 115, 315), other.receive(2, 0, 100, 125)


def test_some_ranks_and_a_time(user, three):
    trace = exported(user, "other", "--ranks", " 0 - 1 ", "--from=50ms", "--to", "0.2")

    assert sorted(
        (rank, name, begin // MS, end // MS) for rank, name, begin, end in trace.slices
    ) == [
        (0, "MPI_Send", 100, 110),
        (0, "MPI_Send", 110, 120),
        (0, "work", 50, 100),
        (1, "MPI_Recv", 100, 115),
        (1, "MPI_Recv", 115, 200),
        (1, "work", 50, 100),
    ]
    assert trace.flows == [(0, 1, 100 * MS, 115 * MS, 8)]
    assert trace.lone_ends == [(0, "send", 110 * MS, 8)]


def test_a_time_from_the_end(user, three):
    trace = exported(user, "other", "--from=-10ms")

    assert sorted(trace.slices) == [
        (0, "MPI_Send", 305 * MS, 310 * MS),
        (1, "MPI_Recv", 305 * MS, 315 * MS),
    ]


def test_a_time_of_a_profile_s_format(user, three):
    user.run("unitrace", "export", "folded", "other", "--from=50ms", "--to=-215ms", "-o", "out")

    assert f"program;work {3 * 50 * MS}" in (user.directory / "out").read_text().splitlines()


def test_a_message_whose_other_end_the_trace_lacks(user):
    with Foreign(user.directory / "other", 2) as other:
        other.send(0, 1, 100, 110), other.receive(0, 1, 200, 210), other.visit(1, "work", 0, 300)

    ends = sorted(exported(user, "other").lone_ends)
    assert ends == [(0, "receive", 210 * MS, 8), (0, "send", 100 * MS, 8)]


@pytest.mark.parametrize("window, first", [([], 0), (["--from=0.05", "--to=0.15"], 50)])
def test_a_rate_holds_for_the_time_in_which_it_was_counted(user, window, first):
    with Foreign(user.directory / "other", 1) as other:
        steps = other.metric("steps", MetricOccurrence.SYNCHRONOUS_STRICT)
        writer = other.ranks[0]
        writer.metric(0, steps, 0), writer.enter(0, other.region("outer"))
        writer.metric(100, steps, 1), writer.enter(100, other.region("busy"))
        writer.metric(600, steps, 501), writer.leave(600, other.region("busy"))
        writer.leave(600, other.region("outer"))

    trace = exported(user, "other", *window)
    assert trace.counters["steps per second", "#"] == [10, 1000]
    assert trace.counter_times["steps per second"] == [first * MS, 100 * MS]


def test_calls_that_only_the_report_has_are_named(user, teams):
    user.run(teams("gcc"), "hot_locks")

    throttled = sum("throttled" in path for path in user.report()["paths"])
    warning = only(warnings(user.run(*EXPORT, "-o", "trace")))
    assert f"lacks calls that the report counts, on {throttled} throttled call path" in warning


@pytest.mark.parametrize(
    "flags, status, cause",
    [
        (["--ranks=2-1"], 2, "such as 0-3,8"),
        (["--ranks="], 2, "such as 0-3,8"),
        (["--from=soon"], 2, "such as 1.5"),
        (["--from=2", "--to=1"], 2, "before --to"),
        (["--ranks=9"], 1, "no event on those ranks"),
        (["--from=9"], 1, "at those times"),
    ],
)
def test_a_bad_choice_is_named_and_leaves_no_file(user, three, flags, status, cause):
    assert cause in only(said(user.run(*EXPORT, "other", *flags, "-o", "trace", status=status)))
    assert not (user.directory / "trace").exists()


def test_a_run_without_a_trace(user, program):
    user.run(program("regions.c"), "nested", MODE="profile")

    assert "has no trace" in only(said(user.run(*EXPORT, "-o", "trace", status=1)))
