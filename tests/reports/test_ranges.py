"""`report --from --to`: the whole report for a part of a run."""

import csv
import io
import random
import shutil

import pytest
from harness import by_path, mpirun, named_paths, only, said
from jobs import QUICK, die
from otf2.enums import MetricOccurrence
from otf2_files import Foreign
from plans import MS, Plan
from planted_delays import Program
from ranges import (
    added_up,
    amounts,
    flags_for,
    ns,
    reports_between,
    visits_reported,
    visits_within,
)
from viewer import Server, data_of


@pytest.fixture
def late(user):
    """Rank 0 waits from 200 to 990 ms for rank 1, which is in `assemble` from 100 ms on."""
    with Foreign(user.directory / "other", 2) as job:
        job.visit(0, "prepare", 0, 200), job.receive(0, 1, 200, 1000)
        job.visit(1, "prepare", 0, 100), job.visit(1, "assemble", 100, 990)
        job.send(1, 0, 990, 1000)


@pytest.fixture(scope="module")
def phases(new_user, program):
    """A user with a run of two_phases.c, and the time at which its second phase begins."""
    user = new_user()
    user.run(*mpirun(2), program("two_phases.c"), env=QUICK, OUTPUT="run")
    archive = user.archive()
    second = min(event.time for event in archive.all("Enter") if event.region == "second")
    return user, archive, second


def test_a_wait_that_straddles_both_edges_counts_with_its_part_and_keeps_its_cause(user, late):
    report = user.report("other", "--from", "0.3", "--to", "0.8")

    assert report["range"] == {"from_s": 0.3, "to_s": 0.8, "run_s": 1, "estimated": False}
    assert (report["wall_s"], report["time"]["all_s"]) == (0.5, 1)
    assert report["time"]["mpi_waiting_s"] == only(report["waits"])["seconds"] == 0.5
    assert report["efficiency"]["parallel"] == report["efficiency"]["load_balance"] == 0.5
    assert [(part["name"], part["seconds"]) for part in report["critical_path"]] == [
        ("assemble", 0.5)
    ]
    first = report["findings"][0]
    assert (first["culprit_rank"], first["cause"]["name"]) == (1, "assemble")
    assert (first["share"], first["gain_s"]) == (0.5, 0.5)
    assert (first["from_s"], first["to_s"]) == (0.3, 0.8)
    assert "prepare" not in by_path(report) and report["traffic"] == []


def test_a_negative_time_counts_from_the_end(user, late):
    assert user.report("other", "--from", "-0.7", "--to=-200MS") == user.report(
        "other", "--from=300ms", "--to=.8"
    )
    assert user.report("other", "--from", "-1h", "--to", "-0") == user.report("other")


def test_messages_that_straddle_an_edge_still_pair(user):
    with Foreign(user.directory / "other", 2) as job:
        for start in 0, 10, 700:
            job.send(1, 0, start, start + 1)
        job.receive(0, 1, 200, 300), job.receive(0, 1, 300, 400), job.receive(0, 1, 400, 710)
    report = user.report("other", "--from=0.1")

    assert [(wait["seconds"], wait["count"]) for wait in report["waits"]] == [(0.3, 1)]
    assert only(report["traffic"])["messages"] == 1
    assert by_path(report)["MPI_Recv"]["bytes_received"] == 24
    assert report["warnings"] == []


def test_a_running_total_grows_evenly_between_its_readings(user):
    with Foreign(user.directory / "other", 1) as job:
        metric = job.metric("cycles", MetricOccurrence.SYNCHRONOUS_STRICT)
        job.ranks[0].metric(0, metric, [500])
        job.visit(0, "solve", 0, 100, lambda writer: writer.metric(100, metric, [1500]))
    solve = by_path(user.report("other", "--from=10ms", "--to=40ms"))["solve"]

    assert solve["metrics"]["cycles"]["exclusive"] == 300


