"""Call sites and stacks, and the names that code addresses get."""

import re
import shutil
from collections import Counter

import pytest
from harness import (
    PROGRAMS,
    User,
    line_of,
    mpirun,
    named_paths,
    only,
    recorded,
    tree,
    visits,
    warnings,
)
from jobs import late_profiles

SOURCE = str(PROGRAMS / "sites.c")
FIRST, SECOND, INLINED, HOST = (
    line_of("sites.c", f"/* {mark} */") for mark in ("first", "second", "inlined", "host")
)
PLACES = {("exchange", SOURCE, FIRST), ("exchange", SOURCE, SECOND), ("agree", SOURCE, INLINED)}


def build(user, *flags):
    user.run("mpicc", "-O2", SOURCE, *flags, *user.flags("--libs"))


def barriers(report):
    """The sites of the three barriers, each of which two ranks reach three times."""
    paths = [path for path in report["paths"] if path["name"] == "MPI_Barrier"]
    # They do so once through one caller, and twice through another.
    once, twice = ([p["site"] for p in paths if p["visits"] == count] for count in (2, 4))
    assert len(paths) == 2 * len(once) == 6 and sorted(once, key=str) == sorted(twice, key=str)
    return once


def places(report):
    return {(site["function"], site["file"], site["line"]) for site in barriers(report)}


def check_offsets(user, report, unstripped):
    lines = set()
    for site in barriers(report):
        assert site["function"] == site["address"] and site["file"] is site["line"] is None
        offset = re.fullmatch(r"a\.out\+(0x[0-9a-f]+)", site["address"])[1]
        lines.add(user.run("addr2line", "-e", unstripped, offset).stdout.split()[0])
    assert lines == {f"{file}:{line}" for _, file, line in PLACES}


@pytest.mark.parametrize("flags", [["-fPIE", "-pie"], ["-no-pie"], ["-Wl,--build-id=none"]])
def test_a_call_site_is_one_row_over_all_ranks(user, flags):
    build(user, "-g", *flags)
    assert warnings(user.run(*mpirun(2), "./a.out")) == []

    report = user.report()
    assert places(report) == PLACES
    inlined = only(site for site in barriers(report) if "inlined_at" in site)
    assert inlined["inlined_at"] == [{"function": "exchange", "file": SOURCE, "line": HOST}]
    assert f"from sites.c:{FIRST}" in user.run("unitrace", "report", "--all").stdout
    assert f",exchange,{SOURCE},{FIRST}" in user.run("unitrace", "report", "--format=csv").stdout
    entered = [e.fields[1] for e in user.archive().all("Enter") if e.region == "MPI_Barrier"]
    assert Counter(entered) == {(file, line): 6 for _, file, line in PLACES}


def test_a_site_is_one_row_whatever_its_callers(user, program):
    user.run(*mpirun(2), program("sites.c"), CALLERS="site")

    paths = [path for path in user.report()["paths"] if path["name"] == "MPI_Barrier"]
    assert [path["visits"] for path in paths] == [6, 6, 6]
    assert {(p["site"]["function"], p["site"]["file"], p["site"]["line"]) for p in paths} == PLACES


def test_without_callers_a_call_has_one_row(user, program):
    user.run(*mpirun(2), program("sites.c"), CALLERS="none")

    barrier = only(path for path in user.report()["paths"] if path["name"] == "MPI_Barrier")
    assert (barrier["visits"], barrier["site"]) == (18, None)


@pytest.mark.parametrize("flags", [[], ["-finstrument-functions"]])
def test_whole_stacks(user, flags):
    build(user, "-g", *flags)
    assert warnings(user.run(*mpirun(2), "./a.out", CALLERS="all")) == []

    report = user.report()
    stacks = tree(report, frames=True)
    assert {path: count for path, count in stacks.items() if "Barrier" in path} == {
        "main/predict/exchange/MPI_Barrier": 4,
        "main/predict/exchange/agree/MPI_Barrier": 2,
        "main/correct/exchange/MPI_Barrier": 8,
        "main/correct/exchange/agree/MPI_Barrier": 4,
    }
    named = named_paths(report, frames=True)
    frame = only(path for name, path in named if name == "main/predict/exchange" and path["visits"])
    below = [path["inclusive_s"] for path in report["paths"] if path["parent"] == frame["id"]]
    if not flags:
        assert frame["site"]["line"] == line_of("sites.c", "by predict")
        assert frame["inclusive_s"] == pytest.approx(sum(below) + frame["exclusive_s"])
        assert frame["exclusive_s"] < 1e-8 or "sampled_s" in frame
    user.archive()


def test_symbols_without_lines(user):
    build(user)
    user.run(*mpirun(2), "./a.out")

    assert places(user.report()) == {("exchange", None, None)}
    user.archive()


