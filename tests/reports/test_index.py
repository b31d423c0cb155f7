"""The index is a cache: whatever happens to it, and whoever builds it, the report is the same."""

import json
import os
import shutil
from pathlib import Path

import pytest
from harness import OWN_RANK, mpirun, only
from otf2_files import Foreign
from plans import ring_with_extra

INDEX = "unitrace.index"
REPORT = ("unitrace", "report", "--format", "json")
# The index of a trace is kept from 1 MB up.
ROUNDS = 6000


@pytest.fixture(scope="module")
def original(new_user, archive_writer):
    """A large archive without an index, and its report."""
    user = new_user()
    ring_with_extra(4, 10, rounds=ROUNDS).job().write(archive_writer, user.directory / "other")
    report = user.report("other")
    assert report["findings"][0]["cause"]["name"] == "extra"
    shutil.rmtree(user.directory / "other" / INDEX)
    return user.directory / "other", report


@pytest.fixture
def expected(user, original):
    shutil.copytree(original[0], user.directory / "other")
    return original[1]


@pytest.fixture
def index(user):
    return user.directory / "other" / INDEX


def user_cache(user):
    return Path(user.environment["XDG_CACHE_HOME"]) / "unitrace"


def stamps(folder):
    return {file.name: (file.stat().st_ino, file.stat().st_mtime_ns) for file in folder.iterdir()}


def report_after(user, *start, script):
    """Reports from a shell that has run the script."""
    command = (*start, "sh", "-c", f'{script} && exec "$@"', "sh", *REPORT, "other")
    return json.loads(user.run(*command).stdout)


def test_a_second_report_reuses_the_index(user, expected, index):
    assert user.report("other") == expected
    first = stamps(index)

    assert user.report("other") == expected and stamps(index) == first
    assert index.stat().st_mode & 0o077 == 0 and not user_cache(user).exists()


def test_a_small_trace_leaves_no_index(user, simulate, index):
    simulate(ring_with_extra(4, 10))

    assert not index.exists() and not user_cache(user).exists()


def test_reports_on_one_rank_and_on_all_do_not_mix(user, expected, index):
    alone = user.report("other", "--rank=1")
    assert user.report("other") == expected and alone != expected
    shutil.rmtree(index)

    assert user.report("other") == expected and user.report("other", "--rank=1") == alone


