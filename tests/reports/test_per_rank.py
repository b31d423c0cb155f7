"""report --per-rank, and the column with the whole call path."""

import csv
import io
import re
import unicodedata
from collections import Counter

import pytest
from harness import each_with, mpirun, only
from pytest import approx
from tree_profiles import write_chain, write_run

SUMS = "visits inclusive_s exclusive_s sampled_s bytes_sent bytes_received bytes_written".split()
OF_ONE_REPORT = ("id", "parent", "per_rank", "rank", "path")


@pytest.fixture(scope="module")
def hybrid(new_user, program):
    player = new_user()
    player.run(*mpirun(3), program("hybrid.c"))
    return only(player.runs())


def table(user, *arguments):
    text = user.run("unitrace", "report", "--format=csv", *arguments).stdout
    return list(csv.DictReader(io.StringIO(text)))


def names_in(path):
    def unescaped(name):
        return re.sub(rb"\\x(..)", lambda found: bytes([int(found[1], 16)]), name.encode())

    return [unescaped(name).decode() for name in path.split("/")]


def figures(rows):
    return Counter(repr({k: v for k, v in r.items() if k not in OF_ONE_REPORT}) for r in rows)


def check_against_each_rank(user, ranks, *arguments):
    rows = user.report("--per-rank", *arguments)["paths"]
    for rank in range(ranks):
        alone = user.report(f"--rank={rank}", *arguments)["paths"]
        assert figures(row for row in rows if row["rank"] == rank) == figures(alone)
    return rows


@pytest.mark.parametrize(
    "flags", [[], ["--flat"], ["--thread=2"], ["--from=1ms", "--to=-1ms"], ["--flat", "--thread=0"]]
)
def test_the_ranks_add_up_to_the_job(user, hybrid, flags):
    rows, job = check_against_each_rank(user, 3, hybrid, *flags), user.report(hybrid, *flags)

    order = [(row["rank"], row["id"]) for row in rows]
    assert order == sorted(set(order))
    for path in job["paths"]:
        own = [row for row in rows if row["id"] == path["id"]]
        assert {(row["name"], row["parent"]) for row in own} == {(path["name"], path["parent"])}
        for key in SUMS:
            assert sum(row.get(key, 0) for row in own) == approx(path.get(key, 0), abs=1e-7)


def test_one_rank(user, hybrid):
    rows = user.report(hybrid, "--per-rank", "--rank=1")["paths"]

    assert {row["rank"] for row in rows} == {1}
    assert sum(row["visits"] for row in rows if row["name"] == "read") == 14


@pytest.mark.parametrize("flags", [[], ["--flat"]])
def test_each_rank_has_its_own_metrics_and_ratios(user, program, stand_in, flags):
    settings = [{}, {"METRICS": "PAPI_TOT_INS,PAPI_TOT_CYC"}, {"METRICS": "PAPI_FP_OPS"}]
    user.run(*each_with(settings, program("exported_shapes.c"), "job"), env=stand_in)

    rows = check_against_each_rank(user, 3, *flags)
    assert {(row["rank"], name) for row in rows for name in row.get("derived", ())} == {
        (1, "instructions_per_cycle"),
        (2, "flops_per_s"),
    }
    cells = Counter()
    for row in table(user, "--per-rank", *flags):
        cells[row["rank"]] += float(row["cells exclusive"])
        assert row["rank"] == "1" or row["PAPI_TOT_INS inclusive"] == ""
    assert cells == {"0": 1000, "1": 2000, "2": 3000}


def test_the_csv_agrees_with_the_json(user, hybrid):
    rows, job = user.report(hybrid, "--per-rank")["paths"], table(user, hybrid)

    for line, row in zip(table(user, hybrid, "--per-rank"), rows, strict=True):
        assert line["path"] == row["path"] == job[row["id"]]["path"]
        for key in "rank", "id", *SUMS:
            assert float(line[key] or 0) == row.get(key, 0)
    for line in job:
        callers = names_in(job[int(line["parent"])]["path"]) if line["parent"] else []
        assert names_in(line["path"]) == [*callers, line["name"]]
    assert list(job[0])[-1] == "path"


def test_10000_ranks_with_paths_of_their_own(user):
    """A pass over all paths for each rank would make a hundred million steps."""
    paths = [(None, "app"), *((0, f"part {rank}") for rank in range(10_000))]
    run = write_run(user.directory / "run", paths, [[0, 1 + rank] for rank in range(10_000)])

    assert [(int(row["rank"]), row["path"]) for row in table(user, run, "--per-rank")] == [
        (rank, path) for rank in range(10_000) for path in ("app", f"app/part {rank}")
    ]


def test_any_names_give_a_path_that_splits_into_them_and_is_only_text(user):
    names = ["=root", "a/b", "a", "b", r"a\x2fb", "", "\x1b]0;x\x07\r\n\t\x7f\x9b", '"a",b;c']
    formulas = ["+1", "-1", "@x", "  =1", "\uff1d1"]
    run = write_chain(user.directory / "run", names + formulas)

    rows = table(user, run)
    assert names_in(rows[-1]["path"]) == names + formulas
    assert [row["name"] for row in rows[len(names) :]] == [f"'{name}" for name in formulas]
    assert rows[6]["name"] == r"\x1b]0;x\x07\x0d\x0a\x09\x7f\xc2\x9b"
    assert rows[1]["path"] == r"\x3droot/a\x2fb"
    assert [row["name"] for row in user.report(run, "--per-rank")["paths"]] == names + formulas
    for format in "csv", "json":
        user.run("unitrace", "report", run, "--per-rank", "--format", format, "-o", "out")
        text = (user.directory / "out").read_bytes().decode()
        assert {letter for letter in text if unicodedata.category(letter) == "Cc"} == {"\n"}


@pytest.mark.parametrize("name, whole", [("r", 2000), ("n" * 999, 32)])
def test_a_hash_stands_for_the_callers_of_a_very_long_path(user, name, whole):
    paths = [row["path"] for row in table(user, write_chain(user.directory / "a", [name] * 2500))]

    assert paths[whole - 1] == "/".join([name] * whole) and len(set(paths)) == 2500
    assert all(re.fullmatch(rf"\\\.\.\.[0-9a-f]{{16}}/{name}", path) for path in paths[whole:])
    assert table(user, write_chain(user.directory / "b", [name] * 2001))[-1]["path"] == paths[2000]
