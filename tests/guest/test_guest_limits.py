"""Small stacks, many threads and low limits may cost results, but never the program's run."""

import functools
import shutil

import pytest
from harness import by_path, mpirun, only, visits, warnings
from steps import WAYS, check_steps, started, traced

FIRST_EVENTS = "region warning counter metric interval message snapshot lock thread".split()


@pytest.fixture
def command(program):
    return functools.partial(started, program, source="limits.c")


def limited(option, value):
    return ["bash", "-c", f'ulimit {option} {value} && exec "$@"', "-"]


def results_or_a_warning(user, result, way, ranks=1):
    """Returns whether the profile has every step."""
    steps = sum(map(int, result.stdout.split()))
    profile = user.directory / "out/profile.unitrace"
    report = user.report("out") if profile.exists() else None
    is_exact = report is not None and visits(report)["pthread_rwlock_wrlock"] == steps
    if is_exact:
        check_steps(user, result, way, "out", ranks)
    else:
        assert [text for text in warnings(result) if "stray" not in text and "snapshot" not in text]
    shutil.rmtree(user.directory / "out", ignore_errors=True)
    return is_exact


@pytest.mark.parametrize("event", FIRST_EVENTS)
@pytest.mark.parametrize("stack, in_use", [("small_stack", "7000"), ("own_stack", "2000")])
def test_a_first_event_on_the_smallest_stack(user, command, event, stack, in_use):
    """Under `unitrace run`, an event may also be the one that starts recording."""
    if user.run(*command("plain"), stack, event, in_use, status=None).returncode != 42:
        pytest.skip("on this machine the smallest stack is too small for the program itself")
    for name, words in {
        "relinked": command("relinked"),
        "late": ["unitrace", "run", *command("relinked", "-finstrument-functions")],
    }.items():
        result = user.run(*words, stack, event, in_use, status=42, CALLERS="all", OUTPUT=name)

        check_steps(user, result, "relinked", name)


@pytest.mark.parametrize("stack", ["thread", "local", "global"])
def test_a_job_on_a_small_stack(user, program, debian_s_mpi, stack):
    """A rule on files makes MPI_Init read line tables, as MPI_Finalize always does."""
    (user.directory / "filter").write_text("exclude file */nowhere.c")
    job = program("small_stack_job.c", "-finstrument-functions")
    result = user.run(*mpirun(2), job, stack, FILTER="filter")

    barrier = only(p for p in user.report()["paths"] if p["name"] == "MPI_Barrier")
    assert barrier["site"]["line"] > 0 and warnings(result) == []


def test_a_program_with_a_low_limit_on_its_stack(user, program):
    user.run(*limited("-s", 128), program("functions.c", "-finstrument-functions"), "recursion")

    assert by_path(user.report())["main/recursion"]["line"] > 0


@pytest.mark.parametrize("way", WAYS)
def test_20000_short_threads_and_500_live_ones_with_256_descriptors(user, command, way):
    result = user.run(*limited("-n", 256), *command(way), "many_threads", status=42)

    assert check_steps(user, result, way)["pthread_create"] == 20_500 and warnings(result) == []
    if way == "run":  # reading so long an archive takes seconds
        assert traced(user, "pthread_rwlock_wrlock") == 20_500


@pytest.mark.parametrize("way", WAYS)
def test_a_low_limit_on_file_size(user, command, way):
    exact = {}
    for kib in (0, 1, 64, 256, 1000):
        words = [*limited("-f", kib), *command(way), "records"]
        result = user.run(*words, status=42, OUTPUT="out")

        assert result.stdout == "40002\n"
        exact[kib] = results_or_a_warning(user, result, way)
    assert not exact[0] and exact[64] and exact[256] and exact[1000]


@pytest.mark.parametrize("scenario, kib", [("limits_files", "0"), ("leaves_memory", "2600")])
def test_one_rank_meets_a_limit(user, command, scenario, kib):
    words = command("relinked", "-DIN_JOB")
    other = [*limited("-v", 4_000_000), *words, scenario, kib]
    result = user.run(*mpirun(1), *words, "records", ":", "-n", "1", *other, OUTPUT="out")

    assert result.stdout == "40002\n" * 2
    assert results_or_a_warning(user, result, "relinked", ranks=2)


@pytest.mark.parametrize("scenario", ["fills_memory", "fills_memory_on_a_small_stack"])
def test_a_program_that_leaves_little_address_space(user, command, scenario):
    for kib in (0, 200, 1150, 2600, 4100, 10_000, 40_000):
        words = [*limited("-v", 1_000_000), *command("relinked"), scenario, str(kib)]
        result = user.run(*words, status=42, OUTPUT="out")

        assert result.stdout == "20001\n"
        is_exact = results_or_a_warning(user, result, "relinked")
    assert is_exact


@pytest.mark.parametrize("way", WAYS)
def test_limits_on_address_space_just_above_what_loading_takes(user, command, way):
    def run(kib, status, **settings):
        words = [*limited("-v", kib), *command(way), "records"]
        return user.run(*words, status=status, OUTPUT="out", **settings)

    least = next(k for k in range(4096, 1 << 20, 1024) if run(k, None, MODE="off").returncode == 42)
    for more in (1000, 2000, 4500, 5500, 40_000):
        result = run(least + more, 42)

        assert result.stdout == "40002\n"
        is_exact = results_or_a_warning(user, result, way)
    assert is_exact
