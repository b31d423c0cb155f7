"""TAU's macros, functions, subroutines and environment variables, without MPI."""

import functools
import re

import pytest
from build_lines import BUILD_LINES, STRICT, build_with
from harness import PROGRAMS, by_path, line_of, only, recorded, tree, visits, warnings
from incidental import subjects, without_chatter
from pytest import approx
from tau_profiles import read_profile

TAU = PROGRAMS / "tau"
EVERY_MACRO = [TAU / "every_macro.c", TAU / "elsewhere.c"]
WARNINGS = ["-Wall", "-Wextra", "-Werror"]
MAIN = "main() int (int, char **)"
SENT, RECEIVED = "Message size sent to all nodes", "Message size received from all nodes"
FILTER = "SCOREP_REGION_NAMES_BEGIN EXCLUDE inner SCOREP_REGION_NAMES_END\n"
IGNORED_VARIABLES = """TRACE_FORMAT PROFILE_FORMAT MAX_RECORDS COMM_MATRIX TRACK_HEAP SAMPLING
    CALLSITE COMPENSATE SYNCHRONIZE_CLOCKS SELECT_FILE CONF""".split()
IGNORED_DEFINES = """TAU_DOT_H_LESS_HEADERS TAU_STDCXXLIB TAU_USE_C_API PTHREADS TAU_MPI TAU_OPENMP
    PROFILE_STATS PROFILE_CALLS""".split()
LANGUAGES = [
    ("gcc", "c", "c89"),
    ("clang", "c", "c11"),
    ("g++", "c++", "c++20"),
    ("clang++", "c++", "c++98"),
]
IN_C = {
    "whole int (void)": 2,
    "whole int (void)/halves": 6,
    "whole int (void)/halves/own": 6,
    **{f"named {i}{inner}": 2 for i in (0, 1) for inner in ("", "/static")},
    **dict.fromkeys(["first", "first/auto[1]", "first/auto[1]/dynamic[0]"], 1),
    **dict.fromkeys(["second", "second/auto[2]", "second/auto[2]/dynamic[1]"], 1),
    "global phase": 1,
    "global phase/global ()": 5,
    "phase": 1,
    **{f"phase/{name}": 1 for name in "even odd step[1] step[2] round[0] round[1]".split()},
    "phase/static phase": 2,
    "new name new type": 1,
    "in a constant": 4 + 64,
    "in a named group": 1 + 2 + 16 + 64,
    "outer": 2,
    "outer/inner": 2,
    "unitrace_message_send": 2,
    "unitrace_message_receive": 2,
    "work_done += 100": 1,
    "registered": 1,
    "created ()": 1,
    "mapped late": 1,
    "left open": 2,
}
IN_CXX = {
    **IN_C,
    "scope int (double)": 1,
    "scope int (double)/scoped phase": 2,
    **{f"scope int (double)/{name} [{i}]": 1 for name in ("pass", "lap") for i in (1, 2)},
    **dict.fromkeys(["work_done += 100", "registered", "created ()"], 2),
}
ON_THE_TASK = {"stream": 1, "stream/kernel": 3, "told": 40, "told/(other timers)": 9}
GROUPS = """MESSAGE PETE VIZ ASSIGN IO FIELD LAYOUT SPARSE DOMAINMAP UTILITY REGION PARTICLE MESHES
    SUBFIELD COMMUNICATION DESCRIPTOR_OVERHEAD BLITZ HPCXX PYTHON KOKKOS FFT ACLMPL PAWS1 PAWS2
    PAWS3 - EXCLUDE USER4 USER3 USER2 USER1 USER""".split()
MASKS = {
    **{f"TAU_{name}": 1 << bit for bit, name in enumerate(GROUPS) if name != "-"},
    **{f"TAU_GROUP_{number}": 0x80000000 >> number for number in range(32)},
    "TAU_DEFAULT": 0xFFFFFFFF,
    "TAU_DISABLE": 0,
}


