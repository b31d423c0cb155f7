"""Programs that are compiled with -finstrument-functions."""

import pytest
from harness import PROGRAMS, by_path, only, recorded, tree, visits, warnings
from incidental import sure_warnings

INSTRUMENT = "-finstrument-functions"
CXX_TREE = {
    "main": 1,
    "main/mesh::Grid::Grid(int)": 1,
    "main/(anonymous namespace)::relax(mesh::Grid const&)": 5,
    "main/(anonymous namespace)::relax(mesh::Grid const&)/mesh::Grid::operator[](int) const": 20,
    "main/(anonymous namespace)::relax(mesh::Grid const&)/int mesh::twice<int>(int)": 20,
    "main/attempt(int)": 5,
    "main/attempt(int)/fail(int)": 5,
    "main/attempt(int)/recover()": 1,
    "main/recover()": 2,
    "main/double mesh::twice<double>(double)": 1,
    "main/factorial(int)": 1,
    "main/factorial(int)/factorial(int)": 1,
    "main/factorial(int)/factorial(int)/factorial(int)": 1,
    "main/mesh::Grid::~Grid()": 1,
}
FORTRAN_TREE = {
    "main": 1,
    "main/simulate": 1,
    "main/simulate/physics::advance": 7,
    "main/simulate/physics::advance/physics::force": 14,
    "main/simulate/finish": 1,
    "main/simulate/finish/descend": 1,
    "main/simulate/finish/descend/descend": 1,
    "main/simulate/finish/descend/descend/descend": 1,
}


@pytest.fixture
def functions(program):
    return program("functions.c", INSTRUMENT)


def check_against_addr2line(user, report, archive, source):
    """The archive gives each function's symbol, nm its address, and addr2line its line.
    The file that addr2line gives may be <artificial>."""
    listing = (line.split() for line in user.run("nm", "a.out").stdout.splitlines())
    addresses = {words[2]: words[0] for words in listing if len(words) == 3}
    symbols = {archive.strings[r[1]]: archive.strings[r[2]] for r in archive.definitions["Region"]}
    for path in recorded(report)[1:]:
        place = user.run("addr2line", "-e", "a.out", addresses[symbols[path["name"]]]).stdout
        assert path["line"] == int(place.split()[0].rpartition(":")[2]) > 0
        assert path["file"] == str(PROGRAMS / source)
        assert archive.visits_of(path["name"]) == visits(report)[path["name"]]


@pytest.mark.parametrize(
    "command",
    [
        "g++ -O0 calls.cpp",
        "g++ -O2 -fno-pie -no-pie calls.cpp",
        "g++ -O2 -flto calls.cpp",
        "clang++ -O0 calls.cpp",
        "clang++ -O2 calls.cpp",
        "gfortran -O0 calls.f90",
        "gfortran -O2 calls.f90",
    ],
)
def test_exact_call_trees_with_the_lines_that_addr2line_gives(user, command):
    *words, source = command.split()
    user.run(*words, "-g", INSTRUMENT, PROGRAMS / source, *user.flags("--libs"))
    assert warnings(user.run("./a.out", WRAP="none")) == []

    report = user.report()
    assert tree(report) == (CXX_TREE if source.endswith("cpp") else FORTRAN_TREE)
    assert report["warnings"] == []
    check_against_addr2line(user, report, user.archive(), source)


@pytest.mark.parametrize("way", ["preloaded", "static"])
def test_other_ways_in(user, prefix, way):
    static = [prefix / "lib/libunitrace.a", *user.flags("--static", "--libs")]
    user.run("g++", INSTRUMENT, PROGRAMS / "calls.cpp", *(static if way == "static" else []))
    launcher = [] if way == "static" else ["unitrace", "run"]
    assert warnings(user.run(*launcher, "./a.out", WRAP="none")) == []

    assert tree(user.report()) == CXX_TREE


def test_a_billion_calls_are_counted_but_not_traced(user, functions, sanitized):
    calls = 10**7 if sanitized else 10**9
    user.run(functions, "hot", str(calls))

    report, archive = user.report(), user.archive()
    paths = by_path(report)
    assert paths["main/hot/tiny"]["visits"] == calls and paths["main/hot/tiny"]["throttled"]
    assert sum(file.stat().st_size for file in only(user.runs()).rglob("*")) < 50e6
    assert archive.visits_of("tiny") < 100000
    named = only(report["warnings"]).removeprefix("throttled: ").split(". ")[0]
    assert sorted(named.split(", ")) == ["mostly_tiny", "tiny"]
    # A slow call under a throttled function is still timed and traced, and counts for it.
    nap, around = paths["main/hot/mostly_tiny/nap"], paths["main/hot/mostly_tiny"]
    assert around["visits"] == 30000 and around["inclusive_s"] >= nap["inclusive_s"] >= 0.02
    assert archive.visits_of("nap") == 1 and "throttled" not in nap


