"""unitrace recover, and the runs that need it."""

import fcntl
import glob
import os
import random
import shutil
import signal
import struct
import time
from pathlib import Path

import pytest
from harness import (
    OWN_RANK,
    PROGRAMS,
    by_path,
    line_of,
    mpirun,
    only,
    said,
    tree,
    visits,
    warnings,
)
from jobs import (
    Hung,
    die,
    drop_lock,
    eventually,
    files_of,
    from_afar,
    on_nodes,
    spools_in,
    status_of,
)
from spool_files import LOCATION_TAG, USED_AT, blocks_of

STEPS = 10_000
FINISHED = ["profile.unitrace", "traces", "traces.def", "traces.otf2", "unitrace.run"]


@pytest.fixture
def end(user, program):
    def ended(how="kill", ranks=3, *more, **settings):
        result = die(
            user, *mpirun(ranks), program("endings.c"), how, *more, OUTPUT="run", **settings
        )
        return user.directory / "run", result

    return ended


def recover(user, *arguments, **options):
    return user.run("unitrace", "recover", *arguments, **options)


def assert_whole(user, run="run", ranks=3, steps=STEPS):
    assert visits(user.report(run))["step"] == ranks * steps
    archive = user.archive(run, complete=False)
    assert archive.visits_of("step") == ranks * steps and len(archive.messages()) == 3 * ranks
    assert files_of(user.directory / run) == FINISHED
    return archive


@pytest.mark.parametrize("how", "kill term crash abort _exit exec exit".split())
def test_each_way_to_end_on_one_rank(user, end, how):
    end(how)
    before = user.report()
    told = warnings(recover(user))

    line = line_of("endings.c", "in vain")
    waiting = f"endings > last > MPI_Recv, from main at endings.c:{line}"
    assert f"at the end, ranks 0, 2 were in {waiting}" in told
    assert any(text.startswith("at the end, rank 1 was in endings > last > doom") for text in told)
    report = user.report()
    assert before["paths"] == report["paths"] and not report["complete"]
    assert report["locations"][0]["ended_in"] == {
        "path": ["endings", "last", "MPI_Recv"],
        "site": by_path(report)["last/MPI_Recv"]["site"],
        "waiting_for": "receive from rank 1, tag 5, on MPI_COMM_WORLD",
    }
    # They waited while rank 1 slept, although that left no event of theirs.
    assert by_path(report)["last/MPI_Recv"]["inclusive_s"] > 0.05
    assert "rank 0, thread 0: in MPI_Recv" in user.run("unitrace", "report").stdout
    assert not assert_whole(user).properties["OTF2::MPI_COMMUNICATION_COMPLETE"]


@pytest.mark.parametrize("settings", [{}, {"CHECKPOINT": 60}, {"SPOOL": "node"}])
def test_all_ranks_exit_without_finalize(user, end, settings):
    run, result = end("all_exit", 1, **settings)

    assert "'unitrace recover' makes them from run" in only(warnings(result))
    assert on_nodes(run) == [] and not list(user.directory.glob("node/.*"))
    recover(user)
    assert_whole(user, ranks=1)


def test_a_serial_program_that_becomes_another(user):
    source = '#include <unistd.h>\n#include <unitrace.h>\nint main(void) { unitrace_begin("old");'
    (user.directory / "a.c").write_text(
        source + 'execlp("unitrace", "unitrace", "recover", NULL); }'
    )
    user.run("cc", "a.c", *user.flags("--cflags", "--libs"))
    user.run("./a.out")

    assert tree(user.report()) == {"old": 1} and user.archive(complete=False).visits_of("old") == 1


def test_a_killed_job_in_profile_mode(user, end):
    run, _ = end(MODE="profile")
    recover(user)

    assert visits(user.report())["step"] == 3 * STEPS
    assert files_of(run) == ["profile.unitrace", "unitrace.run"]


