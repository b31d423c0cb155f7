"""Sampling, on programs that know how much processor time each function gets."""

import os
import resource
import shutil
import struct
from collections import Counter

import pytest
from harness import PROGRAMS, by_path, mpirun, only, tree, warnings
from jobs import die, status_of
from perfetto_files import Perfetto
from profile_files import sections_of
from pytest import approx


RUN = ["unitrace", "run"]
PROCESS_SECTION, GAP_NO_PERF = 5, 1 << 18


@pytest.fixture
def hot(program):
    return program("hot.c", "-fomit-frame-pointer", plain=True)


@pytest.fixture
def sandbox(user, hot):
    """Gives the start of a command whose seccomp filter answers perf_event_open in that way."""
    if user.run(hot, "sandbox", "allow", "true", status=None).returncode != 0:
        pytest.skip("this machine has no seccomp filters")
    return lambda answer: [hot, "sandbox", answer]


@pytest.fixture(params=["ring", "signal"])
def start(request, user, hot):
    """The start of a command whose samples come in that way, once UNITRACE_SAMPLE is set."""
    if request.param == "ring":
        request.getfixturevalue("software_events")
        return RUN
    # An emulator has no filters, but no perf events either.
    has_filters = user.run(hot, "sandbox", "allow", "true", status=None).returncode == 0
    return [hot, "sandbox", "refuse", *RUN] if has_filters else RUN


def seconds_in(report):
    """Inclusive, by name."""
    total = Counter()
    for path in report["paths"]:
        total[path["name"]] += path["inclusive_s"]
    return total


def lacks_perf(user):
    sections = sections_of(only(user.runs()) / "profile.unitrace")
    process = only(body for tag, body in sections if tag == PROCESS_SECTION)
    return bool(struct.unpack_from("<3I", process)[2] & GAP_NO_PERF)


def check_time_off_core(user, result):
    """Of the scenario off_core, which sleeps for 0.2 s and then has two threads on one core."""
    assert result.stdout == "done\n"
    assert seconds_in(user.report())["nap"] > 0.19
    last = {}
    for event in user.archive().off_core:
        last.update({(event.thread, name): value for name, value in event.fields.items()})
    assert last[0, "Time asleep"] > 0.1e9
    assert sum(ns for (_, name), ns in last.items() if name == "Time without a core") > 0.05e9


def test_the_default_sends_no_signal_and_leaves_sigurg_to_the_program(user, hot, software_events):
    result = user.run(*RUN, hot, "no_signal")

    seconds = seconds_in(user.report())
    assert warnings(result) == [] and not lacks_perf(user)
    assert seconds["three_quarters"] > 0 and seconds["one_quarter"] > 0


def test_a_rate_alone_brings_no_signal(user, hot, software_events):
    assert warnings(user.run(*RUN, hot, "no_signal", SAMPLE=1000)) == []


def test_the_default_sends_no_signal_where_perf_is_refused(user, hot, sandbox):
    user.run(*sandbox("refuse"), *RUN, hot, "no_signal")

    assert seconds_in(user.report())["three_quarters"] == 0


@pytest.fixture
def without_privilege(user):
    """The start of a command that has no capability."""
    command = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    if 0 <= resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] < 1 << 20:
        pytest.skip("with so low a 'ulimit -l', other tests may have taken all memory for rings")
    user.run("cc", PROGRAMS / "own_event.c", "-o", "ask")
    if user.run(*command, "./ask", status=None).returncode != 0:
        pytest.skip("this machine allows an ordinary user no perf event, or root stays root")
    return command


def test_an_ordinary_user_gets_samples(user, hot, without_privilege):
    result = user.run(*without_privilege, *RUN, hot, "off_core")

    seconds = seconds_in(user.report())
    assert warnings(result) == [] and not lacks_perf(user)
    assert seconds["three_quarters"] > 0 and seconds["one_quarter"] > 0
    check_time_off_core(user, result)


def test_a_sandbox_that_allows_perf(user, hot, sandbox, software_events):
    result = user.run(*sandbox("allow"), *RUN, hot, "off_core")

    assert seconds_in(user.report())["three_quarters"] > 0 and not lacks_perf(user)
    check_time_off_core(user, result)


@pytest.mark.parametrize("answer", ["refuse", "trap", "kill"])
def test_without_perf_the_time_off_the_core_is_still_measured(user, hot, sandbox, answer):
    result = user.run(*sandbox(answer), *RUN, hot, "off_core")

    assert seconds_in(user.report())["three_quarters"] == 0 and lacks_perf(user)
    check_time_off_core(user, result)


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_program_that_forbids_itself_perf_and_starts_a_thread(user, hot, sandbox, is_nested):
    result = user.run(*sandbox("allow") * is_nested, *RUN, hot, "late_sandbox")

    assert lacks_perf(user)
    check_time_off_core(user, result)


@pytest.mark.parametrize("answer", ["refuse", "kill"])
def test_without_perf_a_rate_that_is_set_falls_back_to_sigurg(user, hot, sandbox, answer):
    result = user.run(*sandbox(answer), *RUN, hot, "off_core", SAMPLE="on")

    report = user.report()
    assert warnings(result) == [] and not lacks_perf(user)
    assert seconds_in(report)["three_quarters"] > 0 and "SIGURG" in str(report)
    check_time_off_core(user, result)


