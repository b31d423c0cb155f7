"""The HPC++ profiling macros and classes."""

from collections import Counter

import pytest
from build_lines import BUILD_LINES, STRICT, build_with
from harness import PROGRAMS, by_path, mpirun, only, tree, visits, warnings
from incidental import without_chatter

SOURCE = PROGRAMS / "hpcxx.cpp"
BUILT_IN = [
    f"{action}_HPCxx_{kind}"
    for kind, actions in {
        "Cond": "Wait Signal Broadcast",
        "GlobalPtr": "Read Write",
        "SyncQ": "Write Read WaitAndCopy",
        "Thread": "Create Suspend Resume Join",
        "CSem": "Increment Wait",
        "Sync": "Write Read",
        "Mutex": "Lock Unlock",
    }.items()
    for action in actions.split()
]


def compile_alone(user, compiler, *options):
    return user.run(compiler, *STRICT, f"-I{user.prefix}/include/unitrace/hpcxx", *options)


def counters(report):
    assert all(counter["count"] == counter["sum"] for counter in report["counters"])
    found = {counter["name"]: counter["count"] for counter in report["counters"]}
    assert len(found) == len(report["counters"])
    return found


@pytest.fixture(scope="session")
def hpcxx(new_user):
    options = ["-std=c++98", "-O2", "-pthread", "-DHPCXX_PROFILING", *STRICT]
    return build_with(new_user(), "hpcxx", "shared", "g++", SOURCE, *options)


@pytest.mark.parametrize("line", BUILD_LINES)
def test_the_example_with_each_build_line(user, line):
    example = user.prefix / "share/unitrace/examples/hpcxx.cpp"
    result = user.run(build_with(user, "hpcxx", line, "c++", example, "-DPROFILING_ON", "-pthread"))

    assert result.stdout == "last cell 49\n" and warnings(result) == []
    report = user.report()
    name = "Grid<double> grid [100 elements, dimension 2, 800 bytes]: Write_HPCxx_GlobalPtr"
    assert (tree(report)["fill"], tree(report)["fill/store"]) == (2, 100)
    assert counters(report) == {name: 100} and user.archive().series(name) == [1] * 100
    libraries = user.run("ldd", "a.out").stdout
    assert ("libunitrace" in libraries) == (line != "static") and "perfmon" not in libraries


def test_every_macro(user, hpcxx):
    result = user.run(hpcxx, "every_macro")

    events = [*enumerate(BUILT_IN), (18, "Resize"), (250, "a 'far' one")]
    table = "20\n" + "".join(f'{number} "{name}"\n' for number, name in events)
    assert result.stdout == f"unset 0 0 0\nset 12 3 251 0\ntop 1 0 0\n{table}closed 0\n"
    assert (user.directory / "profile.ctab").read_text() == table
    report = without_chatter(user.report())
    assert report["warnings"] == [] and tree(report) == {
        "function 0": 1,
        "function 0/function 1": 1,
    }
    assert counters(report) == {"Set<Node> group [1 elements, dimension 0, 4 bytes]: Resize": 1}
    metadata = {item["key"]: item["value"] for item in report["metadata"]}
    assert metadata == {"TAU node": "12", "TAU context": "3"}
    user.archive()

    assert user.run(hpcxx, "every_macro", MODE="off").stdout == result.stdout
    assert len(user.runs()) == 1


def test_functions_are_timed_or_only_counted(user, hpcxx):
    assert warnings(user.run(hpcxx, "functions")) == []

    report, archive = user.report(), user.archive()
    assert tree(report) == {
        "functions": 1,
        "functions/function 1": 5,
        "functions/function 1/function 2": 15,
        **{"functions" + "/function 7" * depth: 1 for depth in range(1, 41)},
        "functions/function 0": 1,
        "functions/function 0/from a buffer": 1,
        "functions/function 0/from a buffer/counted": 1,
    }
    assert by_path(report)["functions/function 1/function 2"]["inclusive_s"] == 0
    assert [archive.visits_of(f"function {number}") for number in (1, 2, 7)] == [5, 0, 40]


def test_counts_show_under_names_and_attributes_whenever_those_come(user, hpcxx):
    result = user.run(hpcxx, "objects")

    early = "Array<double> early [100 elements, dimension 2, 800 bytes]"
    expected = {
        f"{early}: Read_HPCxx_GlobalPtr": 7,
        f"{early}: Write_HPCxx_GlobalPtr": 2,
        "List<Cell> late [6 elements, dimension 1, 48 bytes]: Splice": 5,
        f"object {result.stdout.strip()}: event 41": 6,
        "Twin<?> twin: Lock_HPCxx_Mutex": 8,
        "Queue<int> first [1 elements, dimension 1, 4 bytes]: Read_HPCxx_GlobalPtr": 10,
        "Queue<int> first [2 elements, dimension 1, 8 bytes]: Read_HPCxx_GlobalPtr": 20,
        "Queue<int> second [3 elements, dimension 1, 12 bytes]: Read_HPCxx_GlobalPtr": 30,
        "Mutex<void> third: Read_HPCxx_GlobalPtr": 40,
    }
    assert warnings(result) == [] and counters(user.report()) == expected
    assert Counter(only(event.fields) for event in user.archive().all("Metric")) == expected
    assert "Twin<?> twin: Lock_HPCxx_Mutex: count 8" in user.run("unitrace", "report").stdout