@pytest.mark.parametrize("settings", [{}, {"CHECKPOINT": 60}, {"SPOOL": "node"}])
def test_the_archive_can_be_left_for_later(user, end, settings):
    run, result = end("normal", FINALIZE=" Later", **settings)

    assert said(result)[-1] == "to finish the run: unitrace recover run" and result.returncode == 0
    assert files_of(run) == ["profile.unitrace", "spool", "unitrace.run"] and on_nodes(run) == []
    before, status = user.report("--no-analysis"), status_of(user)
    assert (status["state"], status["threads"]) == ("ended", [])
    assert warnings(recover(user, "run")) == warnings(result)
    assert user.report("--no-analysis") == before and before["complete"]
    assert assert_whole(user).properties["OTF2::MPI_COMMUNICATION_COMPLETE"]
    assert said(recover(user)) == ["run is finished; there is nothing to recover"]


def test_a_profile_keeps_its_names_when_the_program_is_gone_by_then(user, program):
    shutil.copy(program("endings.c"), user.directory / "app")
    user.run(*mpirun(1), "./app", "normal", FINALIZE="later")
    (user.directory / "app").unlink()

    assert "app has gone" in only(warnings(recover(user)))
    assert by_path(user.report())["last/MPI_Barrier"]["site"]["function"] == "main"


@pytest.mark.parametrize("workers", [2, 4])
def test_in_parallel_under_a_launcher(user, end, workers):
    run, _ = end(ranks=3)
    shutil.copytree(run, user.directory / "alone")
    alone = recover(user, "alone")
    shared = user.run(*mpirun(workers), "unitrace", "recover", "run")

    assert warnings(shared) == warnings(alone) and user.report("run") == user.report("alone")
    assert assert_whole(user).events == user.archive("alone", complete=False).events


def test_each_worker_takes_the_spools_of_its_own_node(user, end, unshare):
    run, _ = end(ranks=2, SPOOL="node", CHECKPOINT="off")
    for worker, rank in enumerate([1, 0]):
        (user.directory / f"node{worker}").mkdir()
        for file in user.directory.glob(f"node/.*-{rank}.*"):
            file.rename(user.directory / f"node{worker}" / file.name)
    script = f"mount --bind node{OWN_RANK} node && exec unitrace recover run"
    user.run(*mpirun(2), *unshare, "sh", "-c", script)

    assert_whole(user, ranks=2)
    assert not list(user.directory.glob("node*/.*"))


def test_a_checkpoint_does_not_replace_the_events_on_a_node(user, end):
    run, _ = end(SPOOL="node", CHECKPOINT=60)
    (user.directory / "node").rename(user.directory / "away")
    assert "the spools stay" in said(recover(user))[-1]
    (user.directory / "away").rename(user.directory / "node")
    recover(user)

    assert_whole(user)
    assert not list(user.directory.glob("node/.*"))


def test_a_finished_job_s_spools_stay_until_all_have_been_read(user, end):
    run, _ = end("normal", FINALIZE="later")
    for file in list(run.glob("spool/1.*")):
        file.rename(user.directory / file.name)
    assert "the spools stay" in said(recover(user))[-1]
    for file in list(user.directory.glob("1.*")):
        file.rename(run / "spool" / file.name)
    recover(user)

    assert_whole(user)


def test_a_kill_in_the_middle_of_recover(user, end):
    run, _ = end("kill", 2, "200000")
    expected, dice = user.report("--no-analysis"), random.Random(6)
    drafted = ["profile.unitrace.draft", "traces", "traces/0.evt", "traces/1.def"]
    for entry in [*drafted, "../../../traces", "../../done"]:
        process = user.start("unitrace", "recover")
        draft = f"{run}/spool/draft/command-*-{process.pid:x}-*"
        while process.poll() is None and not glob.glob(f"{draft}/{entry}"):
            pass
        time.sleep(dice.random() / 2000)
        process.kill()
        user.finish(process, status=None)
    recover(user)

    assert user.report("--no-analysis") == expected and files_of(run) == FINISHED
    printed = user.run("sh", "-c", "otf2-print run/traces.otf2 | grep -c 'LEAVE.*\"step\"'")
    assert int(printed.stdout) == 2 * 200_000