def test_adjacent_ranges_of_random_programs_add_up(user, archive_writer, seed):
    job, _ = Program(seed).run_with_main_loss()
    job.write(archive_writer, user.directory / "other")
    whole = user.report("other")
    draw = random.Random(seed)
    cuts = sorted(draw.sample(range(1, ns(whole["wall_s"])), 3))
    parts = reports_between(user, "other", cuts)

    assert added_up(parts) == amounts(whole)
    assert visits_reported(parts[1]) == visits_within(user.archive("other"), *cuts[:2])
    for part in parts:
        waiting = sum(wait["seconds"] for wait in part["waits"])
        assert sum(cause["seconds"] for cause in part["causes"]) == pytest.approx(waiting, rel=1e-3)
        assert sum(one["seconds"] for one in part["critical_path"]) <= part["wall_s"] + 1e-6
        assert not any("archive has" in text for text in part["warnings"])
        for finding in (one for one in part["findings"] if one["to_s"]):
            assert part["range"]["from_s"] <= finding["from_s"] <= finding["to_s"]
            assert finding["to_s"] <= part["range"]["to_s"]


def test_a_small_range_of_a_long_trace_leaves_the_index_as_it_is(user, simulate):
    whole = simulate(Plan(4).work("solve", [1, 1, 3, 1]).shift().meet().times(6000))
    files = sorted((user.directory / "other/unitrace.index").iterdir())
    stamps = [file.stat().st_mtime_ns for file in files]
    part = user.report("other", *flags_for(9001 * MS, 9301 * MS))

    assert by_path(part)["solve"]["visits"] == 400
    assert ns(by_path(part)["solve"]["inclusive_s"]) == 600 * MS
    assert ns(part["time"]["mpi_waiting_s"]) == 600 * MS
    assert part["findings"][0]["gain_s"] == pytest.approx(0.2, rel=0.02)
    assert added_up(reports_between(user, "other", [4000 * MS + 7, 9002 * MS])) == amounts(whole)
    assert sorted((user.directory / "other/unitrace.index").iterdir()) == files
    assert [file.stat().st_mtime_ns for file in files] == stamps
    assert user.report("other") == whole


def test_ranges_of_score_p_s_archives_add_up(user, pytestconfig):
    if not (folder := pytestconfig.getoption("reference_traces")):
        pytest.skip("there are no archives of Score-P, in ../shared or from --reference-traces")
    for anchor in sorted(folder.glob("*/traces.otf2")):
        run = shutil.copytree(anchor.parent, user.directory / anchor.parent.name)
        whole = user.report(run)
        cuts = [ns(share * whole["wall_s"]) for share in (0.5, 0.98, 0.995)]

        assert added_up(reports_between(user, run, cuts)) == amounts(whole), anchor