def headers(user):
    return f"-I{user.prefix}/include/unitrace/tau"


def counters(report):
    return {c["name"]: (c["count"], c["sum"]) for c in report["counters"] if c["count"]}


def metadata(report):
    return {item["key"]: item["value"] for item in report["metadata"]}


def groups(report):
    return {path["name"]: path.get("group") for path in recorded(report)}


def snapshots(user):
    found = user.directory.glob("*/snapshots/*")
    return {re.sub(r"__\d+-", "__TIME-", path.name): path for path in found}


def visited(report):
    return +tree(without_chatter(report))


@pytest.fixture(scope="module")
def built(new_user):
    @functools.cache
    def build(source, *options):
        builder = new_user()
        options = ["-std=c++98", "-pthread", f"-I{builder.prefix}/include", *WARNINGS, *options]
        return build_with(builder, "tau", "shared", "g++", TAU / source, *options)

    return build


@pytest.fixture
def scenarios(built):
    return built("scenarios.cpp", "-O1")


@pytest.fixture
def run_undisturbed(user, scenarios, other_clock):
    """With a real clock, a quick timer that loses its processor is slow."""
    preloaded = ["env", f"LD_PRELOAD={other_clock('stepping_clock.c')}"]
    return functools.partial(user.run, *preloaded, scenarios, CLOCK="monotonic")


@pytest.fixture
def old_style(built):
    return built("old_style.cpp", "-DPROFILING_ON")


@pytest.mark.parametrize("line", BUILD_LINES)
def test_the_example_with_each_build_line(user, line):
    example = user.prefix / "share/unitrace/examples/tau.cpp"
    build_with(user, "tau", line, "c++", example, "-DPROFILING_ON", *STRICT)
    result = user.run("./a.out", env={"PROFILEDIR": "here", "TAU_METADATA": "<case=1>"})

    assert result.stdout == "./a.out: the middle is 0.50, the change 1.50\n"
    report = user.report("here")
    assert visited(report) == {
        MAIN: 1,
        f"{MAIN}/smooth() double (vector &)": 100,
        f"{MAIN}/output": 1,
    }
    assert counters(report) == {"change": (100, approx(0.75 + 0.5 + 0.25))}
    assert metadata(report) == {"case": "1"} and warnings(result) == []
    assert len(user.archive().series("change")) == 100
    assert ("libunitrace" in user.run("ldd", "a.out").stdout) == (line != "static")


@pytest.mark.parametrize("compiler, language, standard", LANGUAGES)
def test_every_macro(user, compiler, language, standard):
    library = user.prefix / "lib"
    options = [f"-std={standard}", "-DTAU_ENABLED", "-O1", *WARNINGS, headers(user)]
    linked = [f"-L{library}", f"-Wl,-rpath,{library}", "-lunitrace"]
    user.run(compiler, *options, "-x", language, *EVERY_MACRO, "-x", "none", *linked)
    result = user.run("./a.out")

    assert result.stdout == "ids 5 2 6\nwork 150\n"
    assert warnings(result) == []
    report, expected = user.report("--thread", "0"), IN_C if language == "c" else IN_CXX
    assert visited(report) == expected
    assert visited(user.report("--thread", "1")) == ON_THE_TASK
    assert counters(report) == {
        "size": (5, 1 + 2 + 3 + 4 + 10),
        "after": (2, 1 + 2),
        "load": (6, 63),
        "load : outer": (1, 2),
        "load : outer => inner": (3, 4 + 16 + 32),
        SENT: (2, 120),
        RECEIVED: (2, 120),
    }
    assert metadata(report) == {
        "TAU node": "5",
        "TAU context": "2",
        "grid": "64 x 64",
        "residual_|_3": "0.5",
        "inner : of the timer": "a",
        "phase : of the phase": "b",
        "TAU_PROFILE_EXIT": "done",
    }
    wanted = {
        "whole int (void)": "TAU_FIELD | TAU_IO",
        "halves": "12",
        "own": "MPI",
        "static": "TAU_USER",
        "global ()": "TAU_USER1",
        "new name new type": "new group",
        "created ()": "arrays",
        "mapped late": "transforms",
        **({} if language == "c" else {"scope int (double)": "regrouped"}),
    }
    assert wanted.items() <= groups(report).items()
    assert snapshots(user).keys() == {"dump.0", "part.0", "dump__TIME-1__.0", "exit.0"}
    archive = user.archive()
    assert sorted((m.tag, m.size) for m in archive.messages()) == [(7, 100), (8, 20)]
    assert (archive.visits[0, 0, "halves"], archive.visits[0, 1, "kernel"]) == (6, 3)


