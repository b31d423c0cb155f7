"""Programs in Itoyori's style, on its adapter and on stand-ins for the rest of Itoyori."""

import functools
import re
import shlex
from collections import Counter

import pytest
from harness import PROGRAMS, by_path, mpirun, only, visits, warnings

STAND_INS = PROGRAMS / "itoyori"
STRICT = ["-std=c++17", "-Wall", "-Wextra", "-Werror"]
CLANG = {"OMPI_CXX": "clang++", "MPICH_CXX": "clang++"}
MS = 1_000_000
SUCCESS, FAIL = "sched_steal (success)", "sched_steal (fail)"
PHASES = ["P_sched_loop", "P_thread", "P_spmd"]
NAMES = ["mpi_rma_get", SUCCESS, FAIL, "wsqueue_push", "cache_mmap", *PHASES]
FIELDS = " : %10.6f %% ( %15ld ns / %15ld ns ) count: %10ld ave: %8ld ns max: %8ld ns\n"
PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(app CXX)
find_package(unitrace REQUIRED)
add_library(itoyori INTERFACE)
target_include_directories(itoyori INTERFACE {})
add_executable(a.out "{}")
target_compile_features(a.out PRIVATE cxx_std_17)
target_compile_definitions(a.out PRIVATE ITYR_PROFILER_MODE=stats REAL_CLOCK)
target_link_libraries(a.out unitrace::itoyori itoyori)
"""

both_modes = pytest.mark.parametrize("mode", ["stats", "trace"])


def package(user, *options):
    return shlex.split(user.run("pkg-config", *options, "unitrace-itoyori").stdout)


@pytest.fixture(scope="module")
def scheduler(new_user):
    @functools.cache
    def build(mode, *more, clang=False):
        builder = new_user()
        flags = package(builder, "--cflags", *([] if mode == "disabled" else ["--libs"]))
        source = [f"-DITYR_PROFILER_MODE={mode}", STAND_INS / "scheduler.cpp"]
        builder.run("mpicxx", *STRICT, *more, *source, *flags, env=CLANG if clang else {})
        return builder.directory / "a.out"

    return build


def work_of(rank):
    """What `work` records, in the order of the ends: begin and end in ms, name and target."""
    get, later = "mpi_rma_get", 8 + rank
    return [
        (1, 3, "P_spmd", None),
        (3, 4, get, 7),
        (3, 5, FAIL, 7),
        (5, 6, get, 1 - rank),
        (5, later, SUCCESS, 1 - rank),
        (later, later + 1, get, 7),
        (later, later + 4, FAIL, 7),
        (3, later + 4, "P_sched_loop", None),
        (later + 4, later + 5, "wsqueue_push", None),
        (later + 5, later + 7, "wsqueue_push", None),
        (later + 4, later + 7, "P_thread", None),
    ]


def statistics_line(name, ranks, label=""):
    times = [(e - b) * MS for rank in ranks for b, e, its, _ in work_of(rank) if its == name]
    total, window = sum(times), sum(14 + rank for rank in ranks) * MS
    numbers = (total, window, len(times), total // max(len(times), 1), max(times, default=0))
    return "  %-22s" % name + label + FIELDS % (100 * total / window, *numbers)


def summed_statistics(ranks):
    return "".join(statistics_line(name, ranks) for name in NAMES) + "\n"


def counts_printed(result, name):
    return [int(n) for n in re.findall(rf"^  {name} .* count: +(\d+)", result.stdout, re.M)]


def recorded(report):
    """The paths of intervals and phases, each with its root."""
    found = {}
    for name, path in by_path(report).items():
        root = path
        while root["parent"] is not None:
            root = report["paths"][root["parent"]]
        if root is not path and root["name"] in ("(intervals)", "(phases)"):
            found[name] = {**path, "root": root["name"]}
    return found


def counts(report):
    return {name: path["visits"] for name, path in recorded(report).items()}


@both_modes
def test_events_and_phases_reach_the_profile_and_the_archive(user, scheduler, mode):
    result = user.run(*mpirun(2), scheduler(mode))

    assert result.stdout == summed_statistics([0, 1]) and warnings(result) == []
    archive = user.archive()
    for rank in (0, 1):
        expected, seconds = Counter(), Counter()
        for begin, end, name, target in work_of(rank):
            for path in [name] if target is None else [name, f"{name}/target {target}"]:
                expected[path] += 1
                seconds[path] += (end - begin) / 1000
        paths = recorded(user.report("--rank", str(rank)))
        assert {name: path["visits"] for name, path in paths.items()} == expected
        times = {name: path["inclusive_s"] for name, path in paths.items()}
        assert times == pytest.approx(seconds, rel=0.02)
        assert {name for name in paths if paths[name]["root"] == "(phases)"} == set(PHASES)

        events = [event for event in archive.all("Enter") if event.rank == rank]
        barrier = only(e.time for e in events if e.region == "MPI_Barrier")
        reduction = min(e.time for e in events if e.region == "MPI_Reduce")
        ours = sorted((e.time, e.region) for e in events if e.region in NAMES)
        assert barrier < ours[0][0] and ours[-1][0] < reduction
        for name in NAMES:
            begins = [(time - ours[0][0]) / MS + 1 for time, its in ours if its == name]
            wanted = [begin for begin, _, its, _ in work_of(rank) if its == name]
            assert begins == pytest.approx(wanted, abs=0.2)
    assert archive.visits_of("target 7") == 8

    logs = [log.read_text() for log in sorted(user.directory.glob("ityr_log_*.ignore"))]
    assert logs == [trace_log(rank) for rank in (0, 1) if mode == "trace"]


def trace_log(rank):
    return "".join(
        f"{rank},{begin * MS},{rank},{end * MS},{name}"
        + ("\n" if target is None else f",target={target}\n")
        for begin, end, name, target in work_of(rank)
    )


def test_statistics_for_each_rank_while_nothing_is_recorded(user, scheduler):
    program, setting = scheduler("stats", clang=True), {"ITYR_PROF_OUTPUT_PER_RANK": "1"}
    result = user.run(*mpirun(2), program, env=setting, MODE="off")

    lines = [statistics_line(name, [r], " (rank %3d)" % r) for name in NAMES for r in (0, 1)]
    assert result.stdout == "".join(lines) + "\n" and user.runs() == []


@both_modes
def test_intervals_across_the_window_and_a_flush(user, scheduler, mode):
    result = user.run(*mpirun(1), scheduler(mode), "edges", MODE="profile")

    assert counts_printed(result, "mpi_rma_get") == [0, 1, 30002] and warnings(result) == []
    assert result.stdout.startswith("  %-22s" % NAMES[0] + FIELDS % (0, 0, 0, 0, 0, 0))
    report = user.report()
    assert counts(report) == {
        "mpi_rma_get": 30003,
        **{f"mpi_rma_get/target {n}": 30000 if n == 5 else 1 for n in (1, 2, 5, 6)},
        SUCCESS: 1,
        f"{SUCCESS}/target 6": 1,
    }
    assert by_path(report)["mpi_rma_get/target 1"]["inclusive_s"] == pytest.approx(0.002, rel=0.02)
    if mode == "trace":
        assert (user.directory / "ityr_log_0.ignore").read_text().count("\n") == 30004


@both_modes
def test_events_and_profilers_that_go_without_a_flush(user, scheduler, mode):
    result = user.run(*mpirun(1), scheduler(mode), "lives")

    assert result.stdout.count("count:") == len(NAMES) and warnings(result) == []
    names = ["brief, with a comma", "P_spmd", "P_thread", SUCCESS, "mpi_rma_get"]
    targets = [f"{name}/target 0" for name in names[-2:]]
    assert counts(user.report()) == dict.fromkeys(names + targets, 1)
    user.archive()


@both_modes
def test_misuse_gets_one_warning_each(user, scheduler, mode):
    (user.directory / "ityr_log_0.ignore").mkdir()
    found = warnings(user.run(*mpirun(1), scheduler(mode), "misuse"))

    causes = ["event_initializer", "not the open one", "trace_decoder printed"]
    if mode == "trace":
        causes = ["cannot create ityr_log", *causes[:2], "did not come from", causes[2]]
    assert len(found) == len(causes) and all(map(str.__contains__, found, causes))
    assert counts(user.report()) == dict.fromkeys(PHASES, 1)
    user.archive()


def test_an_interval_from_another_rank_and_an_event_for_stats_mode_only(user, scheduler):
    assert warnings(user.run(*mpirun(2), scheduler("stats"), "stats_only")) == []

    report = user.report("--rank", "1")
    assert counts(report) == {"mpi_rma_get": 1, "small": 2, "large": 1}
    assert by_path(report)["mpi_rma_get"]["inclusive_s"] == pytest.approx(0.003, rel=0.02)
    user.archive()


def test_a_full_disk_gets_a_warning(user, scheduler):
    (user.directory / "ityr_log_0.ignore").symlink_to("/dev/full")
    result = user.run(*mpirun(1), scheduler("trace", clang=True))

    assert "cannot write all" in only(warnings(result))
    assert result.stdout == summed_statistics([0]) and user.archive().visits_of(FAIL) == 2


def bare_name(function):
    """Without template arguments, parameters and the return type."""
    while (shorter := re.sub(r"<[^<>]*>", "", function)) != function:
        function = shorter
    return function.split("(")[0].split(" ")[-1]


def test_the_adapter_is_not_among_the_instrumented_functions(user, scheduler):
    user.run(*mpirun(1), scheduler("stats", "-finstrument-functions"))

    names = visits(user.report())
    assert names["try_steal(int, bool, unsigned int)"] == 3 and names[FAIL] == 2
    functions = set(map(bare_name, names))
    assert "ityr::common::singleton::get" in functions
    assert not [name for name in functions if name.startswith(("ityr::common::profiler", "mlog_"))]
    user.archive()


@pytest.mark.parametrize("clang", [False, True])
def test_disabled_needs_no_library(user, scheduler, clang):
    result = user.run(*mpirun(1), scheduler("disabled", clang=clang))

    assert result.stdout == "" and list(user.directory.iterdir()) == []


def test_disabled_compiles_to_nothing(user):
    (user.directory / "off.cpp").write_text(
        """#include <ityr/ityr.hpp>
        extern "C" void empty(int) {}
        extern "C" void marked(int victim) {
            using namespace ityr;
            ITYR_PROFILER_RECORD(rma_get, victim);
            prof::interval_end<steal>(prof::interval_begin<steal>(victim), true);
            prof::switch_phase<phase_loop, phase_thread>();
            profiler_flush();
        }"""
    )
    flags = [*package(user, "--cflags"), f"-I{STAND_INS}"]
    user.run("mpicxx", *STRICT, "-O2", "-c", "off.cpp", *flags)

    rows = map(str.split, user.run("nm", "--portability", "off.o").stdout.splitlines())
    sizes = {row[0]: row[-1] for row in rows}
    assert sizes["marked"] == sizes["empty"] and not any("unitrace" in name for name in sizes)


@pytest.mark.parametrize("way", ["by hand", "pkg-config", "cmake"])
def test_the_example(user, prefix, way):
    example, library = prefix / "share/unitrace/examples/itoyori.cpp", prefix / "lib"
    replaced = user.directory / "original/ityr/common/profiler.hpp"
    replaced.parent.mkdir(parents=True)
    replaced.write_text("#error The adapter has to come first.\n")
    itoyori = [user.directory / "original", STAND_INS]
    if way == "cmake":
        project = PROJECT.format(" ".join(f'"{folder}"' for folder in itoyori), example)
        (user.directory / "CMakeLists.txt").write_text(project)
        user.run("cmake", ".", f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_COMPILER=mpicxx")
        user.run("cmake", "--build", ".")
    else:
        flags = [f"-I{prefix}/include/unitrace/itoyori", f"-L{library}", f"-Wl,-rpath,{library}"]
        flags = [*flags, "-lunitrace"] if way == "by hand" else package(user, "--cflags", "--libs")
        flags += ["-DITYR_PROFILER_MODE=stats", "-DREAL_CLOCK", *(f"-I{f}" for f in itoyori)]
        user.run("mpicxx", *STRICT, example, *flags)
    result = user.run(*mpirun(2), "./a.out")

    assert counts_printed(result, "tile") == [20] and warnings(result) == []
    printed_ns = int(re.search(r"^  tile .*?\( +(\d+) ns", result.stdout, re.M)[1])
    assert by_path(user.report())["tile"]["inclusive_s"] == pytest.approx(printed_ns / 1e9, 0.02)
    assert user.archive().visits_of("tile") == 20
