"""Which threads write the event files, as strace sees it, and that the files are the same."""

import os
import re
import shutil

import pytest
from harness import mpirun, visits

CORES = sorted(os.sched_getaffinity(0))
LARGE = "600000"  # pairs, which fill a dozen chunks

pytestmark = pytest.mark.skipif(len(CORES) < 2, reason="there is no spare core")


def on_cores(count):
    return ["taskset", "-c", ",".join(map(str, CORES[:count]))]


def writers(user, cores, *command, **settings):
    """The number of threads that write events."""
    trace = ["strace", "-f", "--seccomp-bpf", "-y", "-s0", "-o", "log", "-etrace=pwrite64"]
    user.run(*on_cores(cores), *trace, *command, **{"THROTTLE": "off", **settings})
    log = (user.directory / "log").read_text()
    return len(set(re.findall(r"^(\d+) +pwrite64\(\d+<[^>]*\.evt>", log, re.MULTILINE)))


@pytest.mark.parametrize(
    "cores, words, expected",
    [
        (2, ["3", "1000"], 1),
        (1, ["0", LARGE], 1),
        (2, ["0", LARGE], 2),
        (2, ["0", LARGE, "bound"], 2),
    ],
    ids=["small", "one core", "spare core", "bound"],
)
def test_a_thread_is_started_only_for_much_work_and_a_spare_core(
    user, program, cores, words, expected
):
    assert writers(user, cores, program("busy_threads.c"), *words) == expected


def test_ranks_that_share_their_cores_start_no_thread(user, program):
    job = [*mpirun(2), *on_cores(2), program("endings.c"), "normal", LARGE]

    assert writers(user, 2, *job) == 2


def test_the_ranks_of_one_recovering_process_do_not_compete(user, program):
    user.run(*mpirun(2), program("endings.c"), "normal", LARGE, OUTPUT="run", FINALIZE="later")

    assert writers(user, 2, "unitrace", "recover", "run") == 3


@pytest.mark.threads
def test_threads_that_are_converted_side_by_side_are_not_recorded(user, program):
    user.run(*on_cores(2), program("busy_threads.c"), "2", LARGE, THROTTLE="off", OUTPUT="run")
    report = user.report("--no-analysis")

    assert visits(report)["inner"] == 3 * int(LARGE) // 2 and visits(report)["pthread_create"] == 2
    assert len(list(user.directory.glob("run/traces/*.evt"))) == 3
    user.run("sh", "-c", "otf2-print --silent -Werror run/traces.otf2")


@pytest.mark.threads
def test_the_files_do_not_depend_on_the_cores(user, program):
    user.run(program("busy_threads.c"), "2", LARGE, THROTTLE="off", OUTPUT="1", FINALIZE="later")
    shutil.copytree(user.directory / "1", user.directory / "2")

    assert writers(user, 1, "unitrace", "recover", "1") == 1
    assert writers(user, 2, "unitrace", "recover", "2") > 1
    one, two = (
        {file.name: file.read_bytes() for file in user.directory.glob(f"{run}/traces/*")}
        for run in "12"
    )
    assert len(one) > 6 and one.keys() == two.keys()
    assert [name for name in one if one[name] != two[name]] == []