@pytest.mark.parametrize("compiler, language, standard", LANGUAGES)
def test_every_macro_vanishes_with_profiling_off(user, compiler, language, standard):
    user.run(compiler, f"-std={standard}", *WARNINGS, headers(user), "-x", language, *EVERY_MACRO)
    result = user.run("./a.out")

    assert (result.stdout, result.stderr) == ("ids -1 -1 -1\nwork 150\n", "")
    assert not re.search("Tau|unitrace", user.run("nm", "a.out").stdout)
    assert [path.name for path in user.directory.iterdir()] == ["a.out"]


def test_no_macro_is_missing_from_that_program_or_with_profiling_off(user):
    def defined(*options):
        command = ["g++", "-dM", "-E", headers(user), *options, TAU / "elsewhere.c"]
        found = re.findall(r"^#define (TAU_\w+)\(", user.run(*command).stdout, re.M)
        return {name for name in found if not name.endswith("_")}

    used = set(re.findall(r"\w+", "".join(source.read_text() for source in EVERY_MACRO)))
    assert used >= defined("-DPROFILING_ON") == defined() > {"TAU_PROFILE"}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_each_cxx_standard(user, compiler):
    (user.directory / "both.cpp").write_text(
        f'#include "{TAU}/every_macro.c"\n#define main old_main\n#undef TAU_BLITZ\n'
        f'#include "{TAU}/old_style.cpp"\n'
    )
    for standard in ("98", "11", "14", "17", "20"):
        for switch in ("-DPROFILING_ON", "-UPROFILING_ON"):
            options = [f"-std=c++{standard}", switch, "-fsyntax-only", *WARNINGS, headers(user)]
            assert user.run(compiler, *options, "both.cpp").stderr == ""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_headers_constants_and_switches(user, compiler):
    names = "TauAPI TauCppAPI TauMapping ProfileGroups".split()
    values = {**MASKS, "TAU_MAX_COUNTERS": 25, "TAU_MAX_THREADS": 1024}
    (user.directory / "strict.c").write_text(
        "".join(f"#include <Profile/{name}.h>\n" for name in names)
        + "".join(f"#if !defined {k} || {k} != {v}\n#error\n#endif\n" for k, v in values.items())
        + "static const char *CT(void) { return TAU_VERSION; }\n"
        "int main(void) {\nTAU_PROFILE_DECLARE_TIMER(one)\n"
        'TAU_PROFILE_TIMER(two, "two", "", TAU_USER)\n'
        "enum TauFork_t how = TAU_EXCLUDE_PARENT_DATA;\nTauGroup_t group = TAU_USER;\n"
        'if (group) TAU_START(not_compiled); else TAU_STOP("either");\n'
        "return how + !CT(); }\n"
    )
    options = [*STRICT, "-DTAU_NO_CT", "-DTAU_DISABLE_API", "-fsyntax-only", headers(user)]
    for standard in ("c89", "c99", "c17"):
        for switch in ("-DTRACING_ON", "-UTRACING_ON"):
            assert user.run(compiler, f"-std={standard}", switch, *options, "strict.c").stderr == ""


