"""Every export of a profile has the report's calls, times and bytes, and Cube its own words."""

import re
import struct
from collections import Counter

import pytest
from cube_files import read_cube
from every_call import every_call
from harness import mpirun
from pytest import approx
from tau_profiles import read_profiles

ROOTS = ("teams", "(threads)", "(run)", ".TAU application")
CUBE_KEYS = {"visits": "visits", "time": "exclusive_s", "bytes_sent": "bytes_sent"}


def export(user, kind, *flags, run="run"):
    user.run("unitrace", "export", kind, run, *flags, "-o", f"out.{kind}")
    return user.directory / f"out.{kind}"


def add_up(pairs):
    total = Counter()
    for name, value in pairs:
        total["root" if name in ROOTS else name] += value
    return {name: value for name, value in total.items() if value}


def column(rows, key):
    return add_up((row["name"], row[key]) for row in rows)


def seconds(expected):
    return approx(expected, abs=1e-7)


@pytest.fixture(params=["", "all", "archive"], ids=["default", "stacks", "archive alone"])
def rows(request, user, teams):
    """The flat report on nested teams in two ranks."""
    user.run(
        *mpirun(2),
        teams("gcc", mpi=True),
        "nested",
        OUTPUT="run",
        CALLERS="all" if request.param == "all" else "",
    )
    if request.param == "archive":
        (user.directory / "run/profile.unitrace").unlink()
        (user.directory / "run/unitrace.run").unlink()
    return user.report("--flat", "run")["paths"]


def test_each_export_of_nested_teams(user, rows):
    calls, own = column(rows, "visits"), column(rows, "exclusive_s")

    files = read_profiles(export(user, "tau", "--callpath-depth=3")).values()
    timers = [item for file in files for item in file.timers.items()]
    flat = [(name, timer) for name, timer in timers if "=>" not in name]
    bare = {row["name"] for row in rows if row.get("frame") and not row["visits"]}
    assert add_up((name, timer.calls) for name, timer in flat if name not in bare) == calls
    assert all(timer.calls <= 1 for name, timer in flat if name in bare)
    assert add_up((name, timer.excl / 1e6) for name, timer in flat) == seconds(own)
    assert add_up((n, timer.incl / 1e6) for n, timer in flat) == seconds(
        column(rows, "inclusive_s")
    )
    tails = add_up((name.split(" => ")[-1], t.calls) for name, t in timers if "=>" in name)
    assert {name: count for name, count in tails.items() if name not in bare} == {
        name: count for name, count in calls.items() if name != "root"
    }

    cube = read_cube(export(user, "cubex"))
    for metric, key in CUBE_KEYS.items():
        found = cube.metrics[metric].rows.items()
        assert add_up((cube.nodes[n].name, sum(row)) for n, row in found) == seconds(
            column(rows, key)
        )

    lines = [line.rsplit(" ", 1) for line in export(user, "folded").read_text().splitlines()]
    assert add_up((stack.split(";")[-1], int(ns) / 1e9) for stack, ns in lines) == seconds(own)

    file = export(user, "pprof")
    for sample, flags, scale, expected in ("calls", [], 1, calls), ("time", ["-unit=ns"], 1e9, own):
        command = ["go", "tool", "pprof", "-top", "-nodefraction=0", f"-sample_index={sample}"]
        table = user.run(*command, *flags, file).stdout
        found = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +\S+ +\S+%  (.*)$", table, re.M)
        assert add_up((name, int(value) / scale) for value, name in found) == seconds(expected)


def test_tau_s_readers_keep_the_time_of_sampled_functions(user, program):
    user.run(program("sampled_parts.c"), "both", OUTPUT="run", SAMPLE=10000, WRAP="none")

    sampled = [row["name"] for row in user.report("--flat")["paths"] if row["visits"] == 0]
    timers = read_profiles(export(user, "tau"))[0, 0, 0].timers
    assert {timers[name].calls for name in sampled if name in timers} == {1}


@pytest.mark.parametrize("has_profile", [True, False])
def test_a_reading_that_is_not_finite_does_not_lower_the_mean(user, program, has_profile):
    user.run(program("regions.c"), "diverging", OUTPUT="run")
    if not has_profile:
        (user.directory / "run/profile.unitrace").unlink()

    files = read_profiles(export(user, "tau", run="run" if has_profile else "run/traces.otf2"))
    assert files[0, 0, 0].events["error"] == (2, 30, 10, 20, 1000)


def test_a_spool_of_format_2_does_not_tell_which_readings_were_finite(user, program):
    user.run(program("regions.c"), "diverging", OUTPUT="run", FINALIZE="later")
    (user.directory / "run/profile.unitrace").unlink()
    with open(user.directory / "run/spool/0.state", "r+b") as state:
        state.seek(8)
        state.write(struct.pack("<I", 2))
    user.run("unitrace", "recover", "run")

    assert read_profiles(export(user, "tau"))[0, 0, 0].events["error"] == (4, 30, 10, 10, 1000)


def classes_in_cube(user, run):
    nodes = read_cube(export(user, "cubex", run=run)).nodes
    (user.directory / "out.cubex").unlink()
    return {node.name.split(" @")[0]: (node.paradigm, node.role) for node in nodes}


@pytest.fixture(params=["with the profile", "from the archive alone"])
def classes(request, user):
    def of_run():
        if request.param == "with the profile":
            return classes_in_cube(user, "run")
        (user.directory / "run/profile.unitrace").unlink()
        return classes_in_cube(user, "run/traces.otf2")

    return of_run


def test_cube_s_words_for_mpi(user, classes):
    every_call().build(user, "c", *user.flags("--libs"))
    user.run(*mpirun(4), "./a.out", OUTPUT="run")

    roles = {
        "Send": "point2point",
        "Barrier": "barrier",
        "Bcast": "one2all",
        "Gather": "all2one",
        "Allreduce": "all2all",
        "Scan": "other collective",
        "Put": "rma",
        "Accumulate": "atomic",
        "File_write": "file io",
        "File_open": "file io metadata",
        "File_sync": "file io",
        "Win_allocate": "allocate",
        "Comm_split": "function",
    }
    found = classes()
    assert {name: found[f"MPI_{name}"] for name in roles} == {
        name: ("mpi", role) for name, role in roles.items()
    }


def test_cube_s_words_for_threads(user, teams, classes):
    user.run(teams("gcc"), "constructs", OUTPUT="run")

    roles = {
        "parallel": "parallel",
        "for": "loop",
        "sections": "sections",
        "single": "single",
        "critical": "critical",
        "barrier": "barrier",
        "implicit barrier": "implicit barrier",
        "task": "task",
        "create task": "task create",
        "taskwait": "taskwait",
    }
    found = classes()
    assert {name: found[f"!$omp {name}"] for name in roles} == {
        name: ("openmp", role) for name, role in roles.items()
    }
    assert found["pthread_create"] == ("pthread", "thread create")
    assert found["teams"] == ("measurement", "artificial") and found["step"] == ("user", "function")
