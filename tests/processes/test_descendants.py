"""The processes that a rank forks or starts are in its run."""

import contextlib
import os
import signal
import sys

import pytest
from children import is_gone
from harness import PROGRAMS, mpirun, only, recorded, said, tree, visits, warnings
from jobs import QUICK, eventually, files_of, status_of

FINISHED = ["profile.unitrace", "traces", "traces.def", "traces.otf2", "unitrace.run"]
LIMIT = 1000


@pytest.fixture
def serial(program):
    return program("descendants.c")


@pytest.fixture
def parallel(program):
    return program("descendants.c", "-DIN_JOB")


@pytest.fixture(params=[1, 2], ids=["serial", "mpi"])
def ranks(request):
    return request.param


@pytest.fixture
def job(program, ranks):
    if ranks == 1:
        return [program("descendants.c")]
    return [*mpirun(ranks), program("descendants.c", "-DIN_JOB")]


def processes(report, *keys, rank=0):
    return [tuple(row[key] for key in keys) for row in report["processes"] if row["rank"] == rank]


def creators(archive):
    """Each process of the archive that has a creator, with that creator, by their names."""
    groups = {group[0]: group for group in archive.definitions["LocationGroup"]}
    names = {number: archive.strings[group[1]] for number, group in groups.items()}
    return {names[number]: names[group[4]] for number, group in groups.items() if group[4] in names}


def pids_in(user, prefix):
    return [int(file.name.split("-")[1]) for file in user.directory.glob(f"{prefix}-*")]


def test_workers_that_end_in_each_way(user, job, ranks):
    result = user.run(*job, "workers_end_in_each_way")

    report = user.report()
    assert sorted(map(int, result.stdout.split())) == sorted([3 << 8, 4 << 8, 15, 9, 0] * ranks)
    assert warnings(result) == report["warnings"] == [] and report["complete"]
    assert tree(report)["parent/work"] == 25 * ranks and visits(report)["parent"] == ranks
    assert [(place["rank"], place["process"], place["kind"]) for place in report["locations"]] == [
        (rank, process, "thread") for rank in range(ranks) for process in range(6)
    ]
    assert processes(report, "end", "exit_status", rank=ranks - 1) == [
        ("exit", 3),
        ("exit", 4),
        *[("signal or exec", None)] * 3,
    ]
    assert visits(user.report("--rank", "0", "--process", "4"))["work"] == 5
    assert user.archive().visits_of("work") == 25 * ranks
    assert files_of(only(user.runs())) == FINISHED


def test_a_grandchild_is_under_its_parent(user, job, ranks):
    user.run(*job, "has_grandchildren")

    report, archive = user.report(), user.archive()
    assert processes(report, "process", "parent") == [(1, 0), (2, 1), (3, 0)]
    assert visits(user.report("--process", "1", "--thread", "1"))["on thread"] == 2 * ranks
    assert creators(archive)["Process 2 of rank 0"] == "Process 1 of rank 0"
    assert len(creators(archive)) == 3 * ranks and archive.visits_of("work") == 2 * ranks


def test_children_of_a_parent_that_has_had_no_event(user, serial):
    user.run("unitrace", "run", serial, "forks_before_its_first_event")

    assert processes(user.report(), "process", "parent") == [(1, 0), (2, 0), (3, 0)]
    assert user.archive().visits_of("work") == 3


def test_a_program_that_is_linked_statically(user):
    needs = [word for word in user.flags("--cflags", "--static", "--libs") if word != "-lunitrace"]
    archive = user.prefix / "lib/libunitrace.a"
    user.run("cc", "-D_GNU_SOURCE", PROGRAMS / "descendants.c", archive, *needs)
    user.run("./a.out", "workers_end_in_each_way")

    assert processes(user.report(), "exit_status")[:2] == [(3,), (4,)]
    assert user.archive().visits_of("work") == 25


def test_programs_join_and_tools_do_not(user, job, ranks):
    user.run(*job, "starts_programs")

    report = user.report()
    commands = [command.split()[1] for command, in processes(report, "command")]
    assert commands == ["helps", "starts_programs", "helps"]
    assert visits(report)["helper"] == user.archive().visits_of("helper") == 6 * ranks