def test_the_old_style(user, old_style):
    result = user.run(old_style)

    assert result.stdout == "12.5 10\n" and warnings(result) == []
    types = ["double, 3u>, double", "double, 3u>, int", "int, 2u>, int"]
    types = [f"void (Field<{text} )" for text in types]
    report = user.report()
    assert visited(report) == {
        MAIN: 1,
        "Ippl::Ippl() void ()": 1,
        "Ippl::~Ippl() void ()": 1,
        **{f"{MAIN}/Field::Field() Field<{t}> (void)": 1 for t in ("double, 3u", "int, 2u")},
        **{f"{MAIN}/assign() {t}": 5 for t in types},
        **{f"{MAIN}/assign() {t}/  assign-loop {t}": 5 for t in types},
        **{MAIN + "/descend()" * depth: 1 for depth in (1, 2, 3)},
        **{f"{MAIN}/{name}()": 1 for name in ("write", "mesh", "send", "push", "solve")},
    }
    assign = by_path(report)[f"{MAIN}/assign() {types[0]}"]
    assert assign["group"] == "TAU_FIELD | TAU_ASSIGN" and assign["file"].endswith("old_style.cpp")
    assert assign["line"] == line_of("tau/old_style.cpp", "TAU_PROFILE(counted_name()")
    assert user.archive().visits_of("descend()") == 3


def test_the_old_style_without_rtti_and_with_all_its_arguments(user, built):
    defines = ["PROFILING_ON", "NO_RTTI", "KEEPS_ARGUMENTS", *IGNORED_DEFINES]
    program = built("old_style.cpp", *(f"-D{name}" for name in defines))

    assert user.run(program, "--profile", "assign").stdout == "--profile assign 12.5 10\n"
    assert visited(user.report()) == {
        "Ippl::Ippl() void ()": 1,
        MAIN: 1,
        f"{MAIN}/assign() void (*this, value )": 15,
    }


def test_the_old_style_with_profiling_off(user):
    user.run("g++", *WARNINGS, headers(user), TAU / "old_style.cpp")

    assert user.run("./a.out", "--profile", "io").stdout == "--profile io 12.5 10\n"
    assert user.runs() == []


@pytest.mark.parametrize(
    "words, left, expected",
    [
        ("--profile io+Field", "", "write Field assign"),
        ("a --profile M+pa b", "a b ", "send push"),
        ("--profile mesh+TAU_IO", "", "mesh write"),
        ("--profile 1+a", "", "descend assign"),
        ("--profile solver", "", "solve"),
        ("--profile unheard-of", "", ""),
        ("--profile -v", "--profile -v ", None),
        ("--profile", "--profile ", None),
    ],
)
def test_groups_from_the_command_line(user, old_style, words, left, expected):
    result = user.run(old_style, *words.split())

    assert result.stdout == f"{left}12.5 10\n" and warnings(result) == []
    every = "Field assign assign-loop descend write mesh send push solve"
    seen = {re.search(r"[\w-]+", path["name"])[0] for path in subjects(user.report())[1:]}
    assert seen == {"Ippl", "main", *(every if expected is None else expected).split()}


@pytest.mark.parametrize(
    "line, option",
    [("shared", "-O2"), ("static", "-fno-underscoring"), ("pkg-config", "-fsecond-underscore")],
)
def test_every_fortran_subroutine(user, line, option):
    build_with(user, "tau", line, "gfortran", TAU / "every_call.f90", option, *WARNINGS)

    assert warnings(user.run("./a.out", WRAP="none")) == []  # Fortran's library takes locks
    report = user.report()
    once = [f"{kind}named {i}" for kind in ("", "timer ", "phase ") for i in (1, 2)]
    once += [f"{name}[{i}]" for name in ("iteration", "stage") for i in (10, 20)]
    once += [f"{name}[{i}]" for name in ("dynamic", "round") for i in (0, 1)]
    assert visited(report) == {
        **{f"continued/{name}": 1 for name in once},
        "continued": 1,
        "continued/plain": 6,
        "continued/a -> b": 2,
        "unitrace_message_send": 1,
        "unitrace_message_receive": 1,
        "grouped": 1 + 8 + 32,
        "in io": 2 + 32,
        "left open": 1,
    }
    assert (groups(report)["continued"], groups(report)["grouped"]) == ("TAU_DEFAULT", "solvers")
    assert counters(report) == {
        "size": (2, 1.5 + 3),
        "load": (2, 8),
        "load : continued => a -> b": (2, 8),
        SENT: (1, 100),
        RECEIVED: (1, 100),
    }
    assert metadata(report) == {
        "TAU node": "5",
        "TAU context": "2",
        "grid": "64 x 64",
        "TAU_PROFILE_EXIT": "done",
    }
    assert snapshots(user).keys() == {"dump.0", "part.0", "dump__TIME-1__.0", "exit.0"}
    assert only(user.archive().messages()).size == 100