@pytest.mark.parametrize("script", ['exec "$0" threads', 'read line < "$0"; exec "$0" threads'])
@pytest.mark.parametrize("tool", [[], ["env"], ["nice"]])
def test_a_system_tool_that_calls_exec_leaves_no_unfinished_run(user, hot, tool, script):
    result = user.run(*RUN, *tool, "sh", "-c", script, hot)

    assert warnings(result) == []
    assert [path.name for path in user.directory.iterdir()] == [only(user.runs()).name]
    assert user.report()["program"] == "hot" and status_of(user)["state"] == "finished"


def test_a_shell_that_is_installed_elsewhere_is_a_system_tool(user, hot):
    shutil.copy(shutil.which("bash"), user.directory)
    user.run(*RUN, "./bash", "-c", 'exec "$0" threads', hot)

    assert only(user.runs()).name.startswith("unitrace-hot-")


def test_a_sleep_ends_when_a_handler_jumps_out_of_it(user, program, software_events):
    slept = float(user.run(program("left_sleep.c")).stdout)

    assert 0 < seconds_in(user.report())["nap"] < slept + 0.1


def test_the_wait_for_a_shell_command_belongs_to_its_caller(user, program, software_events):
    user.run(program("shell_commands.c"))

    assert seconds_in(user.report())["run_commands"] > 0.45


def test_each_thread_has_its_own_samples(user, hot, software_events):
    user.run(*RUN, hot, "threads")

    first, second = (seconds_in(user.report("--thread", thread)) for thread in "01")
    assert first["one_quarter"] > 0 == first["three_quarters"]
    assert second["three_quarters"] > 0 == second["one_quarter"]


def test_a_killed_run_has_its_samples_in_each_export(user, hot, start):
    die(user, *start, hot, "killed", SAMPLE=1000)
    user.run("unitrace", "recover")

    seconds = seconds_in(user.report())
    assert seconds["three_quarters"] > seconds["one_quarter"] > 0
    user.archive(complete=False, killed=True)
    for kind in ("folded", "perfetto"):
        user.run("unitrace", "export", kind, "-o", kind)
    stacks = [line.rsplit(" ", 1) for line in (user.directory / "folded").read_text().splitlines()]
    folded = sum(int(ns) for stack, ns in stacks if ";solve;one_quarter" in stack)
    assert folded == approx(1e9 * seconds["one_quarter"], rel=1e-3)
    assert "one_quarter" in {name for _, name, _, _ in Perfetto(user.directory / "perfetto").slices}


def test_a_thread_that_blocks_all_signals(user, hot, start):
    user.run(*start, hot, "threads", SAMPLE=1000)

    paths = by_path(user.report("--thread", "1"), frames=True)
    assert paths["work/three_quarters"]["inclusive_s"] > 0.1
    assert seconds_in(user.report("--thread", "0"))["one_quarter"] > 0.1


def test_sleeps_reads_and_the_program_s_own_timer_are_left_alone(user, hot, start):
    result = user.run(*start, hot, "waits", SAMPLE=10000)

    assert warnings(result) == [] and seconds_in(user.report())["three_quarters"] > 0


@pytest.mark.parametrize("scenario", ["own_signal", "awaited_signal"])
def test_a_program_that_wants_the_signal_gets_it(user, hot, sandbox, scenario):
    result = user.run(*sandbox("refuse"), *RUN, hot, scenario, SAMPLE=1000)

    seconds = seconds_in(user.report())
    assert "uses SIGURG itself" in only(warnings(result))
    assert seconds["one_quarter"] > 0 == seconds["three_quarters"]


def test_a_stack_with_room_for_little_more_than_a_signal(user, hot, start):
    user.run(*start, hot, "small_stack", SAMPLE=1000)

    assert seconds_in(user.report())["three_quarters"] > 0


def test_threads_that_live_for_less_than_a_period(user, hot, software_events):
    user.run(*RUN, hot, "short_threads")

    assert by_path(user.report(), frames=True)["work_briefly"]["sampled_s"] > 320 * 0.001 / 2


def test_handlers_other_stacks_false_tables_and_deep_recursion(user, hot, start):
    user.run(*start, hot, "odd_stacks", SAMPLE=1000, MODE="profile")

    paths = tree(user.report(), frames=True)
    assert any(
        path.startswith("main/") and path.endswith("in_handler/one_quarter") for path in paths
    )
    assert "on_other_stack/three_quarters" in paths
    # Where a register holds the return address, a false table still leads to the first caller.
    assert "misleading" in paths or "odd_stacks/misleading" in paths
    assert any(path.endswith("descend/descend/one_quarter") for path in paths)


@pytest.mark.parametrize(
    "flags, outer", [([], "phase"), (["-finstrument-functions"], "main/step/phase")]
)
def test_samples_regions_and_mpi_calls_make_one_tree(user, program, flags, outer):
    result = user.run(*mpirun(2), program("between.c", *flags), SAMPLE=2000, CALLERS="all")

    paths = by_path(user.report(), frames=True)
    assert warnings(result) == []
    assert paths[f"{outer}/compute"]["sampled_s"] > 0
    assert paths[f"{outer}/MPI_Allreduce"]["visits"] == 2 * 50
    assert not any("MPI_Allreduce/" in path for path in paths)
    user.archive()


@pytest.mark.parametrize("value", ["fast", "-5", "20000", "0.5"])
def test_a_bad_rate_is_named(user, hot, value):
    result = user.run(*RUN, hot, "own_signal", SAMPLE=value, status=None)

    assert "UNITRACE_SAMPLE" in result.stderr and value in result.stderr