def overwrite(file):
    with file.open("r+b") as stream:
        stream.seek(file.stat().st_size // 2)
        stream.write(b"\xa5" * 16)


DAMAGES = {
    "deleted": Path.unlink,
    "emptied": lambda file: os.truncate(file, 0),
    "cut": lambda file: os.truncate(file, file.stat().st_size // 2),
    "overwritten": overwrite,
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_file_is_made_again(user, expected, index, damage):
    """Stored results would hide the damage to what they were made from, so they go too."""
    user.report("other")

    for file in sorted(index.iterdir()):
        DAMAGES[damage](file)
        for result in set(index.glob("analysis-*")) - {file}:
            result.unlink()
        assert user.report("other") == expected, file.name


def test_what_a_killed_report_leaves_is_not_used(user, expected, index):
    user.report("other")
    for file in list(index.iterdir()):
        DAMAGES["cut" if file.name.startswith("shard") else "deleted"](file)

    assert user.report("other") == expected


def test_a_trace_that_changes_is_indexed_again(user, expected, archive_writer):
    """Its files keep their sizes and their times."""
    user.report("other")
    ring_with_extra(4, 5, rounds=ROUNDS).job().write(archive_writer, user.directory / "new")
    for new in [path for path in (user.directory / "new").rglob("*") if path.is_file()]:
        old = user.directory / "other" / new.relative_to(user.directory / "new")
        status = old.stat()
        old.write_bytes(new.read_bytes())
        os.utime(old, ns=(status.st_atime_ns, status.st_mtime_ns))

    assert (
        user.report("other")["findings"] == user.report("new")["findings"] != expected["findings"]
    )


def test_the_index_moves_aside_with_its_run(user, program):
    job = [*mpirun(2), program("endings.c"), "normal", "50000"]
    user.run(*job, OUTPUT="run"), user.report("run"), user.run(*job, OUTPUT="run")

    assert [path.parent.name for path in user.directory.glob(f"*/{INDEX}")] == ["run.1"]


@pytest.mark.parametrize("command", [("cp", "-a"), ("mv",)], ids=["copied", "moved"])
def test_a_run_in_another_place(user, expected, command):
    user.report("other")
    (user.directory / "away").mkdir()
    user.run(*command, "other", "away")

    assert user.report("away/other") == expected


READ_ONLY = "mount --bind -o ro other other"


def test_a_read_only_run_has_its_index_in_the_user_s_cache(user, expected, index, unshare):
    assert report_after(user, *unshare, script=READ_ONLY) == expected

    assert any(only(user_cache(user).iterdir()).iterdir()) and not index.exists()


def test_the_user_s_cache_is_in_the_home_directory_by_default(user, expected, unshare):
    script = f'{READ_ONLY} && unset XDG_CACHE_HOME && export HOME="$PWD"'

    assert report_after(user, *unshare, script=script) == expected
    assert any((user.directory / ".cache/unitrace").iterdir())


def test_without_a_cache_the_index_ends_with_the_command(user, expected, unshare):
    script = f'{READ_ONLY} && mkdir tmp && export XDG_CACHE_HOME="$PWD/other" TMPDIR="$PWD/tmp"'

    assert report_after(user, *unshare, script=script) == expected
    assert list((user.directory / "tmp").iterdir()) == []


def test_a_full_disk_sends_the_index_to_the_user_s_cache(user, expected, index, unshare):
    index.mkdir()

    script = f"mount -t tmpfs -o size=64k,mode=700 none other/{INDEX}"
    assert report_after(user, *unshare, script=script) == expected
    assert any(user_cache(user).iterdir())


def test_no_room_anywhere_is_said(user, expected, unshare):
    script = (
        f"{READ_ONLY} && mkdir full && mount -t tmpfs -o size=64k none full && "
        'export XDG_CACHE_HOME="$PWD/full" TMPDIR="$PWD/full" && exec "$@"'
    )

    result = user.run(*unshare, "sh", "-c", script, "sh", *REPORT, "other", status=1)
    assert "No space left on device" in result.stderr


def test_reports_at_the_same_time(user, expected):
    reports = [user.start(*REPORT, "other") for _ in range(3)]

    assert [json.loads(user.finish(one).stdout) for one in reports] == [expected] * 3
    assert user.report("other") == expected


def test_one_core_gives_the_same(user, expected):
    core = str(min(os.sched_getaffinity(0)))

    assert json.loads(user.run("taskset", "-c", core, *REPORT, "other").stdout) == expected


def test_ranks_share_the_work_and_write_one_report(user, expected, index):
    assert json.loads(user.run(*mpirun(3), *REPORT, "other").stdout) == expected

    assert len(list(index.glob("shard-*"))) == 3 and user.report("other") == expected


def test_a_script_may_report_on_one_rank_alone(user, expected):
    script = f'if [ "{OWN_RANK}" = 1 ]; then "$@"; fi; true'

    result = user.run(*mpirun(2), "sh", "-c", script, "sh", *REPORT, "other")
    assert json.loads(result.stdout) == expected


@pytest.mark.parametrize("rank", [0, 1])
def test_a_script_may_end_with_a_report_on_one_rank_alone(user, expected, rank):
    script = f'[ "{OWN_RANK}" != {rank} ] || exec "$@"'

    result = user.run(*mpirun(2), "sh", "-c", script, "sh", *REPORT, "other")
    assert json.loads(result.stdout) == expected
    assert not [*(user.directory / "other").glob(".*")]


def test_each_rank_may_ask_for_a_report_of_its_own(user, expected):
    script = f'exec "$@" > "of-{OWN_RANK}"'

    user.run(*mpirun(2), "sh", "-c", script, "sh", *REPORT, "other")
    assert [json.loads(path.read_text()) for path in user.directory.glob("of-*")] == [expected] * 2


def test_more_ranks_than_descriptors(user, archive_writer):
    ring_with_extra(64, 100, rounds=3).job().write(archive_writer, user.directory / "other")

    report = report_after(user, script="ulimit -n 48")
    assert (report["findings"][0]["culprit_rank"], report["warnings"]) == (2, [])


def test_more_threads_than_descriptors(user):
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 99)
        for thread in range(100):
            end = 400 if thread == 70 else 100
            job.visit(thread, "solve", 0, end), job.visit(thread, "pthread_barrier_wait", end, 401)

    waits = report_after(user, script="ulimit -n 48")["waits"]
    assert {wait["culprit_thread"] for wait in waits} == {70}
    assert sum(wait["seconds"] for wait in waits) == pytest.approx(29.7)


def test_a_report_that_is_ended_while_it_awaits_its_copies_leaves_nothing(user, expected):
    script = f"""[ "{OWN_RANK}" = 0 ] || exit 0
        (until ls -A other | grep -q meeting; do sleep 0.05; done; kill $$) &
        exec "$@"
    """

    result = user.run(*mpirun(2), "sh", "-c", script, "sh", *REPORT, "other", status=None)
    assert "findings" not in result.stdout and not [*(user.directory / "other").glob(".*")]


def test_a_long_process_is_read_ahead_to_the_same_result(user):
    """A spare core joins in after 65,536 events."""
    rounds = 20_000
    with Foreign(user.directory / "other", 1) as job:
        job.add_threads(0, 1)
        for start in range(0, 5 * rounds, 5):
            for thread, end in (0, start + 1), (1, start + 4):
                job.visit(thread, "solve", start, end)
                job.visit(thread, "pthread_barrier_wait", end, start + 5)
    core = str(min(os.sched_getaffinity(0)))
    shutil.copytree(user.directory / "other", user.directory / "copy")

    report = user.report("other")
    assert sum(wait["seconds"] for wait in report["waits"]) == pytest.approx(0.003 * rounds)
    assert json.loads(user.run("taskset", "-c", core, *REPORT, "copy").stdout) == report


def test_receives_that_stay_open_over_many_segments_of_the_index(user):
    """Each post learns its tag only at the end, when it has been written out."""
    count = 30_000
    with Foreign(user.directory / "other", 2) as job:
        receiver, sender = job.ranks[0], job.ranks[1]
        with job.inside(0, "MPI_Startall", 1, 2):
            for request in range(count):
                receiver.mpi_irecv_request(1, request)
        with job.inside(1, "MPI_Send", 500, 501):
            for request in range(count):
                sender.mpi_send(500, 0, job.world, 7, 8)
        with job.inside(0, "MPI_Waitall", 2, 502):
            for request in reversed(range(count)):
                receiver.mpi_irecv(502, 1, job.world, 7, 8, request)

    report = user.report("other")
    assert (only(report["waits"])["seconds"], report["warnings"]) == (0.498, [])