@pytest.mark.parametrize("start", [[], ["unitrace", "run"]], ids=["relinked", "run"])
def test_programs_behind_shells(user, serial, start):
    commands = [f"{serial} helps", "ls | sort", f"sh -c '{serial} helps; true'"]
    commands += [f'cd / && env -i ASAN_OPTIONS="$ASAN_OPTIONS" {serial} helps']
    result = user.run(*start, serial, "runs_commands", *commands)

    report = user.report()
    assert warnings(result) == [] and len(user.runs()) == 1
    assert processes(report, "parent", "command") == [(0, f"{serial} helps")] * 3
    assert visits(report)["helper"] == 9


def test_a_relinked_program_in_a_script_under_unitrace_run(user):
    (user.directory / "idle.c").write_text("int main(void) { return 0; }")
    user.run("cc", "idle.c", "-o", "idle", *user.flags("--libs"))
    user.run("unitrace", "run", "sh", "-c", "./idle; true")

    assert user.report()["program"] == "idle"


def test_the_program_of_timeout_is_the_named_one(user, program):
    user.run("unitrace", "run", "timeout", "500", program("descendants.c", plain=True), "helps")

    assert user.report()["program"] == "descendants"


def test_a_daemon_whose_parent_has_had_no_event(user, program):
    user.run("unitrace", "run", program("descendants.c", plain=True), "becomes_a_daemon")
    user.run("unitrace", "recover")

    assert user.report()["program"] == "descendants" and list(user.directory.glob(".*")) == []


def test_the_work_of_a_child_that_has_left_nothing_is_mentioned(user, serial):
    user.run(serial, "loses_a_worker_without_events")

    assert "not recorded have used CPU time" in only(user.report()["warnings"])


def test_the_status_of_quick_exit_is_not_made_up(user, serial):
    user.run(serial, "has_a_child_that_exits_quickly")

    assert processes(user.report(), "end", "exit_status") == [("exit", None)]


def test_the_environment_is_unchanged(user, program, serial):
    plain = user.run(program("descendants.c", plain=True), "runs_commands", "env")

    assert user.run(serial, "runs_commands", "env").stdout == plain.stdout


def test_children_before_init_and_after_finalize(user, parallel):
    user.run(*mpirun(2), parallel, "starts_children_around_the_job")

    report = user.report()
    assert processes(report, "process", "parent", rank=1) == [(n, 0) for n in range(1, 6)]
    assert (visits(report)["work"], visits(report)["helper"]) == (6, 12)
    archive = user.archive()
    assert (archive.visits_of("work"), archive.visits_of("helper")) == (4, 6)
    assert os.listdir(user.directory) == [only(user.runs()).name]


def test_a_daemon_outlives_the_job(user, job, ranks):
    try:
        user.run(*job, "leaves_a_daemon")
        early = user.report()
    finally:
        (user.directory / "go").touch()
    eventually(lambda: all(map(is_gone, pids_in(user, "daemon"))))

    late = user.report()
    assert processes(early, "parent", "end")[1:] == [(1, "running")]
    assert processes(late, "parent", "end") == [(0, "exit"), (1, "exit")]
    assert (visits(early)["early"], visits(early)["late"]) == (2 * ranks, 0)
    assert (visits(late)["early"], visits(late)["late"]) == (2 * ranks, 3 * ranks)
    assert "but not in the trace" in only(late["warnings"])
    assert user.archive().visits_of("early") == 2 * ranks


def test_the_run_says_when_there_were_too_many_children(user, serial, sanitized):
    if sanitized:
        pytest.skip("it is a larger case of other tests, and a sanitizer makes forks slow")
    result = user.run(serial, "forks_many", str(LIMIT + 5), MODE="profile")

    report = user.report()
    assert f"only the first {LIMIT} child processes" in only(warnings(result))
    assert report["warnings"] == warnings(result)
    assert len(report["processes"]) == visits(report)["work"] == LIMIT


def test_children_are_sampled_and_their_files_are_seen(user, serial):
    user.run(serial, "has_children_without_regions", SAMPLE=1000, WRAP="io")

    burner, writer = user.report("--process", "1"), user.report("--process", "2")
    assert only(path for path in burner["paths"] if path["name"] == "burn")["sampled_s"] > 0
    assert visits(writer)["write"] == 1 and "burn" not in visits(writer)
    assert sum(user.archive().file_traffic()[1].values()) == 5


