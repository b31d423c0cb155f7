"""Clients in CCTLib's style, on its adapter."""

import functools
import shlex

import pytest
from build_lines import build_with
from harness import PROGRAMS, by_path, line_of, tree, visits, warnings
from incidental import without_chatter

CLIENT = PROGRAMS / "cctlib_client.cpp"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", "-pthread"]
# What `counts` prints: each thread's total, then one cell of the main thread.
COUNTS = [7 + 5 + 33, 1100, 2200, 3300, 4400, 7]


def package(user, *options):
    return shlex.split(user.run("pkg-config", *options, "unitrace-cctlib").stdout)


def by_hand(prefix):
    library = prefix / "lib"
    headers = f"-I{prefix}/include/unitrace/cctlib"
    return [headers, f"-L{library}", f"-Wl,-rpath,{library}", "-lunitrace"]


@pytest.fixture(scope="module")
def built(new_user):
    @functools.cache
    def build(*command, options=("--cflags", "--libs")):
        builder = new_user()
        builder.run(*command, *STRICT, CLIENT, *package(builder, *options))
        return builder.directory / "a.out"

    return build


@pytest.fixture
def client(built):
    return built("g++", "-std=c++11")


def values(report, metric):
    found = {name: path["metrics"][metric]["exclusive"] for name, path in by_path(report).items()}
    return {name: value for name, value in found.items() if value}


def numbers(result):
    return [int(word) for word in result.stdout.split()]


def test_cells_become_a_column_and_writing_twice_counts_once(user, client):
    result = user.run(client, "counts")

    assert numbers(result) == COUNTS and warnings(result) == []
    assert values(user.report("--thread", "0"), "TOT_INS") == {
        "slot 4294967295": 7,
        "load/slot 1": 5,
        "step/slot 2": 3,
        "step/load/slot 1": 30,
    }
    workers = [values(user.report("--thread", str(n)), "TOT_INS") for n in range(1, 5)]
    assert sorted(workers, key=lambda found: found["step/slot 2"]) == [
        {"step/slot 2": 100 * n, "step/load/slot 1": 1000 * n} for n in range(1, 5)
    ]
    calls = {name for name in visits(user.report()) if name.startswith("pthread")}
    assert calls == {"pthread_create", "pthread_join"}
    assert user.archive().visits_of("load") == 7


def test_slots_that_are_described_alike_are_merged_once(user, client):
    result = user.run(client, "twins")

    assert numbers(result) == [1, 4]  # one merge; the root and `step` have no data, twice
    report = user.report()
    assert values(report, "LINES") == {"step/store": 7, "step/slot 4": 2}
    assert values(report, "APART") == {"step/store": 9, "step/slot 4": 2}
    store = by_path(report)["step/store"]
    assert (store["file"], store["line"], store["visits"]) == ("grid.c", 12, 1)
    user.archive()


def test_the_traversal_goes_bottom_up_and_a_later_write_follows_it(user, client):
    lines = user.run(client, "bottom_up").stdout.splitlines()

    assert sorted(lines) == ["load=30", "slot 1=30", "slot 2=3", "step=33"]
    assert values(user.report(), "TOT_INS") == {"a.out": 33}
    user.archive()


def test_a_context_has_names_files_and_lines(user, client):
    kept, *lines = user.run(client, "names").stdout.splitlines()

    load, step = (line_of(CLIENT, f"ContextHandle_t {name}(") + 2 for name in ("load", "step"))
    assert kept == "0:::0" and [line.split(":", 1)[1] for line in lines] == [
        "slot 1::0",
        f"load:{CLIENT}:{load}",
        f"step:{CLIENT}:{step}",
        "THREAD[0]_ROOT_CTXT::0",
    ]
    assert (user.directory / "client.out").read_text().splitlines() == lines
    user.archive()


