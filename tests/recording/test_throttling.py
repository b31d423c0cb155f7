"""What has been throttled, and then turns slow, gets its time."""

import time

import pytest
from harness import by_path
from jobs import kill_in_silence

QUICK_CALLS = 300000


@pytest.fixture(params=["function", "timer"])
def turns_slow(request, user, program):
    if request.param == "function":
        return program("turns_slow.cpp", "-finstrument-functions")
    flags = user.run("pkg-config", "--cflags", "--libs", "unitrace-tau").stdout.split()
    return program("turns_slow.cpp", "-DTIMERS", "-DPROFILING_ON", *flags)


def check_time(path, result):
    """Up to a few steps of the coarse clock pass before a change is noticed."""
    assert path["throttled"]
    assert 0.8 * float(result.stdout) < path["inclusive_s"] < result.seconds


@pytest.mark.parametrize("mode", ["trace", "profile"])
@pytest.mark.parametrize(
    "scenario, calls",
    [
        ("for_good", QUICK_CALLS + 10),
        ("once", 2 * QUICK_CALLS + 1),
        ("a_little", QUICK_CALLS + 8000),
    ],
)
def test_slow_calls_are_timed(user, turns_slow, scenario, calls, mode):
    result = user.run(turns_slow, scenario, MODE=mode)

    paths = by_path(user.report())
    check_time(paths["main/update"], result)
    assert paths["main/update"]["visits"] == calls
    assert paths["main/update"]["inclusive_s"] <= paths["main"]["inclusive_s"]


def test_the_trace_has_a_single_slow_call(user, turns_slow):
    user.run(turns_slow, "once")

    paths = by_path(user.report(user.runs()[0] / "traces.otf2"))
    assert paths["main/update"]["max_s"] > 0.45
    user.archive()


def test_a_slow_call_inside_another(user, turns_slow):
    result = user.run(turns_slow, "nested")

    paths = by_path(user.report())
    check_time(paths["main/outer"], result)
    check_time(paths["main/outer/update"], result)
    assert paths["main/outer/update"]["visits"] == QUICK_CALLS + 5
    user.archive()


def test_the_program_exits_in_a_slow_call(user, turns_slow):
    result = user.run(turns_slow, "exits")

    assert 0.45 < by_path(user.report())["main/update"]["inclusive_s"] < result.seconds


def test_the_program_is_killed_in_a_slow_call(user, turns_slow):
    """Its time ends with the last heartbeat."""
    began = time.monotonic()
    kill_in_silence(user, {"run": user.start(turns_slow, "is_killed", OUTPUT="run")})

    report = user.report()
    assert 0.9 < by_path(report)["main/update"]["inclusive_s"] < time.monotonic() - began
    assert report["locations"][0]["ended_in"]["path"][-1] == "update"


def test_quick_calls_are_throttled_again(user, turns_slow):
    result = user.run(turns_slow, "and_back")

    check_time(by_path(user.report())["main/update"], result)
    assert user.archive().visits_of("update") < QUICK_CALLS


def test_in_a_time_namespace(user, turns_slow, unshare):
    """The kernel then keeps its coarse clock in another page."""
    shifted = [*unshare, "--time", "--monotonic", "1000", "--fork"]
    if user.run(*shifted, "true", status=None).returncode != 0:
        pytest.skip("this machine does not allow time namespaces")
    result = user.run(*shifted, turns_slow, "for_good")

    check_time(by_path(user.report())["main/update"], result)


def test_without_the_coarse_clock(user, turns_slow, unshare):
    """Without /proc/self/maps, its page is not found, and each call reads the real clock."""
    hidden = [*unshare, "sh", "-c", 'mount --bind /dev/null /proc/$$/maps && exec "$@"', "sh"]
    result = user.run(*hidden, turns_slow, "a_little")

    check_time(by_path(user.report())["main/update"], result)
