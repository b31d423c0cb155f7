"""The functions and macros of unitrace.h."""

import pytest
from harness import PROGRAMS, by_path, only, visits, warnings
from incidental import enters, own_time, subjects, without_chatter


def visits_by_path(report):
    return {name: path["visits"] for name, path in by_path(without_chatter(report)).items()}


def test_nested_regions(user, program):
    result = user.run(program("regions.c"), "nested")

    report = user.report()
    assert result.stdout == "done\n" and warnings(result) == report["warnings"] == []
    assert visits_by_path(report) == {
        "regions": 1,
        "outer": 3,
        "outer/step 0": 2,
        "outer/step 1": 1,
        "outer/returns_early": 3,
        "outer/returns_early/loop": 1 + 2 + 3,
        "scope 0": 1,
        "scope 1": 1,
    }
    paths = by_path(report)
    assert (paths["outer"]["file"], paths["outer"]["line"]) == ("solver.c", 12)
    assert (paths["outer/step 0"]["file"], paths["outer/step 0"]["line"]) == (None, None)
    function = paths["outer/returns_early"]
    assert "UNITRACE_FUNCTION" in open(function["file"]).readlines()[function["line"] - 1]
    archive = user.archive()
    assert archive.visits_of("loop") == 6 and archive.locations == {(0, 0): "Master thread"}
    _, arguments = only(archive.all("ProgramBegin")).fields
    assert [archive.strings[argument] for argument in arguments] == ["nested"]


def test_times_agree_between_the_program_the_profile_and_the_archive(user, program):
    user.run(program("regions.c"), "sleeps")

    report = user.report()
    outer, inner = by_path(report)["outer"], by_path(report)["outer/inner"]
    assert inner["inclusive_s"] == inner["min_s"] == inner["max_s"] >= 2.2
    assert own_time(report, outer) >= 0.1
    assert own_time(report, outer) + inner["inclusive_s"] == pytest.approx(outer["inclusive_s"])
    assert sum(path["exclusive_s"] for path in report["paths"]) == pytest.approx(report["wall_s"])
    times = [event.time for event in user.archive().all("Enter", "Leave")]
    assert (times[2] - times[1]) / 1e9 == pytest.approx(inner["inclusive_s"], abs=1e-8)


def test_counters_and_metadata(user, program):
    result = user.run(program("regions.c"), "counters")

    report = user.report()
    assert report["counters"] == [
        {"name": "residual", "unit": "m/s", "count": 4, "sum": 15 / 16, "min": 1 / 16, "max": 0.5},
        {"name": "odd", "unit": None, "count": 1, "sum": 0, "min": None, "max": None},
    ]
    assert report["metadata"] == [{"rank": 0, "process": 0, "key": "mesh", "value": "fine"}]
    assert "'odd'" in only(warnings(result))
    archive = user.archive()
    values = archive.series("residual")
    assert values[:4] == [1 / 2, 1 / 4, 1 / 8, 1 / 16]
    assert archive.strings[only(archive.definitions["LocationGroupProperty"])[1]] == "mesh"


def test_pauses(user, program):
    assert warnings(user.run(program("regions.c"), "pauses")) == []

    assert visits_by_path(user.report()) == {
        "regions": 1,
        "across": 1,
        "begun in pause": 1,
        "begun in pause/shown": 1,
    }
    switches = [str(event.fields[0]) for event in user.archive().all("MeasurementOnOff")]
    assert ["OFF" in switch for switch in switches] == [True, False] * 3


@pytest.mark.parametrize(
    "scenario, named, expected",
    [
        ("stray_leave", ["'stray'", "'open'"], {"open": 1}),
        ("crossed", ["'first'", "'second'"], {"first": 100, "first/second": 100}),
        ("null_name", ["null"], {"(null)": 100}),
        ("bad_handle", ["unitrace_enter"], {}),
        ("jumps", ["'catcher'", "'thrower'"], {"catcher": 100, "catcher/thrower": 100}),
    ],
)
def test_misuse_gives_one_warning_and_a_trace_that_nests(user, program, scenario, named, expected):
    result = user.run(program("regions.c"), scenario)

    assert all(name in only(warnings(result)) for name in named)
    assert user.report()["warnings"] == warnings(result)
    assert visits_by_path(user.report()) == {"regions": 1, **expected}
    assert len(enters(user.archive())) == sum(expected.values())


def test_exit_inside_a_region(user, program):
    user.run(program("regions.c"), "exits_inside", status=3)

    assert "'unfinished'" in only(user.report()["warnings"])
    assert only(user.archive().all("ProgramEnd")).fields == (3,)


@pytest.mark.parametrize("scenario, paths", [("deep", 100_000), ("wide", 50_000)])
def test_no_limit_on_depth_or_regions(user, program, scenario, paths):
    user.run(program("regions.c"), scenario, SAMPLE="off", WRAP="none")  # the rows are counted

    report = user.report()
    assert len(report["paths"]) == 1 + paths and report["warnings"] == []
    assert sum(visits(report).values()) == 1 + 100_000
    assert len(enters(user.archive())) == 100_000
    text = user.run("unitrace", "report").stdout
    assert f"{paths - 19} more rows are left out" in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_recursive_region_counts_its_time_once_in_the_flat_view(user, program):
    user.run(program("regions.c"), "deep", MODE="profile")

    flat = by_path(user.report("--flat"))
    assert flat["level"]["visits"] == 100_000
    assert flat["level"]["inclusive_s"] == subjects(user.report())[1]["inclusive_s"]


def test_before_and_after_main(user, program):
    user.run(program("regions.c"), "outside_main", env={"OUTSIDE_MAIN": "1"})

    report = without_chatter(user.report())
    assert set(visits(report)) == {"regions", "constructor", "exit handler", "destructor"}


def test_cplusplus(user, program):
    result = user.run(program("scopes.cpp"))

    assert "'left open'" in only(warnings(result))
    paths = visits_by_path(user.report())
    assert paths["attempt/scoped"] == paths["attempt/left open"] == 2
    assert paths["construct"] == paths["destruct"] == paths["helper"] == 1
    assert paths["pthread_cond_wait"] >= 1
    assert len(user.archive().all("ThreadWait")) == 1


@pytest.mark.parametrize("disable", [[], ["-DUNITRACE_DISABLE"]], ids=["on", "disabled"])
@pytest.mark.parametrize(
    "compiler, standard, source",
    [
        ("gcc", "c99", "regions.c"),
        ("clang", "c99", "regions.c"),
        ("g++", "c++11", "scopes.cpp"),
        ("clang++", "c++11", "scopes.cpp"),
    ],
)
def test_the_header_is_clean_in_old_languages(user, compiler, standard, source, disable):
    strict = [f"-std={standard}", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-pthread"]
    libraries = [] if disable else user.flags("--libs")
    user.run(
        compiler,
        *strict,
        "-D_GNU_SOURCE",
        *disable,
        *user.flags("--cflags"),
        PROGRAMS / source,
        *libraries,
    )
    user.run("./a.out", "nested")

    assert len(user.runs()) == (0 if disable else 1)
    assert ("unitrace_" in user.run("nm", "a.out").stdout) != bool(disable)