def test_fortran_s_upper_case_names(user):
    library = only(user.prefix.glob("lib/libunitrace_tau.so.*"))
    symbols = map(str.split, user.run("nm", "-D", "--defined-only", library).stdout.splitlines())
    address = {name: place for place, _, name in symbols}

    for name in re.findall(r"call (tau_\w+)", (TAU / "every_call.f90").read_text()):
        assert address[name] == address[name.upper()] == address[f"{name.upper()}_"]


@pytest.mark.parametrize("source", ["fixed.f", "free.f90"])
def test_fortran_s_groups(user, source):
    lines = ["include 'Profile/TauFAPI.h'", *(f"print *, {name}" for name in MASKS), "end"]
    (user.directory / source).write_text("".join(f"      {line}\n" for line in lines))
    user.run("gfortran", *WARNINGS, headers(user), source)

    assert [int(word) % 2**32 for word in user.run("./a.out").stdout.split()] == [*MASKS.values()]


def test_the_functions_that_codes_call_directly_keep_errno(user, scenarios):
    assert warnings(user.run(scenarios, "functions")) == []

    report = user.report()
    assert tree(report) == {"made ()": 1, "made ()/started": 1, "made ()/pure": 1}
    assert groups(report)["made ()"] == "mine" and counters(report) == {"event": (2, 3)}
    assert metadata(report) == {"TAU node": "8", "key": "value", "TAU_PROFILE_EXIT": "done"}


def test_threads_and_a_task_that_they_share(user, scenarios):
    result = user.run(scenarios, "threads", WRAP="none")

    *workers, task, main = map(int, result.stdout.split())
    assert (sorted(workers), task, main) == ([2, 3, 4, 5], 1, 0) and warnings(result) == []
    for thread in workers:
        report = user.report("--thread", str(thread))
        assert tree(report) == {"worker": 1, "worker/step": 500, "worker/own[0]": 1}
    assert counters(user.report()) == {
        **dict.fromkeys(["items", "items : worker"], (2000, 4000)),
        **dict.fromkeys(["for the task", "for the task : stream"], (2000, 2000)),
        "for the main thread": (4, 12),
    }
    assert user.archive().visits_of("step") == 2000


def test_the_last_values_that_were_set_for_a_task_hold(user, scenarios):
    assert warnings(user.run(scenarios, "told_times")) == []

    told = by_path(user.report("--thread", "1"))["told"]
    assert (told["visits"], told["inclusive_s"], told["exclusive_s"]) == approx((2, 8, 2), 0.01)


def test_ids_stay_distinct_while_nothing_is_recorded(user, scenarios):
    *others, main = user.run(scenarios, "threads", MODE="off").stdout.split()

    assert (sorted(others), main) == (list("12345"), "0") and user.runs() == []


def test_forked_children_are_recorded(user, scenarios):
    result = user.run(scenarios, "forks", WRAP="none")

    assert warnings(result) == []
    assert tree(user.report("--process", "0")) == {"in the parent": 30}
    assert tree(user.report()) == {"in the parent": 30, "in the child": 30}