def test_threads_share_objects_and_are_waited_for_however_they_end(user, hpcxx):
    result = user.run(hpcxx, "threads")

    assert sorted(result.stdout.split()) == list("12345") and warnings(result) == []
    report = user.report()
    assert tree(report)["function 3/function 1"] == user.archive().visits_of("function 1") == 1500
    names = [f"Cell<char> {name}: Lock_HPCxx_Mutex" for name in ("third", "odd")]
    assert counters(report) == dict(zip(names, (5 * 200, 5 * 400)))
    calls = {name for name in visits(report) if name.startswith("pthread_")}
    assert calls == {"pthread_create", "pthread_exit"}


def test_a_parent_may_decrement_for_its_children(user, hpcxx):
    assert warnings(user.run(hpcxx, "parent_decrements")) == []

    counted = visits(user.report())
    assert counted["brief"] == counted["slow"] == counted["function 3"] == 1
    assert {name for name in counted if "pthread" in name} == {"pthread_create", "pthread_join"}
    user.archive()


def test_exit_leaves_a_profile_even_if_the_program_never_ends_properly(user, hpcxx):
    user.run(hpcxx, "abrupt_end")

    report = user.report(only(user.directory.glob("*/snapshots/hpcxx-exit.0")))
    assert tree(report) == {"function 0": 1}
    assert counters(report) == {"Row<char> cells: Read_HPCxx_GlobalPtr": 3}


def test_misuse_gets_one_warning_each(user, hpcxx):
    (user.directory / "profile.ctab").mkdir()
    said = warnings(user.run(hpcxx, "misuse"))

    causes = ["IncrementCounter got", "from 0 to 255", "null", "-1 cannot", "ctab", "ended before"]
    assert all(cause in warning for cause, warning in zip(causes, said, strict=True))
    report = without_chatter(user.report())
    assert counters(report) == {"?<?> ?: Read_HPCxx_GlobalPtr": 1}
    assert tree(report) == {"function 0": 1, "function 0/function 1": 1, "function 2": 1}
    assert not list(user.directory.glob(".profile*"))
    user.archive()


def test_ranks_add_up_by_name_in_instrumented_code(user):
    source = user.directory / "ranks.cpp"
    source.write_text(
        """#define OMPI_SKIP_MPICXX
        #define MPICH_SKIP_MPICXX
        #include <mpi.h>
        #include <Profile/hpcxx/HPCxx_Profile.h>
        int main(int argc, char **argv) {
            int rank;
            MPI_Init(&argc, &argv);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            hpcxx_ProfileInit(MPI_COMM_WORLD);
            hpcxx_ProfileSetCurrentNodeId(10 + rank);
            for (int i = 0; i <= rank; i++) {
                HPCxx_ThProfiler top(1), named("named");
                HPCxx_FuncProfiler step(2);
                hpcxx_ProfileIncrementCounter(&rank, 30 + rank);
            }
            hpcxx_ProfileRegisterEvent(30 + rank, "Step");
            hpcxx_ProfileCollNames("Scalar", "int", "rank", &rank);
            hpcxx_ProfileDumpObjectEventNames();
            hpcxx_ProfileExit();
            return MPI_Finalize();
        }"""
    )
    build_with(user, "hpcxx", "shared", "mpicxx", source, "-DTRACING_ON", "-finstrument-functions")

    assert warnings(user.run(*mpirun(2), "./a.out")) == []
    report = user.report()
    assert counters(report) == {"Scalar<int> rank: Step": 3}
    assert tree(report)["main/function 1/named/function 2"] == 3
    assert not [name for name in visits(report) if "HPCxx" in name]
    assert [item["value"] for item in report["metadata"]] == ["10", "11"]
    assert (user.directory / "profile.ctab").read_text() in ('1\n30 "Step"\n', '1\n31 "Step"\n')
    assert user.archive().series("Scalar<int> rank: Step", rank=1) == [1, 1]


@pytest.mark.parametrize("off", [["g++"], ["clang++", "-DPROFILING_ON", "-DUNITRACE_DISABLE"]])
def test_with_profiling_off_no_library_is_needed(user, off):
    compile_alone(user, *off, "-std=c++98", "-pthread", SOURCE)

    assert (
        user.run("./a.out", "every_macro").stdout
        == "unset 0 0 0\nset 0 0 0 0\ntop 0 0 0\nclosed 0\n"
    )
    user.run("./a.out", "functions")
    user.run("./a.out", "objects")
    assert [path.name for path in user.directory.iterdir()] == ["a.out"]
    symbols = user.run("nm", "a.out").stdout
    assert "unitrace" not in symbols and "HPCxx" not in symbols


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_header_is_clean_in_each_standard_and_has_the_constants(user, compiler):
    values = {f"PROFILE_{name}": number for number, name in enumerate(BUILT_IN)}
    values.update(MAX_COUNTERS=256, MAX_PROFILE_EVENTS=256, MAX_COUNTER_STRING=2048)
    (user.directory / "constants.cpp").write_text(
        "#define HPCXX_NO_TID\n#include <HPCxx_Profile.h>\n"
        "struct Own { int tid() { return 1; } };\n"
        + "".join(
            f"#if !defined HPCXX_{k} || HPCXX_{k} != {v}\n#error {k}\n#endif\n"
            for k, v in values.items()
        )
    )
    for standard in ("98", "11", "17", "20"):
        for switch in ("-DHPCXX_PROFILING", "-UHPCXX_PROFILING"):
            options = [f"-std=c++{standard}", switch, "-fsyntax-only", SOURCE, "constants.cpp"]
            assert compile_alone(user, compiler, *options).stderr == ""
