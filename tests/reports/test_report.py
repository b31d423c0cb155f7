"""unitrace report: its formats, its selections, and input that is not a run."""

import csv
import json
import os
import random
import struct
import unicodedata

import re

import pytest
from harness import ROOT, by_path, mpirun, only, said, visits
from profile_files import body_of, section, with_header

REPORT = ["unitrace", "report"]
ODD_NAMES = [
    'say "hi", twice',
    "two\nlines",
    "\x1b[31mred",
    "Größe 計算",
    "計算" * 60,
    "back\\slash %s %n",
    "<b>&amp;",
    "=SUM(A1:A9)",
    "",
]


def columns(line):
    return sum(1 + (unicodedata.east_asian_width(character) == "W") for character in line)


@pytest.fixture
def hybrid(user, program):
    user.run(*mpirun(3), program("hybrid.c"), OUTPUT="run")


@pytest.fixture
def profile(user, program):
    user.run(program("regions.c"), "named_by_arguments", "a", "b", OUTPUT="run")
    return user.directory / "run/profile.unitrace"


def test_the_text_is_a_tree_that_fits_a_terminal(user, hybrid):
    lines = user.run(*REPORT).stdout.splitlines()

    assert lines[0].startswith("hybrid ran for") and lines[0].endswith("3 ranks, 12 threads")
    heading = only(line for line in lines if line.startswith("call path"))
    assert heading.split()[:6] == "call path calls incl excl share".split()
    assert heading.split()[-2:] == ["max", "rank"] and max(map(len, lines)) <= 80
    wide = user.run(*REPORT, "--all", env={"COLUMNS": "200"}).stdout.splitlines()
    first = 1 + only(i for i, line in enumerate(wide) if line.startswith("call path"))
    assert wide[first - 1].split()[-5:] == "bytes min mean max rank".split()
    paths, rows = user.report()["paths"], wide[first : wide.index("", first)]
    assert [(row.split()[0], row.split()[-9]) for row in rows] == [
        (path["name"].split()[0], str(path["visits"] or "-")) for path in paths
    ]
    assert rows[0].startswith("hybrid") and any(re.match(" {4,}MPI_Isend", row) for row in rows)


def test_selections_add_up(user, hybrid):
    whole = visits(user.report())
    ranks = [visits(user.report("--rank", str(rank))) for rank in range(3)]
    threads = [visits(user.report("--thread", str(thread))) for thread in range(4)]

    assert sum(ranks[1:], ranks[0]) == sum(threads[1:], threads[0]) == whole
    assert [rank["read"] for rank in ranks] == [10, 14, 18]
    flat = user.report("--flat")["paths"]
    assert {row["name"]: row["visits"] for row in flat if not row.get("frame")} == whole
    times = [row["exclusive_s"] for row in flat]
    assert times == sorted(times, reverse=True)
    assert sum(times) == pytest.approx(sum(p["exclusive_s"] for p in user.report()["paths"]))


def test_csv_agrees_with_json(user, hybrid):
    user.run(*REPORT, "-o", "out.CSV")
    user.run(*REPORT, "run/traces.otf2", "--format", "JSON", "-o", "out")

    paths = json.loads((user.directory / "out").read_text())["paths"]
    for row, path in zip(csv.DictReader(open(user.directory / "out.CSV")), paths, strict=True):
        assert row["name"] == path["name"]
        for key in "id parent visits inclusive_s exclusive_s bytes_sent bytes_received".split():
            assert json.loads(row[key] or "null") == path[key]
        assert float(row["rank_max_s"]) == path["per_rank"]["max_s"]


def test_users_text_stays_text(user, program):
    result = user.run(
        program("regions.c"),
        "named_by_arguments",
        *ODD_NAMES,
        b"caf\xe9",
        OUTPUT="it's $HOME",
        SAMPLE="off",
        WRAP="mpi",
    )

    names = {*ODD_NAMES, "caf\\xe9"}
    report = user.report()
    assert set(visits(report)) == {"regions", *names}
    assert (
        {c["name"] for c in report["counters"]} == {m["key"] for m in report["metadata"]} == names
    )
    assert {name for _, _, name in user.archive().visits} == names
    user.run(*REPORT, "-o", "out.csv")
    cells = {row["name"] for row in csv.DictReader(open(user.directory / "out.csv", newline=""))}
    changed = {
        "=SUM(A1:A9)": "'=SUM(A1:A9)",
        "two\nlines": r"two\x0alines",
        "\x1b[31mred": r"\x1b[31mred",
    }
    assert cells == {"regions", *(changed.get(name, name) for name in names)}
    text = user.run("sh", "-c", said(result)[-1].removeprefix("next: ")).stdout
    assert "Größe 計算" in text and "\x1b" not in text
    assert max(map(columns, text.splitlines())) <= 80


def test_the_newest_run_is_the_default(user, program):
    for output, name in [("z", "first"), ("m", "second"), ("m", "third")]:
        user.run(program("regions.c"), "named_by_arguments", name, OUTPUT=output)

    assert "third" in visits(user.report())