@pytest.mark.parametrize("has_debug_file", [False, True])
def test_a_stripped_program(user, has_debug_file):
    build(user, "-g", "-rdynamic")  # so that other functions' symbols lie near
    user.run("objcopy", "--only-keep-debug", "--compress-debug-sections", "a.out", "a.debug")
    user.run("objcopy", "--strip-all", *["--add-gnu-debuglink=a.debug"] * has_debug_file, "a.out")
    assert warnings(user.run(*mpirun(2), "./a.out")) == []

    if has_debug_file:
        assert places(user.report()) == PLACES
    else:
        check_offsets(user, user.report(), "a.debug")


def test_without_the_module_a_program_still_runs_and_reports(user, prefix):
    shutil.copytree(prefix, user.directory / "prefix")
    (user.directory / "prefix/lib/libunitrace_bfd.so").unlink()
    (user.directory / "work").mkdir()
    other = User(user.directory / "prefix", user.directory / "work", user.checker)
    build(other, "-g")

    assert "libunitrace_bfd.so" in only(warnings(other.run(*mpirun(2), "./a.out")))
    check_offsets(other, other.report(), "a.out")
    other.archive()


@pytest.mark.parametrize("filtered", [False, True])
def test_one_rank_reads_the_symbols(user, filtered):
    build(user, "-g", "-finstrument-functions")
    (user.directory / "filter").write_text("exclude predict")
    logging = ["env", "LD_DEBUG=files", "LD_DEBUG_OUTPUT=log"]
    user.run(*mpirun(4), *logging, "./a.out", FILTER="filter" if filtered else "")

    logs = [log.read_text() for log in user.directory.glob("log.*")]
    readers = {0} | {int(late.parent.name) for late in late_profiles(only(user.runs()))}
    assert len(logs) == 4 and sum("libunitrace_bfd.so" in log for log in logs) == len(readers)
    assert visits(user.report())["predict"] == (0 if filtered else 4)


def test_a_file_that_only_another_rank_can_see(user, unshare):
    build(user, "-g")
    (user.directory / "private").mkdir()
    build(user, "-g", "-O1", "-o", "other")
    script = "mount -t tmpfs none private && cp other private && exec private/other"
    ranks = ["-n", "1", "./a.out", ":", "-n", "1", *unshare, "sh", "-c", script]
    assert warnings(user.run("mpirun", *ranks)) == []

    sites = [
        path["site"] for path in recorded(user.report("--rank=1")) if "Barrier" in path["name"]
    ]
    assert {(site["function"], site["file"], site["line"]) for site in sites} == PLACES


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
def test_code_that_is_rebuilt_during_the_run_never_gets_wrong_names(user, flags):
    library = ["mpicc", "-g", "-shared", "-fPIC", SOURCE, *flags]
    user.run(*library, "-O2", "-o", "a.out")
    user.run(*library, "-O0", "-Dexchange=impostor", "-o", "rebuilt")
    shutil.copy(user.directory / "a.out", user.directory / "original")
    user.run("mpicc", "./a.out", "-o", "host")
    result = user.run(*mpirun(2), "unitrace", "run", "./host", "mv rebuilt a.out")

    assert "a.out has changed since it was loaded" in only(warnings(result))
    check_offsets(user, user.report(), "original")


def test_a_program_that_is_rebuilt_during_the_run_keeps_its_names(user):
    build(user, "-g", "-O0", "-Dexchange=impostor", "-o", "rebuilt")
    build(user, "-g")

    assert warnings(user.run(*mpirun(2), "./a.out", "mv rebuilt a.out")) == []
    assert places(user.report()) == PLACES


@pytest.mark.parametrize("way", ["site", "all", "instrumented", "filtered"])
def test_plug_ins_that_had_the_same_address(user, way):
    (user.directory / "lib").mkdir()
    flags = ["-finstrument-functions"] * (way in ("instrumented", "filtered"))
    for name in ("fluid", "solid"):
        options = ["-g", "-shared", "-fPIC", f"-DWORK={name}", "-o", f"lib/{name}.so"]
        user.run("cc", *options, *flags, PROGRAMS / "plug_in.c")
    user.run("cc", PROGRAMS / "plug_in_host.c", "-Wl,-rpath,$ORIGIN/lib", *user.flags("--libs"))
    (user.directory / "filter").write_text("exclude fluid" if way == "filtered" else "")
    # The first two are found through the program's own run path.
    loads = ["fluid.so", "solid.so", "./lib/fluid.so", "./lib/solid.so"]
    result = user.run("./a.out", *loads, CALLERS="all" if way == "all" else "", FILTER="filter")

    assert warnings(result) == [] and len(set(result.stdout.split()[2:])) == 1
    report = user.report()
    locks = {
        name: (path["site"]["function"], path["visits"])
        for name, path in named_paths(report, frames=way == "all")
        if path["name"] == "pthread_spin_lock" and way != "site"
    }
    sites = {p["site"]["function"]: p["visits"] for p in recorded(report) if "_lock" in p["name"]}
    assert sites == {"fluid": 1 + 3, "solid": 2 + 4}
    for name, (function, _) in locks.items():
        shown = "start" if (way, function) == ("filtered", "fluid") else f"start/{function}"
        assert name.removeprefix("main/") == f"{shown}/pthread_spin_lock"
