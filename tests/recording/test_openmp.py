"""OpenMP under libgomp and under LLVM's runtime. The numbers are those of programs/teams.c."""

from collections import Counter
from pathlib import Path

import pytest
from harness import line_of, mpirun, named_paths, only, recorded, visits, warnings
from incidental import sure_warnings
from jobs import die

ROUNDS, THREADS, TASKS, ITEMS, BARRIERS, RANKS = 5, 3, 7, 24, 5, 2
LEVELS, DEPTH, MOST_STACK = 4000, 256, 192 * 1024
# Else LLVM 14's runtime spins for ever on tied and untied tasks, in one of 100 plain runs.
ANY_ORDER = {"KMP_TASK_STEALING_CONSTRAINT": "0"}
RUN = ["unitrace", "run"]
COMPILERS = ["gcc", "clang"]


def plain(teams, compiler):
    return teams(compiler, "-DUNITRACE_DISABLE")


def without_places(text):
    return "/".join(name.split(" @")[0].removeprefix("!$omp ") for name in text.split("/"))


def constructs(report):
    return sum(
        (Counter({without_places(path["name"]): path["visits"]}) for path in recorded(report)),
        Counter(),
    )


def chains(report):
    return sum(
        (Counter({without_places(name): path["visits"]}) for name, path in named_paths(report)),
        Counter(),
    )


def records(archive):
    return Counter(event.kind for event in archive.events)


def check_constructs(user, ranks=1):
    report, archive = user.report(), user.archive()
    counted, traced, forks = constructs(report), records(archive), ranks * ROUNDS
    members = forks * THREADS
    assert traced["ThreadFork"] == traced["ThreadJoin"] == forks
    assert traced["ThreadTeamBegin"] == counted["parallel"] == members
    assert traced["ThreadTaskCreate"] == counted["task"] == counted["create task"] == forks * TASKS
    assert counted["barrier"] + counted["implicit barrier"] == members * BARRIERS
    assert counted["for"] == counted["sections"] == counted["critical"] == members
    assert counted["omp_set_lock"] == counted["omp_unset_lock"] == members
    assert counted["single"] == counted["taskwait"] == forks
    region = only(report["openmp"]["regions"])
    assert (region["forks"], region["members"]) == (forks, members)
    return report, report["paths"][region["path"]]["name"]


@pytest.mark.parametrize("compiler", [*COMPILERS, "gfortran"])
def test_a_hybrid_program_has_its_known_numbers(user, teams, compiler):
    result = user.run(*mpirun(RANKS), teams(compiler, mpi=True), "constructs")

    assert result.stdout == "3090\n" * RANKS and warnings(result) == []
    report, name = check_constructs(user, RANKS)
    source = "teams.f90" if compiler == "gfortran" else "teams.c"
    assert name == f"!$omp parallel @{source}:{line_of(source, ' the team')}"
    if compiler != "gfortran":
        assert chains(report)["step/parallel/for/item"] == RANKS * ROUNDS * ITEMS


@pytest.mark.parametrize("compiler", COMPILERS)
def test_nested_teams_hang_under_the_path_that_forked_them(user, teams, compiler):
    user.run(teams(compiler), "nested")

    assert chains(user.report())["parallel/half/parallel/parallel/leaf"] == ROUNDS * 2 * THREADS
    assert records(user.archive())["ThreadFork"] == ROUNDS * (1 + 2 + 2 * THREADS)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "scenario, construct, count",
    [
        ("recursion", "task", 2 * (987 - 1)),  # twice the inner calls for the 15th number
        ("odd_tasks", "task", 5 + 4 + 3 + 2),
        ("odd_loops", "ordered", ITEMS),
        ("hot_locks", "critical", 50000),
    ],
)
def test_results_and_counts_under_unitrace_run(user, teams, compiler, scenario, construct, count):
    env = ANY_ORDER if scenario == "recursion" else {}
    expected = user.run(plain(teams, compiler), scenario, env=env).stdout
    result = user.run(*RUN, plain(teams, compiler), scenario, env=env)

    assert result.stdout == expected != "" and constructs(user.report())[construct] == count
    assert (records(user.archive())["ThreadAcquireLock"] < count) or construct == "ordered"


@pytest.mark.parametrize(
    "scenario, construct, recorded, later",
    [("deep_tasks", "task", DEPTH - 1, TASKS), ("deep_teams", "parallel", DEPTH, THREADS)],
)
def test_deep_recursion_keeps_its_stack(user, teams, scenario, construct, recorded, later):
    without = int(user.run(plain(teams, "gcc"), scenario).stdout)
    added = int(user.run(teams("gcc"), scenario).stdout) - without

    assert added <= MOST_STACK
    report = user.report()
    assert constructs(report)[construct] == recorded + ROUNDS * later
    assert f"{DEPTH} deep" in only(sure_warnings(report))
    assert chains(report)["step/parallel/for/item"] == ROUNDS * ITEMS
    user.archive()


def test_deep_recursion_on_llvm_s_runtime_is_recorded_whole(user, teams, prefix):
    command, runtime = (plain(teams, "gcc"), "deep_tasks"), "libomp.so.5"
    ours_first = f"{prefix}/lib/libunitrace.so.0 {runtime}"
    without = int(user.run(*command, env={"LD_PRELOAD": runtime}).stdout)
    added = int(user.run(*command, env={"LD_PRELOAD": ours_first}).stdout) - without

    assert added <= MOST_STACK and user.report()["warnings"] == []
    placed = (n for name, n in visits(user.report()).items() if "omp task @teams.c:" in name)
    assert sum(placed) == LEVELS + ROUNDS * TASKS


