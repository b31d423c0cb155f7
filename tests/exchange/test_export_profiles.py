"""unitrace export folded, pprof and cubex, read back by each format's own tool."""

import random
import re
import shutil
import sys
from collections import Counter, namedtuple
from xml.etree import ElementTree

import pytest
from cube_files import read_cube
from harness import (
    PROGRAMS,
    by_path,
    each_with,
    line_of,
    mpirun,
    only,
    rank_for_each,
    said,
    visits,
    warnings,
)
from jobs import on_host
from profile_files import body_of, with_header
from pytest import approx

SOURCE = "exported_shapes.c"
FORMATS = ("folded", "pprof", "cubex")
FLAME_GRAPH = ("perl", "/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
PPROF = ("go", "tool", "pprof")
ROOT = "exported_shapes"
SHARES = 1 + 2 + 3
# The odd names as pprof and Cube get them. The Nth has N visits.
ODD_NAMES = [
    "a;b",
    r"two\x0alines\x0d\x1b",
    "step 12",
    "step 1.5 ",
    "(unnamed)",
    r"\xff \xc2\x85 \xef\xbf\xbf é",
    '</name><x y="1">&amp;]]>',
    r"f<int>(a::b) it\'s",
]

Row = namedtuple("Row", "flat cum")


@pytest.fixture(scope="module")
def played(new_user, program):
    """Gives the run of a scenario, which is played once. Only the job has frames; the others
    have made-up trees."""
    runs = {}

    def run_of(scenario):
        if scenario not in runs:
            player, is_job = new_user(), scenario == "job"
            settings = {"MONITOR": 0.01} if is_job else {"MODE": "profile", "SAMPLE": "off"}
            player.run(*(mpirun(3) if is_job else []), program(SOURCE), scenario, **settings)
            runs[scenario] = only(player.runs())
        return runs[scenario]

    return run_of


@pytest.fixture
def export(user):
    def exported(kind, run, *wrapper, output=None, status=0):
        output = user.directory / (output or f"out.{kind}")
        command = ("unitrace", "export", kind, run, "-o", output.relative_to(user.directory))
        exported.result = user.run(*wrapper, *command, status=status)
        return output

    return exported


def timed(microseconds):
    """Times pass through the clock's ticks, which costs some nanoseconds."""
    return approx(microseconds * 1000, rel=1e-3)


def total_ns(user, run):
    return approx(sum(path["exclusive_s"] for path in user.report(run)["paths"]) * 1e9, abs=100)


def stacks_of(file):
    lines = [line.rsplit(" ", 1) for line in file.read_text().split("\n")[:-1]]
    assert len(dict(lines)) == len(lines)
    return {stack: int(count) for stack, count in lines}


def flames(user, file):
    """The inclusive count of each name in the flame graph."""
    result = user.run(*FLAME_GRAPH, "--minwidth=0", file)
    assert result.stderr == ""
    counts = Counter()
    for title in ElementTree.fromstring(result.stdout).iterfind(".//{*}title"):
        name, count = re.fullmatch(r"(.*) \(([\d,]+) samples, [\d.]+%\)", title.text).groups()
        counts[name] += int(count.replace(",", ""))
    return counts


def top(user, file, sample, *flags):
    """pprof's table, in the file's own units."""
    unit = ["-unit=ns"] if sample in ("time", None) else []
    choice = [f"-sample_index={sample}"] if sample else []
    result = user.run(*PPROF, "-top", "-nodefraction=0", *unit, *choice, *flags, file)
    assert re.fullmatch(r"(tagfocus:.*\n)?", result.stderr)
    number = r"(-?\d+(?:e-?\d+)?)(?:ns| J)?"
    rows = re.findall(rf"^ *{number} +\S+% +\S+% +{number} +\S+%  (.*)$", result.stdout, re.M)
    return {name: Row(float(flat), float(cum)) for flat, cum, name in rows}


def flat(table):
    return {name: row.flat for name, row in table.items() if row.flat}


def cube_paths(cube, metric):
    """The values by place, for each path of names; those with one name are added. Frames are left
    out."""
    names, paths = [], {}
    for number, node in enumerate(cube.nodes):
        if node.paradigm == "sampling":
            names.append(names[node.parent])
            continue
        is_top = node.parent is None or names[node.parent] in ("(run)", ROOT, "(threads)")
        names.append(node.name if is_top else f"{names[node.parent]}/{node.name}")
        if row := cube.metrics[metric].rows.get(number):
            earlier = paths.get(names[-1], [0] * len(row))
            paths[names[-1]] = [a + b for a, b in zip(earlier, row)]
    return paths


def cube_total(cube, metric):
    return sum(map(sum, cube.metrics[metric].rows.values()))


def test_folded_stacks_add_up_over_ranks_and_equal_names(user, played, export):
    file = export("folded", played("job"))
    stacks = stacks_of(file)

    assert only(said(export.result)) == f"wrote {len(stacks)} stacks to out.folded, in nanoseconds"
    assert {stack: count for stack, count in stacks.items() if "solve" in stack.split(";")} == {
        f"{ROOT};solve": timed(300 * SHARES),
        f"{ROOT};solve;step": timed((300 + 100) * SHARES),
        f"{ROOT};solve;step;solve": timed(200 * SHARES),
    }
    assert "(threads);help" in stacks and f"{ROOT};exchange;agree;MPI_Barrier" in stacks
    drawn = flames(user, file)
    assert drawn["all"] == sum(stacks.values()) == total_ns(user, played("job"))
    assert drawn["step"] == timed(600 * SHARES)


def test_an_odd_name_is_one_frame_of_a_flame_graph(user, played, export):
    drawn = flames(user, export("folded", played("odd")))

    del drawn["all"], drawn[ROOT]
    # The script shows angle brackets as round ones.
    names = ["a:b", ODD_NAMES[1], "step_12", "step_1.5", *ODD_NAMES[4:6]]
    names += ['(/name)(x y="1")&amp:]])', "f(int)(a::b) it/'s"]
    assert drawn == {name: timed(100) for name in names}


def test_pprof_finds_the_calls_times_and_metrics(user, played, export):
    file = export("pprof", played("job"))
    calls, times = flat(top(user, file, "calls")), top(user, file, None)

    assert (calls["solve"], calls["step"]) == (10 * SHARES, 5 * SHARES)
    assert (calls["MPI_Sendrecv"], calls["help"]) == (6, 7)
    assert calls == +visits(user.report(played("job")))
    assert times["solve"] == (timed(500 * SHARES), timed(900 * SHARES))
    assert times["step"] == (timed(400 * SHARES), timed(600 * SHARES))
    assert sum(flat(times).values()) == total_ns(user, played("job"))
    assert flat(top(user, file, "cells")) == {"step": 1000 * SHARES}
    assert flat(top(user, file, "heat flow")) == {"solve": -0.125 * SHARES}


def test_pprof_selects_ranks_and_threads(user, played, export):
    file = export("pprof", played("job"))

    for rank in (0, 2):
        assert top(user, file, "calls", f"-tagfocus=rank={rank}")["step"].flat == 5 * (rank + 1)
    assert flat(top(user, file, "calls", "-tagfocus=thread=1")) == {"(threads)": 1, "help": 7}


def test_pprof_shows_call_sites_as_lines(user, played, export):
    file = export("pprof", played("job"))
    lines = top(user, file, "calls", "-lines", "-focus=MPI_Barrier|step")

    inlined, host = line_of(SOURCE, "/* inlined */"), line_of(SOURCE, "/* host */")
    assert lines[f"agree {PROGRAMS / SOURCE}:{inlined}"] == (0, 3)
    assert lines[f"exchange {PROGRAMS / SOURCE}:{host}"] == (0, 3)
    assert len([name for name in lines if name.startswith("exchange")]) == 1
    assert (lines["step app.c:20"].flat, lines["step app.c:30"].flat) == (4 * SHARES, SHARES)


def test_pprof_keeps_odd_names_and_metrics(user, played, export):
    file = export("pprof", played("odd"))

    calls = {name: number for number, name in enumerate(ODD_NAMES, 1)}
    assert flat(top(user, file, "calls")) == {**calls, ROOT: 1, "file": 1}
    assert flat(top(user, file, "time_2")) == {ROOT: 3}
    assert flat(top(user, file, r'<&"\x0a')) == {ROOT: 5}
    assert flat(top(user, file, "huge")) == {ROOT: approx(1e30)}
    assert "never added" not in user.run(*PPROF, "-raw", file).stdout


def test_a_cube_has_a_value_for_each_path_and_thread(user, played, export):
    cube = read_cube(export("cubex", played("job")))
    counts, times = cube_paths(cube, "visits"), cube_paths(cube, "time")

    def by_rank(amount):
        return [amount, 2 * amount, 0, 3 * amount]

    assert [place[1:3] for place in cube.places] == [(0, 0), (1, 0), (1, 1), (2, 0)]
    assert (counts["solve"], counts["solve/step"]) == (by_rank(2), by_rank(4 + 1))
    assert (counts["solve/step/solve"], counts["help"]) == (by_rank(8), [0, 0, 7, 0])
    assert times["solve"] == approx(by_rank(300e-6), rel=1e-3)
    assert times["solve/step"] == approx(by_rank(400e-6), rel=1e-3)
    assert cube_paths(cube, "bytes_sent") == {"exchange/MPI_Sendrecv": by_rank(200)}
    assert cube_paths(cube, "bytes_received") == {"exchange/MPI_Sendrecv": [600, 200, 0, 400]}
    assert cube_paths(cube, "cells") == {"solve/step": by_rank(1000)}
    assert cube_paths(cube, "heat_flow") == {"solve": by_rank(-0.125)}
    assert cube.metrics["heat_flow"][:2] == ("heat flow", "J")
    assert cube_total(cube, "visits") == sum(visits(user.report(played("job"))).values())
    assert cube_total(cube, "time") * 1e9 == total_ns(user, played("job"))

    barrier = only(node for node in cube.nodes if node.name == "MPI_Barrier")
    assert barrier.site == (str(PROGRAMS / SOURCE), line_of(SOURCE, "/* inlined */"))
    assert {node[2:4] for node in cube.nodes if node.name == "step"} == {
        ("app.c", 20),
        ("app.c", 30),
    }


def test_a_cube_s_shortest_visit_is_blank_where_there_was_none(played, export):
    cube = read_cube(export("cubex", played("job")))
    least, most, times = (cube_paths(cube, key) for key in ("min_time", "max_time", "time"))

    assert len(cube.metrics["min_time"].rows) == len(cube.nodes)
    assert least["help"][0] == sys.float_info.max and most["help"][0] == 0
    assert least["help"][2] - 2e-9 <= times["help"][2] / 7 <= most["help"][2] + 2e-9
    pair = "exchange/MPI_Sendrecv"
    assert least[pair][0] + most[pair][0] == approx(times[pair][0], abs=3e-9)


def test_a_cube_groups_ranks_by_host(user, program, export, unshare):
    hosts = ("b<", "a", "b<")
    user.run(*rank_for_each([*unshare, *on_host(name), program(SOURCE), "job"] for name in hosts))
    cube = read_cube(export("cubex", only(user.runs())))

    assert cube.places == [
        ("b<", 0, 0, "thread 0"),
        ("b<", 2, 0, "thread 0"),
        ("a", 1, 0, "thread 0"),
        ("a", 1, 1, "thread 1"),
    ]
    assert cube_paths(cube, "visits")["solve"] == [2, 6, 4, 0]


def test_a_cube_keeps_odd_names_and_metrics(played, export):
    cube = read_cube(export("cubex", played("odd"), output="out.tar"))

    assert only(warnings(export.result)) == "Cube opens only files whose names end in .cubex"
    counts = {name: [number] for number, name in enumerate(ODD_NAMES, 1)}
    assert cube_paths(cube, "visits") == {**counts, ROOT: [1], "file": [1]}
    assert only(node.file for node in cube.nodes if node.name == "file") == r'"<&\x0a.c'
    assert {key: (m.title, m.rows) for key, m in list(cube.metrics.items())[8:] if m.rows} == {
        "time_2": ("time", {0: [3]}),
        "____": (r'<&"\x0a', {0: [5]}),
        "huge": ("huge", {0: [1e30]}),
    }


def test_cube_dump_finds_the_visits(user, played, export):
    if not shutil.which("cube_dump"):
        pytest.skip("CubeLib's cube_dump is not on the PATH, and Debian has no package of it")
    file = export("cubex", played("job"))
    table = user.run("cube_dump", *"-m visits -z excl -c all -s csv2".split(), file).stdout

    rows = re.findall(r"^(\d+), *(\d+), *([1-9]\d*)$", table, re.M)
    assert {(int(node), int(place)): int(count) for node, place, count in rows} == {
        (node, place): count
        for node, row in read_cube(file).metrics["visits"].rows.items()
        for place, count in enumerate(row)
        if count
    }


def test_an_event_that_one_rank_counted(user, program, export, stand_in):
    user.run(*each_with([{}, {"METRICS": "PAPI_TOT_INS"}], program(SOURCE), "job"), env=stand_in)
    run = only(user.runs())
    count = by_path(user.report())["MPI_Init_thread"]["metrics"]["PAPI_TOT_INS"]["exclusive"]

    assert top(user, export("pprof", run), "PAPI_TOT_INS")["MPI_Init_thread"].flat == count > 0
    cube = read_cube(export("cubex", run))
    assert cube_paths(cube, "PAPI_TOT_INS")["MPI_Init_thread"] == [0, count, 0]


def test_2000_levels_need_no_stack(user, played, export):
    run, small_stack = played("deep"), ("prlimit", "--stack=131072")

    stacks = stacks_of(export("folded", run, *small_stack))
    assert stacks["(threads)" + ";r" * 2000] == approx(2 * 1000, abs=10)
    assert sum(count for stack, count in stacks.items() if stack.endswith(";r")) == timed(2 * 2000)

    file = export("pprof", run, *small_stack)
    assert "summed over ranks and threads" in only(said(export.result))
    assert top(user, file, "calls")["r"] == (2 * 2000, 2 * 2000)

    cube = read_cube(export("cubex", run, *small_stack))
    levels = [number for number, node in enumerate(cube.nodes) if node.name == "r"]
    assert [cube.nodes[number].parent for number in levels[1:]] == levels[:-1]
    assert [sum(cube.metrics["visits"].rows[number]) for number in levels] == [2] * 2000


def test_100000_paths(user, played, export):
    run = played("wide")

    stacks = stacks_of(export("folded", run))
    assert sum(";inner" in stack for stack in stacks) == 100_000
    calls = top(user, export("pprof", run), "calls")
    assert (calls["inner999"], calls["outer99"]) == ((100, 100), (1, 1001))
    assert cube_total(read_cube(export("cubex", run)), "visits") == 1 + 100 + 100_000


@pytest.mark.parametrize("kind", FORMATS)
def test_nothing_is_replaced(user, played, export, kind):
    (user.directory / "earlier").write_text("earlier")
    (user.directory / "link").symlink_to("nowhere")

    for name in ("earlier", "link"):
        export(kind, played("odd"), output=name, status=1)
        assert only(said(export.result)).startswith(f"{name} already exists")
    export(kind, played("odd"), output="no/file", status=1)
    assert only(said(export.result)) == "cannot write to no/file: No such file or directory"
    assert sorted(path.name for path in user.directory.iterdir()) == ["earlier", "link"]
    assert (user.directory / "earlier").read_text() == "earlier"


@pytest.mark.parametrize("scenario", ["odd", "deep"], ids=["when closing", "when writing"])
@pytest.mark.parametrize("kind", FORMATS)
def test_a_failed_export_leaves_no_file(played, export, kind, scenario):
    file = export(kind, played(scenario), "prlimit", "--fsize=100", status=1)

    assert only(said(export.result)) == f"cannot write to {file.name}: File too large"
    assert not file.exists()


@pytest.mark.parametrize("kind", FORMATS)
def test_a_damaged_profile_gives_a_message_or_a_whole_file(user, played, export, kind):
    run = shutil.copytree(played("job"), user.directory / "run")
    whole, chance = body_of(run / "profile.unitrace"), random.Random(1)

    for attempt in range(25):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] = chance.choice([0, 1, 2, 7, 255])
        (run / "profile.unitrace").write_bytes(with_header(damaged))
        file = export(kind, run, output=f"{attempt}.{kind}", status=None)
        assert export.result.returncode == (0 if file.exists() else 1)
        assert len(said(export.result)) == 1
        if file.exists() and kind != "pprof":
            (read_cube if kind == "cubex" else stacks_of)(file)


def test_only_the_command_needs_its_libraries(user, prefix):
    needed = user.run("objdump", "-p", prefix / "lib/libunitrace.so.0").stdout

    assert "NEEDED" in needed and not re.search(
        r"NEEDED +lib(z|archive|microhttpd|sqlite3)\.", needed
    )
