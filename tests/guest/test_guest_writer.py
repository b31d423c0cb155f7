"""A program behaves as it does without the library, also once the journal's writer runs."""

import subprocess

import pytest
from harness import warnings

OWN_STATUS, STEPS_AT_ONCE = 42, 9000


def play(user, program, scenario, steps, status=OWN_STATUS):
    result = user.run(program("beside_writer.c"), scenario, status=status)
    assert result.stdout == f"{steps}\n" and warnings(result) == []


def check_steps(user, steps):
    assert user.archive(complete=False).series("step") == list(range(steps))


def test_a_forked_child_gets_a_writer_of_its_own(user, program):
    play(user, program, "forks", 3 * STEPS_AT_ONCE)

    archive = user.archive()
    assert archive.series("step") == list(range(3 * STEPS_AT_ONCE))
    assert archive.series("step", 1) == list(range(2 * STEPS_AT_ONCE, 4 * STEPS_AT_ONCE))


def test_the_process_ends_with_the_program_s_last_thread(user, program):
    play(user, program, "ends_its_thread", 2 * STEPS_AT_ONCE, status=0)

    check_steps(user, 2 * STEPS_AT_ONCE)


@pytest.mark.parametrize(
    "scenario, rounds", [("ends_its_thread_by_number", 2), ("becomes_a_shell", 3)]
)
def test_an_end_without_exit_handlers(user, program, scenario, rounds):
    play(user, program, scenario, rounds * STEPS_AT_ONCE)

    user.run("unitrace", "recover")
    check_steps(user, rounds * STEPS_AT_ONCE)


@pytest.mark.parametrize("scenario", ["enters_namespaces", "loses_the_writer"])
def test_the_writer_steps_aside_for_new_namespaces(user, program, scenario):
    if subprocess.run(["unshare", "--user", "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine does not allow new user namespaces")
    play(user, program, scenario, 4 * STEPS_AT_ONCE)

    check_steps(user, 4 * STEPS_AT_ONCE)
