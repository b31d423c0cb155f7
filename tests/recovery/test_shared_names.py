"""No job or command destroys a run, whatever happens to its name and whatever the locks do."""

import contextlib
import errno
import glob
import os
import shutil
import signal
import time
from pathlib import Path

import pytest
from children import is_gone
from harness import mpirun, only, said, visits, warnings
from jobs import QUICK, eventually, files_of, from_afar, on_nodes, spools_in

STEPS = 10_000  # more than one window of the journal holds
FINISHED = ["profile.unitrace", "traces", "traces.def", "traces.otf2", "unitrace.run"]
LOCAL_LOCKS = ["flock=0", f"lockf={errno.ENOLCK}"]
NO_LOCKS = [f"flock={errno.ENOSYS}", f"lockf={errno.ENOSYS}"]
LOCKS = pytest.mark.parametrize("locks", [LOCAL_LOCKS, NO_LOCKS], ids=["local", "none"])


class Job:
    """A job of programs/paced.c that has come to its wait. With 0 ranks, it does not use MPI."""

    def __init__(self, user, program, name, *ways, ranks=0, before=(), steps=STEPS, **settings):
        self.user, self.name, self.half = user, name, max(ranks, 1) * steps
        command = [*before, program("paced.c", *([] if ranks else ["-DSERIAL"])), name, str(steps)]
        self.process = user.start(
            *(mpirun(ranks) if ranks else []),
            *command,
            *ways,
            env=QUICK,
            **{"OUTPUT": "run", "THROTTLE": "off", **settings},
        )
        files = [user.directory / f"{name}.{rank}" for rank in range(max(ranks, 1))]
        eventually(lambda: all(f.exists() and f.read_text().endswith("\n") for f in files))
        self.pids = [int(file.read_text()) for file in files]

    def send(self, number):
        for pid in self.pids:
            with contextlib.suppress(ProcessLookupError):  # the launcher may have been quicker
                os.kill(pid, number)

    def suspend(self):
        def has_stopped(thread):
            return (thread / "stat").read_text().rpartition(")")[2].split()[0] == "T"

        self.send(signal.SIGSTOP)
        for pid in self.pids:
            eventually(lambda: all(map(has_stopped, Path(f"/proc/{pid}/task").iterdir())))

    def end(self, status=0):
        (self.user.directory / f"{self.name}.go").touch()
        self.result = self.user.finish(self.process, status)
        eventually(lambda: all(map(is_gone, self.pids)))
        return self

    def assert_is_in(self, run, halves=2, files=FINISHED, complete=True):
        counted = visits(self.user.report(run, "--no-analysis"))[self.name]
        archive = self.user.archive(run, complete=complete)
        assert counted == archive.visits_of(self.name) == halves * self.half
        assert files_of(self.user.directory / run) == sorted(files)


@pytest.fixture
def job(user, program):
    started = []

    def start(*arguments, **options):
        started.append(Job(user, program, *arguments, **options))
        return started[-1]

    yield start
    for left in (one for one in started if one.process.returncode is None):
        left.send(signal.SIGKILL)
        user.finish(left.process, status=None)


@pytest.fixture
def lacking(program):
    return lambda *calls: [program("lacking.c", plain=True), *calls]


@pytest.fixture
def afar(user, unshare, lacking):
    """The start of a command on another host, which sees none of this one's locks."""
    return from_afar(user, unshare, *lacking(*LOCAL_LOCKS))


def let_time_pass(run):
    """As if nothing there had changed for an hour."""
    for path in [run / "spool", *run.glob("spool/draft/**/*")]:
        os.utime(path, (time.time() - 3600,) * 2)