def test_a_real_run_s_ranges_agree_with_its_archive_and_add_up(phases):
    user, archive, second = phases
    start = min(event.time for event in archive.all("Enter") if event.region == "first")
    cuts = [(start + second) // 2, second + 30 * MS]
    parts = reports_between(user, "run", cuts)
    whole, added = amounts(user.report()), added_up(parts)

    assert visits_reported(parts[1]) == visits_within(archive, *cuts)
    # The profile has what comes after the trace's end in MPI_Finalize.
    for key in (whole | added).keys() - {"all", ("two_phases", "time"), ("MPI_Finalize", "time")}:
        assert added[key] == pytest.approx(whole[key], abs=1000 * ("time" in key)), key
    assert sum(only(part["counters"])["sum"] for part in parts) == 2 * sum(range(21))
    assert parts[2]["files"] == [] and len(parts[0]["files"]) == 2


def test_each_phase_has_its_own_frames_and_findings(phases, software_events):
    user, _, second = phases
    early, late = reports_between(user, "run", [second])

    assert "smooth" in {path["name"] for path in early["paths"]} - {
        p["name"] for p in late["paths"]
    }
    assert "sharpen" not in {path["name"] for path in early["paths"]}
    names = {path["id"]: name for name, path in named_paths(late, frames=True)}
    assert any("sharpen" in names.get(cause["path"], "") for cause in late["causes"])
    assert (late["waits"][0]["culprit_rank"], late["waits"][0]["ranks"]) == (1, [0])
    assert late["waits"][0]["seconds"] > 0.2


def test_a_frame_gets_the_time_that_the_calls_around_its_samples_hide(phases, software_events):
    user, _, _ = phases
    whole, nearly = (by_path(user.report(*flags), frames=True) for flags in ([], ["--from=1ns"]))

    for name in "first/smooth", "second/sharpen":
        assert nearly[name]["sampled_s"] == pytest.approx(whole[name]["sampled_s"], rel=0.1)


def test_what_is_not_known_for_a_range_is_left_out(phases):
    user, _, _ = phases
    report = user.report("--from=-0.3")

    assert (report["overhead"], report["peak_memory"], report["lines"]) == (None, None, [])
    assert report["metrics"] == [] and only(user.report()["metrics"])["name"] == "cells"
    assert {path["overhead_s"] for path in report["paths"]} == {None}
    assert report["verdict"] != "healthy" and "only a part" in report["limits"][0]
    assert user.report("--from=0", "--to=1d") == user.report()
    assert user.report("--from=-0.3", "--rank=1")["time"]["all_s"] <= 0.3


def test_the_waiting_of_threads_adds_up(user, teams):
    user.run(teams("gcc"), "uneven", OUTPUT="run", env={"OMP_NUM_THREADS": "3"})
    whole = user.report()
    parts = reports_between(user, "run", [ns(share * whole["wall_s"]) for share in (0.3, 0.6)])
    expected, added = amounts(whole), added_up(parts)

    assert whole["waits"]
    for key in (expected | added).keys():
        # A thread's root begins some time before its first event.
        if key not in ("all", ("(threads)", "time")):
            assert added[key] == pytest.approx(expected[key], abs=MS * ("time" in key)), key


def test_every_format_says_which_part_it_covers(user, late):
    def report(*more):
        return user.run("unitrace", "report", "other", "--from=.3", "--to=.8", *more)

    table = report("--format=csv")
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(table.stdout))}

    assert report().stdout.startswith("program from 0.300s to 0.800s of 1.00s: 2 ranks")
    assert only(said(table)) == "this is the part from 300ms to 800ms"
    assert float(rows["assemble"]["inclusive_s"]) == 0.5
    with Server(user, "other", "--from=.3", "--to=.8") as server:
        for data in data_of(report("--format=html").stdout), server.data():
            assert (data["trace"]["from"], data["trace"]["to"]) == (300 * MS, 800 * MS)
            assert data["allTime"] == 1000 * MS and "from 0.300s to 0.800s" in data["limits"][0]


@pytest.mark.parametrize(
    "flags, status, words",
    [
        (["--from=soon"], 2, "such as 1.5"),
        (["--to=nan"], 2, "such as 1.5"),
        (["--from=-1", "--to=-2"], 2, "before --to"),
        (["--from=-0.1", "--to=0.5"], 1, "they are 900ms and 500ms"),
        (["--to=-5"], 1, "before --to"),
        (["--from=3"], 1, "ends at 1.00s"),
    ],
)
def test_a_range_without_time_is_refused(user, late, flags, status, words):
    assert words in only(said(user.run("unitrace", "report", "other", *flags, status=status)))


def test_a_range_needs_a_trace_which_a_killed_job_has(user):
    source = "#include <signal.h>\n#include <unistd.h>\n#include <unitrace.h>\nint main(void) {"
    source += 'unitrace_begin("solve"); usleep(50000); unitrace_begin("end"); raise(SIGKILL); }'
    (user.directory / "app.c").write_text(source)
    user.run("cc", "app.c", *user.flags("--cflags", "--libs"))
    die(user, "./a.out", OUTPUT="run")
    die(user, "./a.out", OUTPUT="untraced", MODE="profile")

    assert by_path(user.report("run", "--from=-20ms"))["solve"]["inclusive_s"] == 0.02
    assert user.report("untraced", "--from=-20ms")["range"]["estimated"]
