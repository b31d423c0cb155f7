"""Children, descriptors, signal handlers, allocators and the loader work as without the library."""

import functools
import shutil
import subprocess
from collections import Counter

import pytest
from harness import PROGRAMS, mpirun, visits, warnings
from steps import WAYS, check_steps, started, traced

FORKS = 20
HANG_UPS = {
    "default": ["--default-signal=HUP"],
    # With UCX, an ignored SIGHUP is kept only by these settings, as docs/guide/install.md says.
    "ignored": ["--ignore-signal=HUP", "UCX_HANDLE_ERRORS=none", "UCX_DEBUG_SIGNO=0"],
}


@pytest.fixture
def command(program):
    return functools.partial(started, program, source="processes.c")


@pytest.fixture(scope="session")
def libraries(new_user):
    builder = new_user()
    shared = ["-O2", "-g", "-shared", "-fPIC"]
    builder.run("cc", *shared, PROGRAMS / "fork_handlers.c", "-o", "handlers.so")
    for name in ("red", "green", "blue"):
        options = ["-finstrument-functions", f"-DNAME={name}", "-o", f"{name}.so"]
        builder.run("c++", *shared, *options, PROGRAMS / "thrower.cpp")
    return builder.directory


@pytest.fixture
def with_libraries(user, libraries):
    shutil.copytree(libraries, user.directory, dirs_exist_ok=True)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "scenario, steps_of_children",
    [("forks", FORKS * 300), ("forks_without_handlers", 100), ("forks_by_system_call", 100)],
)
def test_a_child_that_goes_on_is_recorded_apart(user, command, way, scenario, steps_of_children):
    result = user.run(*command(way), scenario, status=42)

    counted = check_steps(user, result, way)
    assert warnings(result) == [] and traced(user, "step") == counted["step"]
    locks = visits(user.report())["pthread_rwlock_wrlock"] - counted["pthread_rwlock_wrlock"]
    assert locks == steps_of_children


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("scenario", ["forks_in_a_handler", "forks_in_a_handler_beside_threads"])
def test_a_child_that_returns_into_an_event(user, command, way, scenario):
    result = user.run(*command(way), scenario, status=42)

    counted = check_steps(user, result, way)
    assert warnings(result) == [] and traced(user, "step") == counted["step"]


@pytest.mark.parametrize("way", WAYS)
def test_fork_handlers_that_are_older_than_ours(user, prefix, libraries, command, way):
    preloads = f"{prefix}/lib/libunitrace.so.0:{libraries}/handlers.so"
    result = user.run(*command(way), "forks", status=42, env={"LD_PRELOAD": preloads})

    counted = check_steps(user, result, way)
    assert counted["pthread_spin_lock"] == counted["pthread_spin_unlock"] == FORKS


@pytest.mark.parametrize("callers", ["site", "all"])
def test_a_child_finds_the_loader_unlocked(user, with_libraries, command, callers):
    scenario = "forks_children_that_use_the_loader"

    check_steps(user, user.run(*command("run"), scenario, status=42, CALLERS=callers), "run")


@pytest.mark.parametrize("hang_ups", HANG_UPS)
@pytest.mark.parametrize("way, callers", [("relinked", "all"), ("run", "site")])
def test_commands_inherit_the_same_signals_and_descriptors(user, command, way, callers, hang_ups):
    start = ["env", *HANG_UPS[hang_ups]]
    plain = user.run(*start, *command("plain"), "runs_commands", status=42)
    result = user.run(*start, *command(way), "runs_commands", status=42, CALLERS=callers)

    assert result.stdout.splitlines()[:-1] == plain.stdout.splitlines()[:-1]
    assert result.stdout.count("SigBlk") == 5 and warnings(result) == []
    check_steps(user, result, way)
    assert len(user.runs()) == 1


def test_a_function_that_a_vforked_child_never_leaves(user, command):
    words = command("relinked", "-finstrument-functions")
    result = user.run(*words, "vforks_into_a_function", status=42)

    counted = check_steps(user, result, "relinked")
    assert counted["await"] == counted["become_shell"] == FORKS
    assert traced(user, "step") == FORKS


@pytest.mark.parametrize("way", WAYS)
def test_exec_without_fork_starts_a_new_run(user, command, way):
    check_steps(user, user.run(*command(way), "replaces_itself", status=42, OUTPUT="o"), way, "o")


@pytest.mark.parametrize("way, callers", [("relinked", "site"), ("run", "all")])
def test_closing_every_descriptor_again_and_again(user, command, way, callers):
    result = user.run(*command(way), "closes_everything", status=42, CALLERS=callers)

    counted = check_steps(user, result, way)
    assert traced(user, "step") == counted["step"]
    assert (user.directory / "mine").stat().st_size == 0


@pytest.mark.parametrize("way", WAYS)
def test_relative_settings_hold_after_a_change_of_directory(user, command, way):
    result = user.run(*command(way), "wanders", status=42, OUTPUT="a/b", SPOOL="c")

    check_steps(user, result, way, "a/b")
    assert warnings(result) == [] and list((user.directory / "c").iterdir()) == []