@pytest.mark.parametrize(
    "ways, options, place",
    [
        ([], {"ranks": 2}, "far/away"),
        (["snapshots"], {"ranks": 2, "CHECKPOINT": 0.05}, "old"),
        (["closes", "snapshots"], {"steps": 1000}, "old"),
    ],
)
def test_a_job_follows_its_directory_when_that_is_moved(user, job, ways, options, place):
    first = job("first", *ways, **options)
    (user.directory / "far").mkdir()
    (user.directory / "run").rename(user.directory / place)
    second = job("second", ranks=2).end()

    assert said(first.end().result)[-1] == f"next: unitrace report {place}"
    first.assert_is_in(place, files=FINISHED + [way for way in ways if way == "snapshots"])
    second.assert_is_in("run")


@pytest.mark.parametrize("options", [{"ranks": 2}, {"ranks": 2, "FINALIZE": "later"}])
def test_a_job_whose_directory_is_removed_gets_a_new_one(user, job, options):
    first = job("first", **options)
    shutil.rmtree(user.directory / "run")
    second = job("second", ranks=2)

    assert "a new directory, run-2" in only(warnings(first.end().result))
    user.run("unitrace", "recover", "run-2")
    first.assert_is_in("run-2")
    second.end().assert_is_in("run")


def test_a_job_that_has_closed_its_files_does_not_open_the_next_job_s(user, job):
    """The new files often get the inode numbers of the removed ones."""
    first = job("first", "closes")
    shutil.rmtree(user.directory / "run")
    second = job("second")
    first.end()

    assert visits(user.report("run-2"))["first"] == 2 * STEPS
    second.end().assert_is_in("run")


@LOCKS
def test_a_live_run_is_left_alone_without_locks(user, job, lacking, locks):
    first = job("first", before=lacking(*locks), CHECKPOINT=60)
    second = job("second", before=lacking(*locks), CHECKPOINT=60).end()
    refused = user.run(*lacking(*locks), "unitrace", "recover", "run", status=1)

    assert "another job is writing to run" in only(warnings(second.result))
    assert "still running" in only(said(refused))
    assert all(file.exists() for file in on_nodes(user.directory / "run"))
    first.end().assert_is_in("run")
    second.assert_is_in("run-2")


@LOCKS
def test_a_killed_run_makes_way_without_locks(user, job, lacking, locks):
    first = job("first", "dies", before=lacking(*locks)).end(status=None)
    job("second", before=lacking(*locks)).end().assert_is_in("run")
    user.run(*lacking(*locks), "unitrace", "recover", "run.1")

    first.assert_is_in("run.1", complete=False)


def test_jobs_that_start_at_once_keep_their_results_without_locks(user, program, lacking):
    command = [*lacking(*LOCAL_LOCKS), program("regions.c"), "named_by_arguments"]
    jobs = [user.start(*command, f"job {number}", OUTPUT="same") for number in range(16)]
    for process in jobs:
        assert all("another job" in text for text in warnings(user.finish(process)))

    names = [visits(user.report(run, "--no-analysis")) for run in user.runs()]
    found = [only(name for name in run if name.startswith("job ")) for run in names]
    assert sorted(found) == sorted(f"job {number}" for number in range(16))
    assert all(files_of(run) == FINISHED for run in user.runs())


def test_a_job_on_another_host_is_left_alone(user, job, afar):
    first = job("first", before=afar, CHECKPOINT=0.2)
    second = job("second").end()

    first.end().assert_is_in("run")
    second.assert_is_in("run-2")


def test_a_suspended_job_that_is_moved_for_dead_goes_on_there(user, job, afar):
    first = job("first", "snapshots", before=afar, CHECKPOINT=0.2)
    first.suspend()
    let_time_pass(user.directory / "run")
    second = job("second")
    first.send(signal.SIGCONT)

    first.end().assert_is_in("run.1", files=[*FINISHED, "snapshots"])
    second.end().assert_is_in("run")