def test_tasks_past_the_depth_limit_may_change_threads(user, teams):
    expected = user.run(plain(teams, "gcc"), "deep_rivals").stdout
    assert user.run(teams("gcc"), "deep_rivals").stdout == expected != ""

    counted, traced = constructs(user.report()), records(user.archive())
    assert counted["task"] == traced["ThreadTaskCreate"] == traced["ThreadTaskComplete"]
    assert chains(user.report())["step/parallel/for/item"] == ROUNDS * ITEMS


@pytest.mark.parametrize("compiler", COMPILERS)
def test_regions_and_pauses_across_constructs_leave_the_rest_right(user, teams, compiler):
    user.run(teams(compiler), "across")

    assert chains(user.report())["step/parallel/for/item"] == ROUNDS * ITEMS
    user.archive()


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("scenario, place", [("killed_outside", "last"), ("killed_inside", "task")])
def test_a_killed_program(user, teams, compiler, scenario, place):
    die(user, teams(compiler), scenario)
    user.run("unitrace", "recover")

    report = user.report()
    assert chains(report)["step/parallel/for/item"] == ROUNDS * ITEMS
    assert constructs(report)[place] == (1 if place == "last" else ROUNDS * TASKS + 1)
    assert records(user.archive(complete=False, killed=True))["ThreadTeamBegin"] >= ROUNDS * THREADS


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("settings", [{"CALLERS": "all"}, {"SAMPLE": 10000}])
def test_stacks_do_not_change_the_numbers(user, teams, compiler, settings):
    user.run(teams(compiler), "constructs", **settings)

    check_constructs(user)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_static_library(user, teams, prefix, compiler):
    needs = [word for word in user.flags("--static", "--libs") if word != "-lunitrace"]
    user.run(teams(compiler, f"{prefix}/lib/libunitrace.a {' '.join(needs)}"), "constructs")

    check_constructs(user)


def test_code_from_gcc_on_llvm_s_runtime_counts_once(user, teams):
    user.run(*RUN, plain(teams, "gcc"), "recursion", env={"LD_PRELOAD": "libomp.so.5", **ANY_ORDER})

    counted = constructs(user.report())
    assert (counted["parallel"], counted["task"]) == (THREADS, 2 * (987 - 1))
    user.archive()


@pytest.fixture
def host(user):
    (user.directory / "host.c").write_text(
        "#include <dlfcn.h>\nint main(int argc, char **argv) { int (*start)(int, char **) ="
        ' dlsym(dlopen(argv[2], RTLD_NOW), "main"); return start(argc, argv); }'
    )
    user.run("cc", "host.c")
    return "./a.out"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_plug_in_with_a_runtime_that_the_program_does_not_see(user, teams, host, compiler):
    library = teams(compiler, "-DUNITRACE_DISABLE -shared -fPIC")

    assert user.run(*RUN, host, "constructs", library).stdout == "1545\n"
    check_constructs(user)


@pytest.mark.parametrize("settings", [{}, {"WRAP": "none"}, {"MODE": "off"}])
def test_a_plug_in_with_a_renamed_libgomp_as_python_s_wheels_have(user, teams, host, settings):
    libgomp = user.run("gcc", "-print-file-name=libgomp.so.1").stdout.strip()
    library = teams("gcc", "-DUNITRACE_DISABLE -shared -fPIC")
    for source, name in ((Path(libgomp), "libgomq.so.1"), (library, "plug.so")):
        renamed = source.read_bytes().replace(b"libgomp.so.1\0", b"libgomq.so.1\0")
        (user.directory / name).write_bytes(renamed)
    user.environment["LD_LIBRARY_PATH"] = str(user.directory)

    assert user.run(*RUN, host, "last_sections", "plug.so", **settings).stdout == "3\n"


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("scenario", ["cancelled", "on_target"])
def test_each_task_in_the_archive_completes(user, teams, compiler, scenario):
    user.run(teams(compiler), scenario, env={"OMP_CANCELLATION": str(scenario == "cancelled")})

    archive = user.archive()
    created, completed = (
        Counter(event.fields for event in archive.all(kind))
        for kind in ("ThreadTaskCreate", "ThreadTaskComplete")
    )
    assert created == completed and (len(created) > 0 or scenario == "on_target")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_calls_that_end_a_body(user, teams, compiler):
    user.run(teams(compiler), "last_calls", WRAP="pthread,openmp,io")

    report = user.report()
    assert chains(report)["parallel/pthread_mutex_unlock"] == THREADS
    assert sum(file["bytes_written"] for file in report["files"]) == THREADS * len("task\nteam\n")
    user.archive()


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("settings", [{"WRAP": "mpi,pthread"}, {"MODE": "off"}])
def test_it_can_be_left_out(user, teams, compiler, settings):
    assert user.run(teams(compiler), "constructs", **settings).stdout == "1545\n"

    assert not user.runs() or "parallel" not in constructs(user.report())


def test_libgomp_before_the_library_gets_the_fix(user, teams):
    result = user.run(teams("gcc", " ".join(["-lgomp", *user.flags("--libs")])), "constructs")

    assert result.stdout == "1545\n" and "straight to libgomp" in only(warnings(result))


def test_another_tool_keeps_the_runtime(user, teams):
    (user.directory / "tool.c").write_text(
        '#include <stdio.h>\nvoid *ompt_start_tool(void) { puts("asked"); return 0; }'
    )
    user.run("cc", "-shared", "-fPIC", "tool.c", "-o", "tool.so")
    result = user.run(teams("clang"), "constructs", env={"OMP_TOOL_LIBRARIES": "./tool.so"})

    assert result.stdout == "asked\n1545\n" and "serves another tool" in only(warnings(result))
