"""Names that must be cut stay apart, and names that are shortened keep the function's own."""

import json
import re

import pytest
from build_lines import build_with
from harness import PROGRAMS, mpirun, only, recorded, visits, warnings
from incidental import subjects
from tau_profiles import read_profile

HASH = r"\.\.\.[0-9a-f]{16}"


def functions(user, *flags):
    """The names of long_names.cpp, in the order of its calls."""
    source = PROGRAMS / "long_names.cpp"
    user.run("g++", "-finstrument-functions", *flags, source, *user.flags("--libs"))
    assert warnings(user.run("./a.out", WRAP="none", OUTPUT="run")) == []
    rows = sorted(recorded(user.report("--flat")), key=lambda row: row["visits"])
    rows = [row for row in rows if row["name"] not in ("main", "a.out")]
    assert [row["visits"] for row in rows] == [*range(1, 11)]
    return [row["name"] for row in rows]


def check_outputs_keep_apart(user, names):
    counts = visits(user.report())
    archive = user.archive()
    assert all(archive.visits_of(name) == counts[name] for name in names)

    user.run("unitrace", "export", "tau", "run", "-o", "tau")
    timers = read_profile(user.directory / "tau/profile.0.0.0").timers
    calls = [timer.calls for name, timer in timers.items() if "=>" not in name]
    flat = user.report("--flat")["paths"]
    frames = {row["name"] for row in flat if row.get("frame") and row["inclusive_s"] > 0}
    assert sorted(calls) == sorted([*counts.values(), *[1] * len(frames - counts.keys())])

    changes = json.loads(user.run("unitrace", "diff", "--format=json", "run", "run").stdout)
    assert sorted(path["name"] for path in changes["paths"] if path["name"] in counts) == sorted(
        counts
    )
    assert {path["name"] for path in changes["paths"]} <= {row["name"] for row in flat}


@pytest.mark.parametrize("flags", [[], ["-g", "-O1"]])
def test_long_templates_are_demangled_and_stay_apart(user, flags):
    names = functions(user, *flags)

    assert len(set(names)) == len(names)
    for name, number in zip(names, (1, 2)):
        assert re.fullmatch(rf"apply<Pair<Pair<.*<\.\.\.>.*>, {number}>\({HASH}\)", name)
    assert names[2].startswith("make<Pair<") and re.fullmatch(rf"take\({HASH}\)", names[3])
    whole = "".join(f"Pair<Leaf<{n}>, " for n in range(120, 0, -1)) + "Leaf<0>" + " >" * 120
    assert names[5] == f"void apply<{whole}, 6>()"
    assert re.fullmatch(rf"apply<Pair<Leaf<600>, .*{HASH}", names[6])
    assert names[8].startswith("void apply<") and names[8].endswith(", 0>()")
    check_outputs_keep_apart(user, names)


def test_names_of_gigabytes_are_never_written_out(user):
    """Each of these would have 2^26 leaves."""
    names = functions(user, "-DLEVELS=26")

    assert len(set(names)) == len(names) and re.fullmatch(rf"apply<Pair<.*{HASH}", names[0])
    assert (user.directory / "run/profile.unitrace").stat().st_size < 100_000


def test_a_filter_matches_long_names(user):
    (user.directory / "filter").write_text("exclude apply<*, 2>\nexclude apply<*, 6>\nexclude take")
    source = PROGRAMS / "long_names.cpp"
    user.run("g++", "-finstrument-functions", source, *user.flags("--libs"))
    user.run("./a.out", WRAP="none", FILTER="filter")

    assert set(visits(user.report()).values()) == {1, 3, 7, 8, 9, 10}


def test_the_program_s_own_long_names_stay_apart(user, program):
    result = user.run(program("long_texts.c"), OUTPUT="run")
    assert len(warnings(result)) == 3 and all("is cut to" in text for text in warnings(result))

    report = user.report()
    names = [path["name"] for path in subjects(report)[1:]]
    assert all(re.fullmatch(rf"[lr]{{32000,}}{HASH}", name) for name in names)
    assert sorted(visits(report)[name] for name in names) == [1, 1, 2, 2]
    assert sorted(c["count"] for c in report["counters"] if c["name"].startswith("cc")) == [1, 2]
    assert len(list(user.directory.glob("run/snapshots/sss*"))) == 2
    check_outputs_keep_apart(user, names)


def test_tau_s_context_events_in_long_timers_stay_apart(user):
    source = user.directory / "contexts.cpp"
    source.write_text(
        "#include <TAU.h>\nint main() { for (char last : {'1', '2'}) {\n"
        "std::string name = std::string(31000, 'x') + last; TAU_START(name.c_str());\n"
        'TAU_TRIGGER_CONTEXT_EVENT("size", 1); TAU_STOP(name.c_str()); } }'
    )
    user.run(build_with(user, "tau", "shared", "c++", source, "-DPROFILING_ON"))

    names = {counter["name"] for counter in user.report()["counters"]}
    assert names == {"size", f"size : {'x' * 31000}1", f"size : {'x' * 31000}2"}


def test_findings_name_tau_s_timers(user):
    build_with(user, "tau", "shared", "mpicxx", PROGRAMS / "tau/named.cpp", "-DPROFILING_ON")
    user.run(*mpirun(2), "./a.out", "Grid::relax()", "void(int)", "receive", "Message *(int, int)")

    finding = only(f["text"] for f in user.report()["findings"] if "MPI_Barrier" in f["text"])
    assert " in receive > MPI_Barrier " in finding and " in Grid::relax at named.cpp" in finding