def test_a_kill_while_the_spools_are_deleted(user, end):
    run, _ = end("normal", FINALIZE="later")
    shutil.copytree(run / "spool", user.directory / "spool")
    recover(user)
    (user.directory / "spool").rename(run / "spool")
    (run / "spool/1.state").unlink()
    (run / "spool/done").touch()

    assert "nothing to recover" in only(said(recover(user)))
    assert_whole(user)


@pytest.mark.parametrize("place", ["run", "run.1"])
def test_a_killed_run_as_the_first_release_left_it(user, end, place):
    run, _ = end()
    only(run.glob("spool/draft/*/profile.unitrace.draft")).rename(run / "profile.unitrace.draft")
    shutil.rmtree(run / "spool/draft")
    only(run.glob("spool/id.*")).unlink()
    (run / "spool/0.checkpoint.draft").touch()
    if place != "run":
        end("normal")
    recover(user, place)

    assert_whole(user, place)


def test_a_copy_without_the_program(user, program):
    shutil.copy(program("endings.c"), user.directory / "app")
    die(user, *mpirun(3), "./app", "kill", OUTPUT="first")
    shutil.copytree(user.directory / "first", user.directory / "elsewhere/run")
    shutil.rmtree(user.directory / "first")
    (user.directory / "app").unlink()

    assert any("app has gone" in text for text in warnings(recover(user, "elsewhere")))
    assert_whole(user, "elsewhere/run")


@pytest.mark.parametrize("output", [{}, {"OUTPUT": "not/yet"}, {"CHECKPOINT": 1}])
def test_a_job_that_dies_before_it_has_a_directory(user, program, request, output):
    if "CHECKPOINT" in output:
        request.getfixturevalue("node_memory")
    for rank in range(2):
        (user.directory / f"confirmed{rank}").write_bytes(bytes(128_000))
    die(user, *mpirun(2), program("doomed.c"), "start", "0", "-1", **output)
    given = [output["OUTPUT"]] if "OUTPUT" in output else []
    steps = sum(any(file.read_bytes()) for file in user.directory.glob("confirmed*"))

    assert user.runs() == [] and status_of(user, *given)["state"] == "ended"
    assert visits(user.report(*given))["step"] >= steps
    recover(user, *given)
    assert user.archive(*given, complete=False).visits_of("step") >= steps
    assert given or only(user.runs()).name.startswith("unitrace-doomed-")


def test_a_run_is_named_by_any_rank_that_has_stored_the_program(user):
    (user.directory / "app.c").write_text("#include <signal.h>\nint main(void) { raise(SIGKILL); }")
    user.run("cc", "app.c", "-o", "app", *user.flags("--libs"))
    launch = {"OMPI_COMM_WORLD_SIZE": "2", "PMIX_NAMESPACE": "1234"}
    die(user, "./app", env={**launch, "OMPI_COMM_WORLD_RANK": "0"})
    file = only(user.directory.glob(".unitrace-spool-*.state"))
    state = bytearray(file.read_bytes())
    struct.pack_into("Q", state, USED_AT, blocks_of(state, LOCATION_TAG)[0])
    file.write_bytes(state)
    die(user, "./app", env={**launch, "OMPI_COMM_WORLD_RANK": "1"})
    recover(user)

    assert only(user.runs()).name.startswith("unitrace-app-")


def test_a_kill_before_the_first_new_thread_has_a_time_line(user):
    (user.directory / "app.c").write_text(
        "#include <pthread.h>\n#include <signal.h>\nvoid *idle(void *p) { return p; }\n"
        "int main(void) { pthread_create(&(pthread_t){ 0 }, 0, idle, 0); raise(SIGKILL); }"
    )
    user.run("cc", "app.c", *user.flags("--libs"))
    die(user, "./a.out", OUTPUT="run")
    file = user.directory / "run/spool/0.state"
    state = bytearray(file.read_bytes())
    struct.pack_into("Q", state, USED_AT, blocks_of(state, LOCATION_TAG)[1])
    file.write_bytes(state)
    recover(user)

    archive = user.archive(complete=False, killed=True)
    assert len(archive.locations) == archive.visits_of("pthread_create") == 1
    assert list(archive.all("ThreadCreate")) == []


