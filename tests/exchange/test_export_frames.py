"""What the archive and each export make of the frames of a default run."""

import re
from collections import Counter

import pytest
from cube_files import read_cube
from harness import by_path, only, visits
from perfetto_files import Perfetto
from pytest import approx
from tau_profiles import read_profile

PARTS = ("first_part", "second_part")


@pytest.fixture(scope="module")
def run(new_user, program, software_events):
    player = new_user()
    player.run(program("sampled_parts.c"), "both")
    return only(player.runs())


def export(user, kind, run):
    user.run("unitrace", "export", kind, run, "-o", f"out.{kind}")
    return user.directory / f"out.{kind}"


def check_times(user, run, own_seconds):
    """The exclusive times by name are the report's, and add up to the run's."""
    report, expected = user.report(run), Counter()
    for path in report["paths"]:
        expected[path["name"]] += path["exclusive_s"]
    assert expected["work"] > 0 and min(own_seconds.values()) >= 0
    for name in own_seconds.keys() | expected.keys():
        assert own_seconds.get(name, 0) == approx(expected[name], abs=1e-7)
    assert sum(own_seconds.values()) == approx(report["wall_s"], abs=1e-6)


def test_tau(user, run):
    timers = read_profile(export(user, "tau", run) / "profile.0.0.0").timers
    timers["sampled_parts"] = timers.pop(".TAU application")

    check_times(user, run, {name: timer.excl / 1e6 for name, timer in timers.items()})
    assert (timers["both"][:2], timers.pop("write")[:2]) == ((1, 2), (2, 0))
    assert {timer.calls for timer in timers.values()} == {1}
    assert all(t.excl - 0.01 <= t.incl <= timers["sampled_parts"].incl for t in timers.values())


def test_cube(user, run):
    cube = read_cube(export(user, "cubex", run))
    times, calls = Counter(), Counter()
    for total, metric in (times, "time"), (calls, "visits"):
        for node, row in cube.metrics[metric].rows.items():
            total[cube.nodes[node].name] += sum(row)

    check_times(user, run, times)
    assert calls == {"sampled_parts": 1, "both": 1, "write": 2}


def test_folded(user, run):
    lines = [line.rsplit(" ", 1) for line in export(user, "folded", run).read_text().splitlines()]
    times = Counter()
    for stack, ns in lines:
        times[stack.split(";")[-1]] += int(ns) / 1e9

    check_times(user, run, times)
    assert all(any(re.search(f";both;{part};.*write$", s) for s, _ in lines) for part in PARTS)


def test_pprof(user, run):
    command = ["go", "tool", "pprof", "-top", "-nodefraction=0", "-unit=ns"]
    table = user.run(*command, export(user, "pprof", run)).stdout
    rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (.*)$", table, re.M)

    check_times(user, run, {name: int(own) / 1e9 for own, _, name in rows})
    whole, flat = {name: int(ns) / 1e9 for _, ns, name in rows}, user.report("--flat", run)["paths"]
    for part in PARTS:
        assert whole[part] == approx(only(r for r in flat if r["name"] == part)["inclusive_s"])


def test_perfetto(user, run):
    trace = Perfetto(export(user, "perfetto", run))

    assert Counter(name for _, name, _, _ in trace.calls) == {"both": 1, "write": 2}
    _, _, begin, end = only(piece for piece in trace.calls if piece[1] == "both")
    first, second = ([t for f in trace.frames if f[1] == part for t in f[2:]] for part in PARTS)
    assert begin <= min(first) < max(first) <= min(second) < max(second) <= end


def test_frames_have_no_calls_without_the_profile_either(user, program, software_events):
    user.run(program("sampled_parts.c"), "both", OUTPUT="run")
    (user.directory / "run/profile.unitrace").unlink()

    report = user.report("run/traces.otf2")
    frames = [path for path in report["paths"] if path.get("frame")]
    assert {path["name"] for path in frames if path["inclusive_s"] > 0} >= set(PARTS)
    assert {(path["visits"], path["max_s"]) for path in frames} == {(0, None)}
    assert visits(report) == {"sampled_parts": 1, "both": 1, "write": 2}


def test_the_frames_between_two_readings_share_the_counts(user, program, software_events, stand_in):
    user.run(program("sampled_parts.c"), "both", METRICS="PAPI_TOT_INS", env=stand_in)

    archive = user.archive()
    events = archive.frame_readings + archive.all("Metric")
    readings = {event.time: event.fields["PAPI_TOT_INS"] for event in events}
    start, stop = (event.time for event in archive.all("Enter")[:2])
    inside = [time for time in readings if start < time < stop]
    rate = (readings[stop] - readings[start]) / (stop - start)
    assert inside and rate > 0
    for time in inside:
        assert readings[time] == approx(
            readings[start] + rate * (time - start), abs=len(inside) * 20
        )
    counted = by_path(user.report())["both"]["metrics"]["PAPI_TOT_INS"]["inclusive"]
    assert readings[archive.all("Leave")[-1].time] - readings[start] == counted


def test_an_enter_names_its_own_path_if_its_stack_is_in_several(user, program):
    user.run(program("sampled_parts.c"), "twice", OUTPUT="run")

    printed = user.run("otf2-print", "run/traces.otf2").stdout
    named = re.findall(r'^ENTER .*"write".*\n.*; UINT32; (\d+)\)', printed, re.M)
    assert len(set(named)) == len(named) == 4
