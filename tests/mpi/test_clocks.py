"""One time line for hosts whose clocks differ."""

import re
import subprocess

import pytest
from harness import by_path, only, rank_for_each, warnings
from jobs import late_profiles, on_host

HOUR = 3600


@pytest.fixture
def chatter(user, program):
    def run(prefixes, **settings):
        job = rank_for_each([*prefix, program("chatter.c")] for prefix in prefixes)
        return user.run(*job, **settings)

    return run


@pytest.fixture
def skewed(chatter, other_clock):
    skewed_clock = other_clock("skewed_clock.c")

    def run(*skews):
        prefixes = [["env", f"LD_PRELOAD={skewed_clock}", f"SKEW={skew}"] for skew in skews]
        return chatter(prefixes, CLOCK="monotonic")

    return run


def check_one_time_line(user, result, hosts):
    for profile in late_profiles(only(user.runs())):
        profile.unlink()
    archive, report = user.archive(), user.report()
    ranks, true_length = len(hosts), float(result.stdout)
    assert len(archive.messages()) == 30 * 3 * ranks * (ranks - 1) and warnings(result) == []
    assert [location["host"] for location in report["locations"]] == hosts
    assert len(archive.definitions["SystemTreeNode"]) == 1 + len(set(hosts))

    # The region lies between the program's two readings, and the job inside the test's own.
    assert by_path(user.report("--rank", "0"))["chatter"]["inclusive_s"] <= true_length + 1e-6
    length = archive.definitions["ClockProperties"][0][2] / 1e9
    assert 0.9 <= length == report["wall_s"] <= result.seconds
    assert report["clock_error_s"] > 0
    assert "clocks aligned to" in user.run("unitrace", "report").stdout


def test_hosts_in_time_namespaces(user, chatter, unshare):
    def host(name, hours):
        timed = [*unshare, "--time", f"--monotonic={hours * HOUR}", "--fork"]
        if subprocess.run([*timed, "true"], capture_output=True).returncode != 0:
            pytest.skip("this machine has no time namespaces")
        return [*timed, *on_host(name)]

    result = chatter([host("a", 5), host("b", 0), host("b", 0), host("c", 11)])
    check_one_time_line(user, result, ["a", "b", "b", "c"])


@pytest.mark.parametrize("drift", [0, 2000], ids=["offset", "linear drift"])
def test_injected_clocks(user, skewed, drift):
    result = skewed(f"a {3 * HOUR} 0 0", f"b {9 * HOUR} {drift} 0", f"c 0 {-drift} 0")
    check_one_time_line(user, result, ["a", "b", "c"])


@pytest.mark.parametrize("hours", [(0, 5), (5, 0)], ids=["ahead", "behind"])
@pytest.mark.parametrize("scenario", ["works_after_the_job", "starts_children_around_the_job"])
def test_what_follows_finalize_is_on_the_time_line(user, program, other_clock, scenario, hours):
    prefix = ["env", f"LD_PRELOAD={other_clock('skewed_clock.c')}"]
    job = [program("descendants.c", "-DIN_JOB"), scenario]
    ranks = ([*prefix, f"SKEW={host} {h * HOUR} 0 0", *job] for host, h in zip("ab", hours))
    result = user.run(*rank_for_each(ranks), CLOCK="monotonic")

    report, traced = user.report(), user.archive().definitions["ClockProperties"][0][2] / 1e9
    assert traced < report["wall_s"] <= result.seconds
    for rank in (0, 1):
        starts = [process["start_s"] for process in report["processes"] if process["rank"] == rank]
        assert starts == sorted(starts) and all(start < report["wall_s"] for start in starts)


def test_a_poor_measurement_is_put_right_by_the_messages(user, skewed):
    """The lag also makes the start long, so that the messages lie in a short part of the job.

    The drift is too large to pass for noise, so the poor first measurement is always used.
    """
    result = skewed("a 0 0 0", f"b {HOUR} 50000 0 1300")

    check_one_time_line(user, result, ["a", "b"])
    assert user.report()["clock_error_s"] >= 500e-6


def test_drift_that_is_not_linear_is_counted(user, skewed):
    result = skewed(f"a {HOUR} 0 0", f"b {2 * HOUR} 100 20000", "c 0 0 0")

    flights = [duration for _, duration in user.unchecked_archive().flights()]
    early = [duration for duration in flights if duration < 0]
    pattern = r"(\d+) of (\d+) messages arrive before they are sent, by up to ([\d.]+)ms"
    reversed_count, checked, worst = re.match(pattern, only(warnings(result))).groups()
    assert (int(reversed_count), int(checked)) == (len(early), len(flights)) and early
    assert float(worst) == pytest.approx(-min(early) / 1e6, rel=0.01)
    assert only(warnings(result)) in user.report()["warnings"]


def test_of_very_many_messages_a_sample_is_checked(user, skewed):
    user.environment["REPEATS"] = "3000"
    result = skewed("a 0 0 0", f"b {HOUR} 0 250000")

    pattern = r"(\d+) of (\d+) messages \(a sample of one in 2\)"
    reversed_count, checked = map(int, re.match(pattern, only(warnings(result))).groups())
    # The clock is bent in a third of the rounds, which reverses one of the two directions. The
    # measurement's own error may reverse one in the other rounds too.
    assert checked == pytest.approx(30 * 3000, rel=0.05)
    assert 0.9 * checked / 6 <= reversed_count <= 1.05 * checked / 2


def test_one_host_has_no_clock_error(user, chatter):
    chatter([[], []])

    assert user.report()["clock_error_s"] == 0