def test_timers_in_the_program_s_own_malloc(user):
    source = TAU / "own_malloc.cpp"
    build_with(user, "tau", "shared", "c++", source, "-DPROFILING_ON", "-fno-builtin")

    assert warnings(user.run("./a.out")) == []
    report = user.report()
    assert counters(report)["ours"] == (10, 10 * 12345)
    assert visits(report)["malloc"] >= 10
    assert all(
        any(name.startswith(f"step[{i}]/free [") for name in tree(report)) for i in range(10)
    )
    assert all(tree(report)[f"step[{i}]"] == 1 for i in range(10))
    user.archive()


def test_in_a_library_that_is_loaded_late(user):
    options = ["-DPROFILING_ON", "-shared", "-fPIC", "-Dmain=run"]
    build_with(user, "tau", "shared", "g++", TAU / "old_style.cpp", *options)
    (user.directory / "host.c").write_text(
        "#include <dlfcn.h>\n#include <stdio.h>\n"
        'int main(int argc, char **argv) { void *library = dlopen("./a.out", RTLD_NOW);\n'
        "if (!library) return puts(dlerror());\n"
        'return ((int (*)(int, char **))dlsym(library, "_Z3runiPPc"))(argc, argv); }\n'
    )
    user.run("cc", "host.c", "-o", "host", "-ldl")

    assert user.run("./host", env={"PROFILEDIR": "here"}).stdout == "12.5 10\n"
    assert visits(user.report("here"))["descend()"] == 3


def test_dumps_and_an_abrupt_end(user, scenarios):
    user.run(scenarios, "dumps", status=3)

    labels = ["dump", "a_b", "dump__TIME-1__", "dump__TIME-2__", "exit"]
    assert {name: tree(user.report(path)) for name, path in snapshots(user).items()} == {
        f"{label}.0": {"open": 1, "open/step": steps} for steps, label in enumerate(labels, 1)
    }


def test_a_timer_keeps_the_time_of_its_output_and_of_functions_without_a_timer(user, scenarios):
    child_calls, exclusive, inclusive = user.run(scenarios, "untimed_parts").stdout.split()[1:]

    assert child_calls == "0" and exclusive == inclusive
    for flags in [], ["--frames"]:
        out = f"out{len(flags)}"
        user.run("unitrace", "export", "tau", snapshots(user)["dump.0"], *flags, "-o", out)
        timers = read_profile(user.directory / out / "profile.0.0.0").timers
        assert timers["whole"][:2] == (1, 1) and timers["whole"].incl == approx(
            float(inclusive), 0.01
        )
        assert ("greet" in timers) == bool(flags)
        if not flags:
            assert timers.keys() == {".TAU application", "whole", "puts"}
            assert timers["whole"].excl + timers["puts"].excl == approx(timers["whole"].incl)


def test_output_is_a_child_call_if_io_is_asked_for(user, scenarios):
    assert user.run(scenarios, "untimed_parts", WRAP="io").stdout.split()[1] == "1"


def test_timers_that_the_exit_has_closed_may_still_be_stopped(user, scenarios):
    assert warnings(user.run(scenarios, "exit_and_return")) == []

    paths = ["scope", "scope/named", "scope/named/inner", "afterwards", "afterwards/named"]
    assert tree(user.report()) == dict.fromkeys(paths, 1)
    user.archive()


def test_a_deep_context_keeps_its_inner_timers(user, scenarios):
    assert warnings(user.run(scenarios, "deep_context", MODE="profile")) == []

    whole = {"deep : " + " => ".join(["x" * 96] * depth): (1, 1) for depth in range(1, 301)}
    cut = "deep : " + " => ".join(["..."] + ["x" * 96] * 300)
    assert counters(user.report()) == {"deep": (5000, 5000), **whole, cut: (4700, 4700)}


def test_a_query_of_all_events_is_not_quadratic(user, scenarios):
    assert warnings(user.run(scenarios, "many_events", MODE="profile")) == []