def test_a_job_that_still_runs_is_refused(user, program):
    with Hung(user, program, "barrier", 3, OUTPUT="run") as job:
        assert "still running" in only(said(recover(user, status=1)))
        assert user.report()["running"]
        # Nor does it depend on the marker's lock, which some file systems lack.
        drop_lock(user.directory / "run")
        assert "still running" in only(said(recover(user, status=1)))
        job.let_go()
    user.archive()


def test_a_launcher_that_hangs_after_its_ranks_death_is_no_obstacle(user, program, debian_s_mpi):
    with Hung(user, program, "receives", 2) as job:
        job.settled_status()
        job.process.send_signal(signal.SIGSTOP)
        job.kill_ranks()
        recover(user)
        assert job.process.poll() is None

    assert tree(user.report())["solve/MPI_Recv"] == 2
    user.archive(complete=False)


def test_a_rank_that_is_writing_its_results_counts_as_running(user, end):
    run, _ = end("normal", 1, FINALIZE="later")
    with open(run / "spool/0.state", "r+b") as state:
        fcntl.lockf(state, fcntl.LOCK_EX)
        assert "still running" in only(said(recover(user, status=1)))
    recover(user)


@pytest.mark.parametrize("place", ["spool/draft/job-*", "unitrace.run"])
def test_so_does_a_job_on_another_host_whose_archive_grows(user, end, unshare, node_memory, place):
    """A job of an earlier release writes it beside the marker."""
    run, _ = end(CHECKPOINT=0.05)
    found = only(run.glob(place))
    archive = (found if found.is_dir() else run) / "traces"
    archive.mkdir()
    (archive / "0.evt").touch()
    process = user.start(*from_afar(user, unshare, "unitrace", "recover"))
    eventually(lambda: (archive / "0.evt").touch() or process.poll() is not None)

    assert "still running" in said(user.finish(process, status=1))[-1]
    recover(user)
    assert_whole(user)


def test_someone_who_looks_at_a_run_is_not_taken_for_its_owner(user, end):
    end("normal", 1, FINALIZE="later")
    user.run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", PROGRAMS / "brief_reader.c")

    assert recover(user, env={"LD_PRELOAD": "./a.out"}).stdout == "refused\n"
    assert_whole(user, ranks=1)


def cut(size):
    return lambda file: os.truncate(file, size)


def scribble(at):
    def spoil(file):
        with file.open("r+b") as stream:
            stream.seek(at)
            stream.write(b"\xfe" * 64)

    return spoil


@pytest.mark.parametrize(
    "name, spoil, cause",
    [
        ("0.state", cut(1000), "cut short"),
        ("0.state", scribble(248), "damaged"),
        ("0.state", scribble(8), "later release"),
        ("0.state", lambda file: shutil.copy(file.with_name("2.state"), file), "another rank"),
        ("0.journal", cut(100), "cut short"),
        ("0.journal", scribble(30_000), "damaged"),
    ],
)
def test_a_damaged_spool_is_named_and_nothing_is_deleted(user, end, name, spoil, cause):
    run, _ = end()
    file = run / "spool" / name
    whole = file.read_bytes()
    spoil(file)

    assert cause in only(text for text in warnings(recover(user)) if f"spool/{name}" in text)
    assert visits(user.report())["step"] == (2 if "state" in name else 3) * STEPS
    assert 2 * STEPS <= user.archive(complete=False).visits_of("step") < 3 * STEPS
    file.write_bytes(whole)
    recover(user)
    assert_whole(user)


def test_missing_ranks_are_named(user, end):
    run, _ = end(ranks=4)
    for file in run.glob("spool/[03].*"):
        file.unlink()

    assert any(
        text.startswith("on ranks 0, 3 nothing is known") for text in warnings(recover(user))
    )
    assert {event.rank for event in user.archive(complete=False).events} == {1, 2}


