"""The program behaves as it does without the library."""

import pytest
from harness import PROGRAMS, mpirun, only, visits, warnings

STEPS = 80_000


@pytest.mark.parametrize(
    "scenario",
    [
        "keeps_errno",
        "keeps_signals",
        "traps_floating_point",
        "closes_descriptors",
        "changes_directory",
        "reuses_stderr",
        "sets_time_zone",
        "exits_on_a_small_stack",
        "exits_on_a_signal_stack",
        "exits_quickly",
    ],
)
def test_the_program_cannot_tell(user, program, scenario):
    plain = user.run(program("guest.c", plain=True), scenario, status=42)
    traced = user.run(program("guest.c"), scenario, status=42)

    assert traced.stdout == plain.stdout
    assert visits(user.report())["step"] == user.archive().visits_of("step") == STEPS
    assert all(file.stat().st_size == 0 for file in user.directory.glob("mine"))


def test_a_closed_pipe_on_stderr_raises_no_signal(user, program):
    # The first descriptor lets the second open at once, and leaves it without a reader.
    script = 'mkfifo pipe && exec 3<> pipe 4> pipe 3<&- && exec "$0" keeps_errno >&4 2>&4'
    user.run("sh", "-c", script, program("guest.c"), status=42)


@pytest.mark.parametrize("call", ["malloc", "free"])
def test_exit_from_a_handler_that_interrupts_the_allocator(user, program, call):
    result = user.run(program("guest.c"), f"exits_inside_{call}", status=42, OUTPUT="run")

    assert "interrupted malloc" in only(warnings(result))
    assert not (user.directory / "run/profile.unitrace").exists()
    user.run("unitrace", "recover", "run")
    assert visits(user.report())["pthread_join"] == 1


def test_exit_from_a_handler_that_interrupts_the_program(user, program):
    result = user.run(program("guest.c"), "exits_beside_malloc", status=42)

    assert warnings(result) == [] and user.archive().visits_of("pthread_join") == 1


@pytest.mark.parametrize("sanitizer", ["address", "thread"])
@pytest.mark.parametrize("scenario, relinks", [("locks", 0), ("frequent_locks", 0), ("locks", 1)])
def test_a_program_with_a_sanitizer(user, sanitizer, scenario, relinks):
    options = [f"-fsanitize={sanitizer}", "-D_GNU_SOURCE", "-DUNITRACE_DISABLE"]
    user.run("gcc", *options, *user.flags("--cflags"), PROGRAMS / "threads.c")
    if user.run("./a.out", scenario, status=None).returncode != 0:
        pytest.skip(f"the {sanitizer} sanitizer does not run on this machine")
    if relinks:
        user.run("gcc", *options, PROGRAMS / "threads.c", *user.flags("--cflags", "--libs"))
    launcher = [] if relinks else ["unitrace", "run"]
    result = user.run(*launcher, "./a.out", scenario, QUIET=1, THROTTLE="off")

    assert result.stderr == "" and visits(user.report())["pthread_mutex_lock"] >= 150


def test_a_cxx_name_draws_no_warning_from_the_program_s_sanitizer(user, sanitized):
    if sanitized:
        pytest.skip("there is no room for another sanitizer")
    source = "#include <unistd.h>\nvoid nap(int us) { usleep(us); }\nint main() { nap(20000); }\n"
    (user.directory / "nap.cpp").write_text(source)
    user.run("c++", "-fsanitize=address", "nap.cpp")
    if user.run("./a.out", status=None).returncode != 0:
        pytest.skip("the address sanitizer does not run on this machine")
    user.run("c++", "-fsanitize=address", "nap.cpp", *user.flags("--libs"))

    assert user.run("./a.out", QUIET=1).stderr == ""
    assert "nap(int)" in {path["name"] for path in user.report()["paths"]}


def test_regions_in_a_signal_handler(user, program):
    user.run(program("guest.c"), "records_in_handler", status=42)

    counted, archive = visits(user.report()), user.archive()
    assert counted["step"] == archive.visits_of("step") == STEPS
    assert counted["handler"] == archive.visits_of("handler")


def test_a_forked_child_leaves_the_parent_s_results_alone(user, program):
    result = user.run(program("guest.c"), "forks", status=42)

    assert warnings(result) == []
    assert visits(user.report("--process", "0")) == {"guest": 1, "parent": 1}
    assert visits(user.report("--process", "1"))["step"] == STEPS


def test_a_file_size_limit_cuts_the_trace_but_not_the_profile(user, program):
    result = user.run(program("guest.c"), "limits_file_size", status=42, MAX_SIZE="off")

    assert "File too large" in warnings(result)[0]
    assert visits(user.report())["step"] == STEPS


def test_the_exit_status_of_an_mpi_job(user, program):
    assert user.run(*mpirun(2), program("ring.c"), "5", status=5).stdout == "sum 1\n"