def test_a_stop_follows_what_was_decided_at_its_start(user, scenarios):
    assert warnings(user.run(scenarios, "switches")) == []

    assert tree(user.report()) == {"timer": 1, "timer/inside": 1, "outside": 1, "starter": 1}


@pytest.mark.parametrize("is_filtered", [False, True])
def test_a_stop_without_a_name_spares_the_outer_timer(user, scenarios, is_filtered):
    (user.directory / "filter").write_text(FILTER if is_filtered else "")

    assert warnings(user.run(scenarios, "nameless_stops", FILTER="filter")) == []
    assert tree(user.report()) == {
        **dict.fromkeys(["outer", "outer/plain", "outer/disabled", "outer/resumed", "outside"], 1),
        **({} if is_filtered else {"outer/inner": 2}),
    }
    user.archive()


def test_misuse_is_named_and_the_program_goes_on(user, scenarios):
    stray, crossed = warnings(user.run(scenarios, "misuse"))

    assert "'unknown' was left without" in stray and "'a' was left with 'b' still open" in crossed
    assert tree(user.report()) == {"a": 1, "a/b": 1, "(unnamed)": 1}
    user.archive()


def test_sites_that_share_a_name_are_asked_apart_or_together(user, scenarios):
    assert user.run(scenarios, "namesakes").stdout == "2: 2 3\n5\n"


@pytest.mark.parametrize(
    "env, throttles",
    [
        ({}, True),
        ({"TAU_THROTTLE": " Off "}, False),
        ({"TAU_THROTTLE": "1", "UNITRACE_THROTTLE": "off"}, False),
        ({"TAU_THROTTLE": "0", "UNITRACE_THROTTLE": "ON"}, True),
        ({"TAU_THROTTLE_NUMCALLS": "200000"}, False),
        ({"TAU_THROTTLE_PERCALL": "0"}, False),
    ],
)
def test_hot_timers_are_throttled_and_still_counted(user, run_undisturbed, env, throttles):
    run_undisturbed("hot", MODE="profile", env=env)

    report = user.report()
    assert tree(report) == {"loop": 1, "loop/scope": 150000, "loop/handle": 150000}
    throttled = {path["name"] for path in report["paths"] if path.get("throttled")}
    assert throttled == ({"scope", "handle"} if throttles else set())


def test_throttling_takes_only_quick_timers_out_of_the_trace(user, run_undisturbed):
    limits = {"TAU_THROTTLE_NUMCALLS": " 20 ", "TAU_THROTTLE_PERCALL": "1999"}
    run_undisturbed("quick_and_slow", env=limits)

    assert tree(user.report()) == {"quick": 50, "slow": 50}
    archive = user.archive()
    assert (archive.visits_of("quick"), archive.visits_of("slow")) == (20, 50)


@pytest.mark.parametrize(
    "env, mode",
    [
        ({"TAU_TRACE": ""}, "trace"),
        ({"TAU_TRACE": " Yes ", "TAU_PROFILE": "0"}, "trace"),
        ({"TAU_TRACE": "'ON'"}, "trace"),
        ({"TAU_TRACE": "0"}, "profile"),
        ({"TAU_TRACE": "maybe", "TAU_PROFILE": "TRUE\r"}, "profile"),
        ({"TAU_TRACE": "no", "TAU_PROFILE": "False"}, "off"),
        ({"TAU_PROFILE": "0"}, "off"),
        ({"TAU_PROFILE": "0", "UNITRACE_MODE": "profile"}, "profile"),
        ({f"TAU_{name}": "1" for name in IGNORED_VARIABLES}, "trace"),
    ],
)
def test_the_mode(user, scenarios, env, mode):
    result = user.run(scenarios, "brief", env=env)

    assert result.stdout == "node 0\n" and warnings(result) == []
    assert [visited(user.report(run)) for run in user.runs()] == [{"brief": 1}] * (mode != "off")
    assert any(user.directory.glob("*/traces.otf2")) == (mode == "trace")