def test_what_cannot_be_recovered(user, end):
    assert "no run in this directory" in only(said(recover(user, status=1)))
    run, _ = end(ranks=1)
    marker = (run / "unitrace.run").read_text()
    (run / "unitrace.run").write_text(marker.replace("ranks 1", "ranks 4000000000"))
    assert "more than 1,048,576 ranks" in only(said(recover(user, status=1)))
    (run / "unitrace.run").write_text(marker)
    (run / "spool/0.state").write_text("something else")
    assert "not a spool" in said(recover(user, status=1))[0]
    assert (run / "spool/0.state").exists()


def test_spools_are_private_and_planted_links_are_not_followed(user, end):
    run, _ = end(SPOOL="shared", CHECKPOINT="off")
    assert {file.stat().st_mode & 0o077 for file in [run / "spool", *on_nodes(run)]} == {0}
    precious = user.directory / "precious.state"
    for rank, plant in [(0, run / "spool/0.state"), (2, (run / "spool/2.state").readlink())]:
        shutil.copy(run / f"spool/{rank}.state", precious)
        plant.unlink()
        plant.symlink_to(precious)

    assert any(text.startswith("on ranks 0, 2 nothing") for text in warnings(recover(user)))
    assert precious.exists()


def test_a_link_planted_under_a_spool_s_name_is_not_written_through(user, program):
    """The first program leaves the name that the second, in the same process, will use."""
    source = PROGRAMS / "endings.c"
    first = "#include <mpi.h>\n#include <stdlib.h>\n#include <unistd.h>\n#include <unitrace.h>\n"
    first += 'int main(int c, char **v) { if (c > 9) MPI_Init(0, 0); unitrace_begin("x");'
    first += 'if (!system("for f in shared/.unitrace*; do ln -sf ../precious $f; done"))'
    (user.directory / "first.c").write_text(first + " execv(v[1], v + 1); }")
    (user.directory / "precious").write_text("mine")
    user.run("mpicc", "first.c", *user.flags("--cflags", "--libs"))
    user.run(*mpirun(1), "./a.out", program(source.name), "normal", SPOOL="shared", OUTPUT="run")

    assert (user.directory / "precious").read_text() == "mine"
    assert not list(user.directory.glob("shared/.*"))
    assert_whole(user, ranks=1)


def test_the_node_s_memory_has_more_than_the_checkpoint_and_is_freed(user, end, node_memory):
    run, _ = end(CHECKPOINT=60)
    assert {file.parent for file in on_nodes(run)} == {Path("/dev/shm")}
    assert len(spools_in(node_memory)) == 3
    recover(user)

    assert_whole(user)
    assert spools_in(node_memory) == []


def test_a_later_job_sends_home_what_a_killed_one_has_left(user, end, program, node_memory):
    end(CHECKPOINT=60)
    assert len(spools_in(node_memory)) == 3
    user.run(program("guest.c"), "keeps_errno", status=42, CHECKPOINT=60, OUTPUT="other")

    assert spools_in(node_memory) == []
    assert not any("checkpoint" in text for text in warnings(recover(user, "run")))
    assert_whole(user)


def test_from_another_host(user, program, unshare, node_memory):
    def afar(*words, status=0):
        return user.run(*from_afar(user, unshare, *words), status=status)

    with Hung(user, program, "receives", 2, OUTPUT="run", CHECKPOINT=0.2) as job:
        drop_lock(user.directory / "run")
        job.settled_status()
        text = eventually(lambda: "Deadlock:" in (t := afar("unitrace", "status").stdout) and t)
        assert "has been running" in text and "from checkpoints" in text
        assert "still running" in said(afar("unitrace", "recover", status=1))[-1]
    told = warnings(afar("unitrace", "recover"))

    assert any(text.startswith("on ranks 0-1 the events end with the last check") for text in told)
    assert by_path(user.report())["solve/MPI_Recv"]["inclusive_s"] > 0.4
    user.archive(complete=False)
    assert len(spools_in(node_memory)) == 2
    recover(user)
    assert spools_in(node_memory) == []


