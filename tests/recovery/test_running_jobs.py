"""`report` and `view` on a job that is still running."""

import json
import signal
from contextlib import contextmanager

import children
import pytest
from harness import by_path, mpirun, only, said, warnings
from jobs import QUICK, Hung, drop_lock, eventually, from_afar
from viewer import Server, data_of


def unexpected(texts):
    return [text for text in texts if "UNITRACE_MAX_SIZE" not in text and "bound" not in text]


@contextmanager
def running(user, program, *arguments, **settings):
    """A job of until_go.c, which ends as if nobody had looked at it. Nothing stays in TMPDIR."""
    command = [*mpirun(2), program("until_go.c"), *arguments]
    job = user.start(*command, env=QUICK, OUTPUT="run", **settings)
    scratch = user.directory / "scratch"
    scratch.mkdir()
    user.environment["TMPDIR"] = str(scratch)
    try:
        eventually((user.directory / "started").exists)
        yield job
    finally:
        (user.directory / "go").touch()
        result = user.finish(job)
    report = user.report("run")
    assert (report["complete"], report["running"]) == (True, False)
    assert by_path(report)["all/solve"]["visits"] == int(result.stdout)
    assert unexpected(warnings(result)) == []
    assert list(scratch.iterdir()) == []


def names_in(run):
    return sorted(path.relative_to(run) for path in run.rglob("*"))


def test_the_report_so_far_in_every_format(user, program):
    def report(*flags):
        return user.run("unitrace", "report", *flags)

    with running(user, program, "0", "20"):
        names = names_in(user.directory / "run")
        so_far, newest = user.report(), user.report("--from", "-0.2")
        text, table, page = report(), report("--format=csv"), report("--format=html")
        with Server(user) as server:
            served = server.data()
        refused = user.run("unitrace", "diff", "run", "run", status=None)
        assert names_in(user.directory / "run") == names

    assert (so_far["running"], so_far["complete"], so_far["range"]) == (True, False, None)
    assert so_far["verdict"] == "findings" and "still running" in so_far["limits"][0]
    assert (so_far["waits"][0]["culprit_rank"], so_far["waits"][0]["cause"]["name"]) == (1, "solve")
    assert by_path(so_far)["all/solve"]["visits"] > 20
    # Both ranks are there up to one instant.
    assert newest["time"]["all_s"] == pytest.approx(0.4, abs=1e-6)
    assert newest["range"]["to_s"] == newest["range"]["run_s"] > so_far["wall_s"]
    assert "; still running\n" in text.stdout and text.stderr == ""
    assert only(said(table)).startswith("the job is still running") and "solve" in table.stdout
    assert all(data["running"] and data["trace"] for data in (data_of(page.stdout), served))
    assert refused.returncode != 0 and "still running" in said(refused)[0]
    user.archive()


def test_a_job_that_keeps_overwriting_its_trace(user, program):
    with running(user, program, "0", "10", "5000", MAX_SIZE="256K"):
        reports = [user.report() for _ in range(5)]

    for report in reports:
        assert [gap["kind"] for gap in report["gaps"]] == ["overwritten"]
        assert unexpected(report["warnings"]) == []


def test_a_child_that_keeps_overwriting_its_trace(user, program):
    job = user.start(*mpirun(1), program("busy_middle.c"), "children", "wait", MAX_SIZE="256K")
    try:
        eventually((user.directory / "started").exists)
        reports = [user.report() for _ in range(3)]
    finally:
        (user.directory / "go").touch()
        user.finish(job)

    for report in reports:
        assert [gap["kind"] for gap in report["gaps"]] == ["overwritten"]
        assert not any("journal" in text for text in report["warnings"])


def test_the_end_of_a_hung_job(user, program):
    with Hung(user, program, "receives", 2) as job:
        job.settled_status()
        report, text = user.report("--from=-.3"), user.run("unitrace", "report").stdout

    assert "has not returned" in report["findings"][0]["text"] and "\nNow:\n" in text
    assert {finding["kind"] for finding in report["findings"]} == {"unexplained"}


def test_a_sleep_lasts_up_to_now(user, software_events):
    source = '#include <unistd.h>\nint main(void) { return write(1, "\\n", 1) + sleep(60); }'
    (user.directory / "app.c").write_text(source)
    user.run("cc", "app.c", *user.flags("--libs"))
    job = user.start("./a.out")
    try:
        job.stdout.readline()
        eventually(lambda: user.runs() and user.report("--no-analysis")["time"]["sleeping_s"] > 0.3)
        time = user.report("--from=-.1")["time"]
    finally:
        job.kill()
        user.finish(job, status=None)

    assert time["sleeping_s"] == pytest.approx(time["all_s"], abs=1e-3)


def test_a_job_without_a_trace(user, program):
    with running(user, program, "0", "5", MODE="profile"):
        report = user.report()

    assert report["running"] and report["verdict"] != "healthy"
    assert by_path(report)["all/solve"]["visits"] > 5


def test_a_job_that_ends_meanwhile(user, program):
    with running(user, program, "20000", "1") as job:
        (user.directory / "go").touch()
        reports = [user.report("run")]
        while job.poll() is None:
            reports.append(user.report("run"))

    for report in reports:
        assert report["running"] or report["complete"]
        assert by_path(report)["all/MPI_Allreduce"]["visits"] == 40000
        assert report["waits"] and unexpected(report["warnings"]) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_files(user, program, number):
    with running(user, program, "2000", "1"):
        # Nobody reads the page, so the command cannot end by itself.
        command = user.start("env", "--default-signal", "unitrace", "report", "--format=html")
        assert command.stdout.read(1)
        assert list((user.directory / "scratch").glob("*/*/traces.otf2"))
        command.send_signal(number)
        assert command.wait(children.TIMEOUT_S) == -number
        user.finish(command, status=-number)


def test_ranks_on_other_nodes_are_shown_up_to_one_instant(user, program, unshare, node_memory):
    def look():
        command = from_afar(user, unshare, "unitrace", "report", "--format=json", "--from=-0.1")
        result = user.run(*command, status=None)
        report = result.returncode == 0 and json.loads(result.stdout)
        return report and report["running"] and "all/solve" in by_path(report) and report

    with running(user, program, "0", "30", CHECKPOINT=0.2):
        drop_lock(user.directory / "run")
        report = eventually(look)

    assert report["time"]["all_s"] == pytest.approx(0.2, abs=1e-6)
    assert any("last checkpoint" in text for text in report["warnings"])