@pytest.mark.parametrize(
    "env, directory",
    [
        ({"PROFILEDIR": " my 100%j "}, "my 100%j"),
        ({"TRACEDIR": "traces"}, "traces"),
        ({"PROFILEDIR": "profiles", "TRACEDIR": "traces"}, "profiles"),
        ({"PROFILEDIR": "profiles", "TRACEDIR": "traces", "TAU_TRACE": "1"}, "traces"),
        ({"PROFILEDIR": "profiles", "UNITRACE_OUTPUT": "ours"}, "ours"),
    ],
)
def test_the_directory(user, scenarios, env, directory):
    user.run(scenarios, "brief", env=env)

    assert only(user.runs()).name == directory


@pytest.mark.parametrize(
    "env",
    [
        {"TAU_METRICS": "TIME:PAPI_TOT_INS:PAPI_FP_OPS", "COUNTER1": "PAPI_L1_DCM"},
        {"TAU_METRICS": " papi_tot_ins , time | PAPI_NATIVE_PAPI_FP_OPS"},
        {"COUNTER1": "GET_TIME_OF_DAY", "COUNTER2": "PAPI_TOT_INS", "COUNTER25": " PAPI_FP_OPS"},
        {"TAU_METRICS": "PAPI_L1_DCM", "UNITRACE_METRICS": "PAPI_TOT_INS,PAPI_FP_OPS"},
    ],
)
def test_metrics(user, scenarios, stand_in, env):
    result = user.run(scenarios, "metrics", env={**stand_in, **env})

    asked = {name: float(value) for name, value in map(str.split, result.stdout.splitlines())}
    assert list(asked) == ["TIME", "PAPI_TOT_INS", "PAPI_FP_OPS"] and warnings(result) == []
    touch = by_path(user.report())["touch"]
    assert asked["TIME"] == approx(touch["inclusive_s"] * 1e6, rel=0.01)
    assert asked["PAPI_FP_OPS"] == touch["metrics"]["PAPI_FP_OPS"]["inclusive"] > 0
    assert asked["PAPI_TOT_INS"] * 7 == asked["PAPI_FP_OPS"] * 30


@pytest.mark.parametrize(
    "env, node, stored, warning",
    [
        ({"SLURM_PROCID": "4", "PMI_RANK": ""}, 4, {}, None),
        ({"TAU_SET_NODE": " 12 ", "ALPS_APP_PE": "4"}, 12, {"TAU node": "12"}, None),
        ({"TAU_SET_NODE": "twelve"}, 0, {}, "TAU_SET_NODE cannot be 'twelve'"),
        ({"TAU_METADATA": " <a=1: b c = 2=3 :d=> "}, 0, {"a": "1", "b c": "2=3", "d": ""}, None),
        ({"TAU_METADATA": "<a=1:b>"}, 0, {"a": "1"}, "TAU_METADATA must look like"),
        ({"TAU_CALLPATH": "On"}, 0, {"TAU call path depth": "2"}, None),
        ({"TAU_CALLPATH": "1", "TAU_CALLPATH_DEPTH": "1"}, 0, {"TAU call path depth": "2"}, None),
        ({"TAU_CALLPATH": "1", "TAU_CALLPATH_DEPTH": "9 "}, 0, {"TAU call path depth": "9"}, None),
        ({"TAU_CALLPATH_DEPTH": "9"}, 0, {}, None),
        ({"TAU_VERBOSE": "yes", "UNITRACE_MODE": "profile"}, 0, {}, "mode profile"),
    ],
)
def test_the_other_variables(user, scenarios, env, node, stored, warning):
    result = user.run(scenarios, "brief", env=env)

    assert result.stdout == f"node {node}\n" and metadata(user.report()) == stored
    assert [warning in text for text in warnings(result)] == [True] * (warning is not None)