@pytest.mark.parametrize(
    "scenario, way",
    [("forks", "relinked"), ("runs_commands", "run"), ("wanders", "relinked")],
)
def test_in_an_mpi_job(user, command, scenario, way):
    last_line = ["bash", "-o", "pipefail", "-c", '"$@" | tail -1', "-"]
    result = user.run(*mpirun(2), *last_line, *command(way, "-DIN_JOB"), scenario)

    counted = check_steps(user, result, way, ranks=2)
    assert warnings(result) == [] and traced(user, "step", ranks=2) == counted["step"]


@pytest.mark.parametrize("launcher", [[], ["unitrace", "run"]], ids=WAYS)
def test_a_handler_on_its_own_stack_is_a_thread_s_first_event(user, command, launcher):
    result = user.run(*launcher, *command("relinked"), "raises_signals", status=42)

    counted = check_steps(user, result, "relinked")
    handled = sum(count for name, count in counted.items() if name.startswith("handler "))
    assert handled == counted["step"] == traced(user, "step")


@pytest.mark.parametrize("flags", [[], ["-finstrument-functions"]], ids=["manual", "functions"])
def test_handlers_interrupt_threads_as_they_start_allocate_and_end(user, command, flags):
    result = user.run(*command("relinked", *flags), "is_stormed", status=42, CALLERS="all")

    assert check_steps(user, result, "relinked")["step"] == traced(user, "step")


@pytest.mark.parametrize("sample", ["auto", "off"])
@pytest.mark.parametrize("callers", ["site", "all"])
def test_the_first_event_of_a_process_interrupts_malloc(user, command, callers, sample):
    """Under `unitrace run` and without samples, recording starts only with that event."""
    words = ["unitrace", "run", *command("relinked"), "is_first_seen_inside_malloc"]
    for attempt in "abcd":
        result = user.run(*words, status=42, CALLERS=callers, SAMPLE=sample, OUTPUT=attempt)

        check_steps(user, result, "relinked", attempt)


@pytest.fixture(scope="session")
def jemalloc():
    path = subprocess.check_output(["cc", "-print-file-name=libjemalloc.so.2"], text=True).strip()
    if not path.startswith("/"):
        pytest.skip("jemalloc is not installed")
    return path


@pytest.mark.parametrize(
    "way, order, callers",
    [
        ("relinked", "{jemalloc}", "all"),
        ("relinked", "{unitrace}:{jemalloc}", "site"),
        ("run", "{jemalloc}:{unitrace}", "site"),
        ("run", "{unitrace}:{jemalloc}", "all"),
    ],
)
def test_jemalloc(user, prefix, command, jemalloc, way, order, callers):
    *launcher, path = command(way)
    preloads = order.format(jemalloc=jemalloc, unitrace=prefix / "lib/libunitrace.so.0")
    words = [*launcher, "env", f"LD_PRELOAD={preloads}", path, "allocates_and_forks"]
    result = user.run(*words, status=42, CALLERS=callers)

    check_steps(user, result, way)
    assert warnings(result) == []


def test_jemalloc_in_an_mpi_job(user, command, jemalloc):
    words = ["env", f"LD_PRELOAD={jemalloc}", *command("run", "-DIN_JOB"), "allocates_and_forks"]
    result = user.run(*mpirun(2), *words)

    check_steps(user, result, "run", ranks=2)
    assert warnings(result) == []


@pytest.mark.parametrize("way, flags", [("relinked", ["-finstrument-functions"]), ("run", [])])
@pytest.mark.parametrize(
    "callers, arguments", [("site", []), ("all", []), ("all", ["registers_frames"])]
)
def test_threads_load_throw_and_unload(
    user, with_libraries, command, way, flags, callers, arguments
):
    words = command(way, *flags, source="loader.cpp")
    result = user.run(*words, *arguments, status=42, CALLERS=callers)

    paths, counted, throws = user.report()["paths"], Counter(), 4 * 60
    for path in paths:
        if path["name"] == "pthread_rwlock_wrlock":
            counted[paths[path["parent"]]["name"]] += path["visits"]
    assert result.stdout == f"{throws}\n" and warnings(result) == []
    assert counted["red"] == counted["green"] == counted["blue"] == throws // 3
    assert traced(user, "pthread_rwlock_wrlock") == throws


@pytest.mark.parametrize("way", WAYS)
def test_threads_load_allocate_and_throw_while_they_are_sampled(user, with_libraries, command, way):
    result = user.run(*command(way, source="churn.cpp"), status=42, SAMPLE=5000)

    names = " ".join(path["name"] for path in user.report()["paths"] if "sampled_s" in path)
    assert warnings(result) == [] and traced(user, "pthread_rwlock_wrlock") > 0
    assert all(name in names for name in ("churn", "dlopen", "malloc", "__cxa_throw"))