def test_chosen_contexts_and_pairs(user, client):
    assert warnings(user.run(client, "chosen")) == []

    report = user.report("--thread", "0")
    assert values(report, "DEAD") == {
        "load/slot 1/> step/> load/> slot 1": 125,
        "> THREAD[1]_ROOT_CTXT/> load/> slot 1/> THREAD[0]_ROOT_CTXT/> load/> slot 1": 4,
    }
    assert values(report, "SAME") == {"load/slot 1": 7}
    assert values(user.report("--thread", "1"), "SAME") == {"load/slot 1": 3}
    assert visits(report)["load"] == 2 and tree(report)["load/slot 1/> step"] == 1
    user.archive()


def test_values_of_what_a_filter_leaves_out_go_to_the_caller(user, client):
    (user.directory / "rules").write_text("exclude load\nexclude slot *\n")
    assert warnings(user.run(client, "counts", FILTER="rules")) == []

    assert values(user.report("--thread", "0"), "TOT_INS") == {"a.out": 7 + 5, "step": 33}
    user.archive()


def test_wide_and_deep_trees_are_written_whole(user, client):
    assert numbers(user.run(client, "large")) == [20]

    report, deep = user.report(), ["level"] * 150 + ["load", "slot 1"]
    wide = {f"slot {slot}": 1 for slot in range(5000)}
    assert values(report, "TOT_INS") == {**wide, "/".join(deep): 1}
    assert values(report, "DEAD") == {"/".join(deep + [f"> {name}" for name in deep]): 9}
    user.archive()


def test_misuse_gets_one_warning_each(user, client):
    found = warnings(user.run(client, "misuse"))

    causes = ["computeMetricVal", "no name", "64 metrics", "context handle", "metric_id"]
    causes += ["no function", "DescribeSlot"]
    assert len(found) == len(causes) and all(map(str.__contains__, found, causes))
    assert values(user.report(), "LAST") == {"load/slot 1": 2}
    user.archive()


def test_instrumented_functions_are_contexts_and_the_adapter_is_not(user, built):
    client = built("g++", "-std=c++20", "-g", "-finstrument-functions")
    names = [line.split(":")[1] for line in user.run(client, "names").stdout.splitlines()[1:]]

    callers = ["load", "load(unsigned int, int)", "step", "step(unsigned int, int)"]
    assert names == ["slot 1", *callers, "names()", "main", "THREAD[0]_ROOT_CTXT"]
    ours = ("PinCCTLib::Get", "PinCCTLib::Have", "PinCCTLib::init", "PIN_", "unitrace_")
    assert not [name for name in visits(user.report()) if name.startswith(ours)]
    user.archive()


def test_a_client_that_watches_malloc_does_not_hang(user, prefix):
    user.run("g++", *STRICT, PROGRAMS / "cctlib_malloc.cpp", *by_hand(prefix))
    with_context, without_context = numbers(user.run("./a.out"))

    assert with_context == 3 and without_context > 0
    assert tree(without_chatter(user.report())) == {"slot 1": 1, "slot 2": 1, "slot 3": 1}
    user.archive()


def test_cells_work_while_nothing_is_recorded(user, built):
    result = user.run(built("clang++", "-std=c++17"), "counts", MODE="off")

    assert numbers(result) == COUNTS and result.stderr == "" and user.runs() == []


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_disabled_it_needs_no_library(user, built, compiler):
    client = built(compiler, "-std=c++11", "-DUNITRACE_DISABLE", options=("--cflags",))

    assert numbers(user.run(client, "counts")) == COUNTS
    assert user.run(client, "chosen").stderr == "" and user.runs() == []


@pytest.mark.parametrize("line", ["shared", "pkg-config", "cmake"])
def test_the_example(user, prefix, line):
    example = prefix / "share/unitrace/examples/cctlib.cpp"
    # The example marks regions, so it needs unitrace.h as well.
    more = [f"-I{prefix}/include"] if line == "shared" else []
    build_with(user, "cctlib", line, "c++", example, *STRICT, *more)
    assert warnings(user.run("./a.out")) == []

    assert values(user.report(), "STORES") == {"fill/store": 1000, "exchange/fill/store": 200}
    assert user.archive().visits_of("fill") == 6