def test_throttling_can_be_switched_off(user, functions):
    user.run(functions, "hot", "30000", THROTTLE="off")

    assert user.archive().visits_of("tiny") == 30000 and user.report()["warnings"] == []


def test_recursion_counts_its_time_once(user, functions):
    user.run(functions, "recursion")

    flat, paths = by_path(user.report("--flat")), by_path(user.report())
    assert flat["sleep_down"]["visits"] == 5
    assert flat["sleep_down"]["inclusive_s"] == paths["main/recursion/sleep_down"]["inclusive_s"]
    assert 0.05 <= flat["sleep_down"]["inclusive_s"] <= flat["main"]["inclusive_s"]


def test_deep_recursion_stays_bounded_and_exact(user, functions):
    user.run(functions, "deep", "100000")

    report = user.report()
    assert (visits(report)["down"], visits(report)["tiny"]) == (100000, 1)
    assert len(recorded(report)) < 1010 and tree(report)["main/deep/nap"] == 1
    assert "deeper than 1000" in only(sure_warnings(report))
    user.archive()


@pytest.mark.parametrize("sample, row_bytes", [("off", 110), ("", 110 + 4 * 8)])
def test_wide_recursion_stays_bounded_and_exact(user, functions, sample, row_bytes):
    """There are a million rows. Samples add four times to each."""
    user.run(functions, "wide", "23", MODE="profile", SAMPLE=sample)

    report = user.report("--flat")
    assert visits(report)["left"] + visits(report)["right"] == 2**23 - 1
    assert (only(user.runs()) / "profile.unitrace").stat().st_size < row_bytes * 1e6


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_functions_that_a_longjmp_leaves(user, compiler):
    flags = [*user.flags("--cflags", "--libs"), "-D_GNU_SOURCE"]
    user.run(compiler, "-O2", INSTRUMENT, PROGRAMS / "functions.c", *flags)
    assert warnings(user.run("./a.out", "jumps")) == []

    paths = tree(user.report())
    assert {path: count for path, count in paths.items() if path.count("/") == 2} == {
        "main/jumps/jump": 2000,
        "main/jumps/tiny": 2000,
        "main/jumps/pthread_mutex_lock": 1000,
        "main/jumps/pthread_mutex_unlock": 1000,
    }
    assert paths["main/jumps/jump/jump"] == 2000 and paths["main/jumps/jump/jump/jump"] == 1
    user.archive()


@pytest.mark.parametrize(
    "scenario, expected",
    [
        ("timers", {"start_timer": 3, "timer": 3, "timer/nap": 3, "timer/stop_timer": 3}),
        ("paused", {"resume": 1, "resume/tiny": 1, "tiny": 1}),
        ("signal_stack", {"interrupted": 1, "interrupted/on_signal": 1, "interrupted/tiny": 1}),
    ],
)
def test_functions_beside_regions_pauses_and_signals(user, functions, scenario, expected):
    assert warnings(user.run(functions, scenario)) == []

    inner = {f"main/{scenario}/{path}": count for path, count in expected.items()}
    assert tree(user.report()) == {"main": 1, f"main/{scenario}": 1, **inner}
    user.archive()


@pytest.mark.threads
def test_each_thread_counts_for_itself(user, functions):
    user.run(functions, "threads", "20000")

    assert tree(user.report())["work/tiny"] == 60000
    assert tree(user.report("--thread", "2"))["work/tiny"] == 20000


# Not for ThreadSanitizer, with which a hook may take longer than a function that is throttled.
def test_each_thread_throttles_for_itself(user, functions):
    user.run(functions, "threads", "1000000")

    assert tree(user.report())["work/tiny"] == 3000000
    assert tree(user.report("--thread", "2"))["work/tiny"] == 1000000
    assert user.archive().visits_of("tiny") < 300000


@pytest.mark.parametrize("throttle", ["on", "off"])
def test_recording_goes_on_after_a_jump_out_of_a_signal_handler(user, functions, throttle):
    result = user.run(functions, "timeouts", "2000", THROTTLE=throttle)

    paths = by_path(user.report())
    assert paths["main/timeouts/nap"]["inclusive_s"] >= 0.02
    assert (
        paths["main/timeouts/tiny"]["inclusive_s"] < paths["main"]["inclusive_s"] < result.seconds
    )
    assert user.archive().visits_of("nap") == 1


@pytest.mark.parametrize("throttle", ["on", "off"])
def test_a_deep_call_after_a_jump_is_not_taken_for_a_handler_s(user, functions, throttle):
    user.run(functions, "deep_timeouts", "500", THROTTLE=throttle)

    assert visits(user.report())["with_large_frame"] == 500


def test_locks_are_recorded_after_a_jump_out_of_a_repeated_warning(user, functions):
    user.run(functions, "warned_timeouts", "30")

    assert by_path(user.report())["main/warned_timeouts/pthread_mutex_lock"]["visits"] == 1