@pytest.mark.parametrize("ways", [[], ["dies"]], ids=["ends", "dies"])
def test_recover_loses_nothing_of_a_suspended_job(user, job, afar, node_memory, ways):
    paused = job("paused", *ways, ranks=2 * (not ways), CHECKPOINT=0.05)
    eventually(lambda: len(list(user.directory.glob("run/spool/*.checkpoint"))) == len(paused.pids))
    paused.suspend()
    told = said(user.run(*afar, "unitrace", "recover", "run"))
    assert not user.report("run")["complete"]
    paused.send(signal.SIGCONT)
    paused.end(status=None if ways else 0)
    user.run("unitrace", "recover", "run")

    paused.assert_is_in("run", complete=not ways)
    assert "the spools stay in run/spool" in told[-1] and spools_in(node_memory) == []


def test_recover_from_checkpoints_leaves_the_rest_to_be_had(user, job, afar, node_memory):
    killed = job("killed", "dies", CHECKPOINT=0.05)
    eventually((user.directory / "run/spool/0.checkpoint").exists)
    killed.end(status=None)
    user.run(*afar, "unitrace", "recover", "run")
    # Each of these jobs moves what it finds: the first the run, the second the node's files.
    job("next").end()
    job("other", OUTPUT="other", CHECKPOINT=60).end()
    assert spools_in(node_memory) == []
    user.run(*afar, "unitrace", "recover", "run.1")

    killed.assert_is_in("run.1", complete=False)


def test_a_later_recover_has_all_that_an_earlier_one_had(user, job):
    killed = job("killed", ranks=2, SPOOL="node", CHECKPOINT="off")
    killed.suspend()
    killed.send(signal.SIGKILL)
    killed.end(status=None)
    node, away = user.directory / "node", user.directory / "away"
    away.mkdir()
    for file in list(node.glob(".*-1.*")):
        file.rename(away / file.name)
    user.run("unitrace", "recover", "run")
    shutil.rmtree(node)
    away.rename(node)
    user.run("unitrace", "recover", "run")

    killed.assert_is_in("run", halves=1, complete=False)


@pytest.mark.parametrize("hosts", ["one", "several", "unborn"])
def test_recover_many_times_at_once(user, job, lacking, request, hosts):
    before = lacking(*LOCAL_LOCKS)
    if hosts == "unborn":
        # Under a launcher, a program has no directory until it calls MPI_Init or ends.
        launched = ["env", "OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=2"]
        killed = job("killed", "dies", before=launched, steps=3 * STEPS)
    else:
        killed = job("killed", "dies", steps=3 * STEPS)
    killed.end(status=None)
    assert (user.runs() == []) == (hosts == "unborn")
    prefixes = [before, request.getfixturevalue("afar") if hosts == "several" else before] * 2
    processes = [user.start(*prefix, "unitrace", "recover", "run") for prefix in prefixes]
    results = [user.finish(process, status=None) for process in processes]

    assert sum("next: unitrace report run" in said(result) for result in results) == 1
    assert all(r.returncode == 0 or "being recovered" in said(r)[-1] for r in results)
    assert user.runs() == [user.directory / "run"]
    killed.assert_is_in("run", complete=False)


def test_a_suspended_recover_that_is_taken_over_changes_nothing(user, job, afar):
    killed = job("killed", "dies", steps=50 * STEPS).end(status=None)
    run = user.directory / "run"
    first = user.start("unitrace", "recover", "run")
    while not (glob.glob(f"{run}/spool/draft/command-*") or (run / "traces").exists()):
        assert first.poll() is None or (run / "traces").exists()
    first.send_signal(signal.SIGSTOP)
    try:
        user.run(*afar, "unitrace", "recover", "run")
        written = {file: file.read_bytes() for file in run.rglob("*") if file.is_file()}
    finally:
        first.send_signal(signal.SIGCONT)
    user.finish(first, status=None)

    assert {file: file.read_bytes() for file in run.rglob("*") if file.is_file()} == written
    assert visits(user.report("run", "--no-analysis"))["killed"] == 2 * killed.half
    assert files_of(run) == FINISHED