def test_a_job_s_id_picks_its_run(user, program):
    def ids(job, step, array=None):
        task = {"SLURM_ARRAY_JOB_ID": "120", "SLURM_ARRAY_TASK_ID": array} if array else {}
        return {"SLURM_JOB_ID": job, "SLURM_STEP_ID": step, **task}

    jobs = {"a": ids("12", "0"), "b": ids("12", "1"), "c": ids("121", "0", "3")}
    for name, variables in {**jobs, "d": ids("122", "0", "4"), "e": {}}.items():
        user.run(
            program("guest.c"), "forks", status=42, env=variables, OUTPUT=name, FINALIZE="later"
        )

    wanted = {"12": "b", "12.0": "a", "121": "c", "120_3": "c", "120_3.0": "c", "120": "d"}
    assert {job: status_of(user, "--job", job)["directory"] for job in wanted} == wanted
    assert "no run of job 1" in only(said(user.run("unitrace", "report", "--job", "1", status=1)))
    found = {item["key"]: item["value"] for item in user.report("--job", "120_3")["metadata"]}
    keys = ["batch job", "batch job step", "batch array", "batch array task"]
    assert found == dict(zip(keys, ["121", "0", "120", "3"]))
    recover(user, "--job", "12.0")
    assert [path.parent.name for path in user.directory.glob("*/traces.otf2")] == ["a"]


@pytest.mark.parametrize("size", ["256K", " 0.25 mb", "262144"])
def test_past_the_largest_size_the_profile_is_whole(user, end, size):
    _, result = end("normal", 2, "100000", MAX_SIZE=size)

    assert result.returncode == 0 and visits(user.report())["step"] == 200_000
    assert "UNITRACE_MAX_SIZE" in only(text for text in warnings(result) if "bound" not in text)
    # An enter or leave takes 4 bytes or more, and the window in memory is not part of the limit.
    traced = [user.archive().visits[rank, 0, "step"] for rank in range(2)]
    assert 256 * 1024 // 16 < sum(traced) and max(traced) <= 320 * 1024 // 8


@pytest.mark.parametrize("size, fills_early", [("4m", True), ("14m", False)])
def test_a_disk_that_fills_loses_no_count(user, program, unshare, size, fills_early):
    """The spools of 600,000 steps on each rank take 10 MB, and their archive over twice that."""
    script = 'mkdir disk && mount -t tmpfs -o size=$0 none disk && "$@" && cp -r disk/run .'
    job = [*mpirun(2), program("endings.c"), "normal", "600000"]
    result = user.run(*unshare, "sh", "-c", script, size, *job, OUTPUT="disk/run", MAX_SIZE="off")

    assert any("trace ends early" in text for text in warnings(result)) == fills_early
    assert "No space left" in warnings(result)[-1] and "unitrace recover" in warnings(result)[-1]
    assert visits(user.report("run"))["step"] == 1_200_000
    recover(user, "run")
    assert visits(user.report("run"))["step"] == 1_200_000
    assert files_of(user.directory / "run") == FINISHED
    assert not any("could not be written" in text for text in user.report("run")["warnings"])
    printed = user.run("sh", "-c", "otf2-print run/traces.otf2 | grep -c 'LEAVE.*\"step\"'")
    assert (int(printed.stdout) < 1_200_000) == fills_early


def test_a_node_s_memory_that_is_full_does_not_cost_the_trace(user, program, unshare):
    script = 'mount -t tmpfs -o size=4k none /dev/shm && exec "$@"'
    job = [program("guest.c"), "keeps_errno"]
    user.run(*unshare, "sh", "-c", script, "", *job, status=42, CHECKPOINT=1)
    user.archive()


def test_no_room_for_a_spool_anywhere_is_told(user, program, unshare):
    script = 'mkdir disk && mount -t tmpfs -o size=128k none disk && cd disk && TMPDIR=$PWD "$@"'
    result = user.run(
        *unshare, "sh", "-c", script, "", program("guest.c"), "keeps_errno", status=42
    )

    assert "No space left" in only(text for text in warnings(result) if "no trace" in text)