@pytest.mark.parametrize(
    "arguments, status, named",
    [
        (["absent"], 1, "No such file"),
        (["empty"], 1, "empty is not a run"),
        (["notes.txt"], 1, "not a unitrace profile"),
        (["pipe"], 1, "not a unitrace profile"),
        (["other.otf2"], 1, "not the anchor file"),
        (["--rank", "1"], 1, "no rank 1"),
        (["--thread", "1"], 1, "thread 1"),
        (["-o", "absent/out"], 1, "absent/out"),
        (["-o", "/dev/full"], 1, "No space left"),
        (["-o", "run/profile.unitrace"], 1, "own profile"),
        (["--rank", "-1"], 2, "--rank"),
        (["--rank", "0,1"], 2, "--rank"),
        (["--rank"], 2, "needs a value"),
        (["--format", "xml"], 2, "text, json, csv"),
        (["--colour"], 2, "--colour"),
        (["run", "run"], 2, "one run"),
    ],
)
def test_bad_input_gets_one_message(user, profile, arguments, status, named):
    (user.directory / "empty").mkdir()
    (user.directory / "notes.txt").write_text("These are my notes on the run.")
    (user.directory / "other.otf2").touch()
    os.mkfifo(user.directory / "pipe")
    result = user.run(*REPORT, *arguments, status=status)

    assert named in only(result.stderr.splitlines()) and result.stdout == ""


def test_usage(user):
    assert "no run in this directory" in only(said(user.run(*REPORT, status=1)))
    assert "not a command" in only(said(user.run("unitrace", "reprot", status=2)))
    assert "Usage" in user.run("unitrace", status=2).stderr
    assert "--flat" in user.run(*REPORT, "--help").stdout


def test_a_later_version_is_refused_and_unknown_sections_are_skipped(user, profile):
    body, before = body_of(profile), user.report()

    profile.write_bytes(with_header(section(999, b"new") + body))
    assert user.report() == before
    profile.write_bytes(with_header(body, version=3))
    assert "later release" in only(said(user.run(*REPORT, status=1)))


def test_nonsense_behind_a_right_checksum_never_crashes_the_command(user, profile):
    whole, chance = body_of(profile), random.Random(1)
    for _ in range(400):
        damaged = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(len(whole))] = chance.choice([0, 1, 2, 7, 255])
        profile.write_bytes(with_header(damaged))
        flags = chance.choice([[], ["--flat"], ["--format=json"], ["--format=csv"]])
        result = user.run(*REPORT, *flags, status=None)
        assert (result.returncode, len(said(result))) in [(0, 0), (1, 1)]


def test_a_stored_profile_of_format_1_still_opens(user):
    """Written by programs/hybrid.c on two ranks."""
    report = user.report(ROOT / "tests/stored/profile-1.unitrace")

    assert len(report["locations"]) == 8
    assert visits(report)["solve"] == sum(r + t + 3 for r in range(2) for t in range(4))
    assert by_path(report)["MPI_Allreduce"]["bytes_sent"] == 16


def made_up(user, metrics=0, paths=1, rank=0, rows=1):
    """A profile of one thread with a cell of its first metric; see docs/reference/formats.md."""
    row = struct.pack("II8Q", 0, 0, 1, *[0] * 7)
    sections = [
        section(1, struct.pack("II3Q", rank + 1, 1, 0, 0, 0) + b"app\0id\0test\0"),
        section(2, bytes(8) + b"app\0\0"),
        section(3, struct.pack("iI", -1, 0)) * paths,
        section(12, bytes(4) + b"event\0\0") * metrics,
        section(5, struct.pack("4IQ", rank, 0, 0, 0, 1) + b"host\0"),
        section(7, struct.pack("4I", 0, len(row), rows, 0) + row * rows),
        section(13, bytes(16) if metrics else b""),
        section(10, b""),
    ]
    file = user.directory / "profile.unitrace"
    file.write_bytes(with_header(b"".join(sections)))
    return file


def test_a_small_profile_cannot_ask_for_much_memory_or_time(user):
    assert visits(user.report(made_up(user, metrics=100, paths=1000))) == {"app": 1}
    for sizes, cause in [
        ({"metrics": 20_000, "paths": 20_000}, "metrics times call paths"),
        ({"metrics": 1, "rows": 2}, "damaged"),
    ]:
        assert cause in only(said(user.run(*REPORT, made_up(user, **sizes), status=1)))


def test_a_small_profile_is_not_exported_to_millions_of_files(user):
    command = ["unitrace", "export", "tau", made_up(user, rank=10**7), "-o", "out"]

    assert "lacks more than 4096" in only(said(user.run(*command, status=1)))
    assert not (user.directory / "out").exists()


@pytest.mark.threads
def test_intervals_in_a_bare_archive_are_not_threads(user, program):
    user.run(program("tools.c"), "intervals", OUTPUT="run")
    kinds = [location["kind"] for location in user.report("run")["locations"]]
    (user.directory / "run/profile.unitrace").unlink()

    report = user.report("run/traces.otf2")
    assert "intervals" in kinds
    assert [location["kind"] for location in report["locations"]] == kinds
    assert report["paths"][by_path(report)["fetch"]["parent"]]["name"] == "(intervals)"