def test_snapshots_move_with_their_run_and_the_program_s_own_stay(user, job):
    job("first", "snapshots").end()
    (user.directory / "run/snapshots/state.h5").write_text("the program's")
    job("second", "snapshots").end()
    job("third").end()

    assert files_of(user.directory / "run/snapshots") == ["state.h5"]
    for run, name in [("run.1", "first"), ("run.2", "second")]:
        assert visits(user.report(f"{run}/snapshots/middle.0"))[name] == STEPS


@pytest.mark.parametrize("name", ["traces.otf2", "traces/notes.txt"])
def test_the_program_s_files_with_an_archive_s_name_stay(user, job, name):
    running, file = job("running"), user.directory / "run" / name
    file.parent.mkdir(exist_ok=True)
    file.write_text("the program's")

    assert "other files there have its name" in only(warnings(running.end().result))
    user.run("unitrace", "recover", "run", status=1)
    assert file.read_text() == "the program's"
    shutil.move(user.directory / "run" / name.split("/")[0], user.directory / "kept")
    user.run("unitrace", "recover", "run")
    running.assert_is_in("run")


ENOTSUPP = 524  # the kernel's own, which NFS and Lustre let through


@pytest.mark.parametrize("error", [ENOTSUPP, errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP])
def test_an_archive_of_several_chunks_without_fallocate(user, job, lacking, error):
    result = job("long", before=lacking(f"fallocate={error}"), steps=10 * STEPS).end().result
    printed = user.run("sh", "-c", "otf2-print run/traces.otf2 | grep -c 'LEAVE.*\"long\"'")

    assert (user.directory / "run/traces/0.evt").stat().st_size > 2 * 1024 * 1024
    assert int(printed.stdout) == 20 * STEPS and not any("space" in w for w in warnings(result))
    assert files_of(user.directory / "run") == FINISHED


@pytest.mark.parametrize("size, ranks", [("12m", 0), ("26m", 2), ("40m", 0)])
def test_a_quota_that_is_reached_without_fallocate(user, program, lacking, unshare, size, ranks):
    """A quota shows only when a write fails. The largest disk has room for the archive."""
    script = 'mkdir disk && mount -t tmpfs -o size=$0 none disk && "$@" && cp -r disk/run .'
    paced = program("paced.c", *([] if ranks else ["-DSERIAL"]))
    command = [*lacking(f"fallocate={errno.EOPNOTSUPP}"), paced]
    (user.directory / "long.go").touch()
    words = [*(mpirun(ranks) if ranks else []), *command, "long", "400000"]
    settings = {"OUTPUT": "disk/run", "THROTTLE": "off", "MAX_SIZE": "off"}
    result = user.run(*unshare, "sh", "-c", script, size, *words, **settings)

    assert any("not be written (No space left" in w for w in warnings(result)) == (size != "40m")
    user.run("unitrace", "recover", "run")
    assert visits(user.report("run", "--no-analysis"))["long"] == 800_000 * max(ranks, 1)
    assert files_of(user.directory / "run") == FINISHED


OPTIONAL = "fallocate flock lockf sendfile statfs sync truncate utime mknod link".split()


@pytest.mark.parametrize("calls", [["sendfile"], OPTIONAL], ids=["sendfile", "all"])
@pytest.mark.parametrize("ending", ["later", "dies"])
def test_a_file_system_without_the_optional_calls(user, job, lacking, node_memory, calls, ending):
    before = lacking(*(f"{call}={errno.EINVAL}" for call in calls))
    settings = {"FINALIZE": "later", "SPOOL": "node"} if ending == "later" else {"CHECKPOINT": 60}
    job("earlier", before=before).end()
    ended = job("ended", ending, before=before, **settings).end(status=None)
    job("other", before=before, OUTPUT="other", CHECKPOINT=60).end().assert_is_in("other")

    assert not list(user.directory.glob("node/.*")) and spools_in(node_memory) == []
    user.run(*before, "unitrace", "recover", "run")
    ended.assert_is_in("run", complete=ending == "later")
    assert visits(user.report("run.1"))["earlier"] == 2 * STEPS