@pytest.mark.parametrize("settings", [{}, {"CHECKPOINT": "0.1"}], ids=["default", "checkpoints"])
def test_status_and_recovery_of_a_job_with_children(user, parallel, settings):
    process = user.start(*mpirun(2), parallel, "hangs_with_children", env=QUICK, **settings)
    try:
        eventually(lambda: len(pids_in(user, "hung")) == 4)
        status, text = status_of(user), user.run("unitrace", "status").stdout
    finally:
        for pid in pids_in(user, "hung"):
            with contextlib.suppress(ProcessLookupError):  # the launcher may have been quicker
                os.kill(pid, signal.SIGKILL)
        user.finish(process, status=None)
    eventually(lambda: all(map(is_gone, pids_in(user, "hung"))))
    user.run("unitrace", "recover")

    assert [(t["rank"], t["process"], t["path"][-1]) for t in status["threads"]] == [
        (rank, *place) for rank in (0, 1) for place in [(0, "parent hangs"), (2, "child hangs")]
    ]
    assert {thread["pid"] for thread in status["threads"]} == set(pids_in(user, "hung"))
    assert "ranks 0-1, process 2, for " in text
    counted, archive = visits(user.report()), user.archive(complete=False, killed=True)
    assert all(counted[name] == archive.visits_of(name) == 2 for name in ("work", "child hangs"))
    assert files_of(only(user.runs())) == FINISHED


def test_an_archive_that_is_written_later_has_the_children(user, job, ranks):
    user.run(*job, "workers_end_in_each_way", FINALIZE="later")
    before = visits(user.report())
    user.run("unitrace", "recover")

    assert before == visits(user.report())
    assert before["work"] == user.archive().visits_of("work") == 25 * ranks
    assert files_of(only(user.runs())) == FINISHED


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_multiprocessing(user, prefix, method):
    script = [sys.executable, PROGRAMS / "pool.py", prefix / "lib/libunitrace.so.0", method]
    result = user.run("unitrace", "run", *script, WRAP="none")

    assert result.stdout == "506\n" and warnings(result) == []
    assert visits(user.report())["task"] == user.archive().visits_of("task") == 12
    assert "task" not in visits(user.report("--process", "0"))


@pytest.mark.parametrize("start", ["mpirun -n 2", "UNITRACE_OUTPUT=inner"])
def test_a_job_that_a_program_starts_is_a_run_of_its_own(user, serial, parallel, start):
    user.run(serial, "runs_commands", f"{start} {parallel} has_grandchildren", OUTPUT="outer")

    outer = user.report("outer")
    inner = user.report(only(run for run in user.runs() if run.name != "outer"))
    assert outer["processes"] == [] and "has started other jobs" in only(outer["warnings"])
    assert len(inner["processes"]) == 3 * visits(inner)["MPI_Init"] > 0


def test_a_program_that_only_starts_the_rank_leaves_no_run(user, program, parallel):
    wrapper = [program("descendants.c", plain=True), "runs_commands"]
    result = user.run("unitrace", "run", *mpirun(2), *wrapper, f"{parallel} has_grandchildren")

    report = user.report()
    assert warnings(result) == report["warnings"] == [] and len(report["processes"]) == 6
    assert os.listdir(user.directory) == [only(user.runs()).name]


def test_what_a_rank_does_after_finalize_is_in_the_profile(user, parallel):
    result = user.run(*mpirun(2), parallel, "works_after_the_job")

    report = user.report()
    counted, late = tree(report), only(p for p in report["paths"] if p["name"] == "late")
    assert (counted["outer"], counted["outer/work"], counted["outer/late"]) == (2, 10, 2)
    assert late["per_rank"]["min_s"] > 0.04 and report["wall_s"] > 0.04
    assert warnings(result) == [] and "but not in the trace" in only(report["warnings"])
    assert len(report["locations"]) == 2 and user.archive().visits_of("work") == 4


@pytest.mark.parametrize("scenario, warns", [("idles", False), ("computes", True)])
def test_time_after_finalize_is_warned_of_only_if_it_is_work(user, parallel, scenario, warns):
    user.run(*mpirun(2), parallel, f"{scenario}_after_the_job")

    report = user.report()
    warning = "the time of ranks 0-1 after MPI_Finalize is in the profile, but not in the trace"
    root, *others = recorded(report)
    in_calls = sum(path["inclusive_s"] for path in others if path["name"].startswith("MPI_"))
    assert root["inclusive_s"] - in_calls >= 2 * 0.29
    assert report["warnings"] == [warning] * warns


def test_the_exit_message_and_the_report_name_the_children(user, serial):
    result = user.run(serial, "workers_end_in_each_way")

    text = user.run("unitrace", "report").stdout
    assert any(line.endswith("with 5 child processes") for line in said(result))
    assert "5 child processes, 6 threads" in text and ", exit status 3:" in text
    assert "process 9" in only(said(user.run("unitrace", "report", "--process", "9", status=1)))
