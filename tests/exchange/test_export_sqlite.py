"""unitrace export sqlite, checked against OTF2's own reader and the JSON report."""

import re
import signal
import sqlite3
from collections import Counter
from pathlib import Path

import pytest
from harness import ROOT, mpirun, only, said, warnings
from jobs import Hung
from otf2.enums import MetricOccurrence
from otf2_files import Foreign
from pytest import approx

EXPORT = ["unitrace", "export", "sqlite"]
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
PRINT_PEAK_KIB = """import os, sys
_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(usage.ru_maxrss)
sys.exit(status != 0)"""


def exported(user, *arguments):
    """Gives a function that answers a query."""
    (user.directory / "out.db").unlink(missing_ok=True)
    result = user.run(*EXPORT, *arguments, "-o", "out.db")
    database = sqlite3.connect(user.directory / "out.db")

    def ask(query):
        return database.execute(query).fetchall()

    assert ask("PRAGMA integrity_check") == [("ok",)]
    ask.result = result
    return ask


def in_ns(*columns):
    return ", ".join(f"CAST(round({column} * 1e9) AS INTEGER)" for column in columns)


def in_ms(*columns):
    return ", ".join(f"round({column} * 1e3, 6)" for column in columns)


def check_calls(ask, archive):
    expected, open_calls = [], []
    zero = archive.definitions["ClockProperties"][0][1]
    for event in archive.all("Enter", "Leave"):
        if event.kind == "Enter":
            parent = open_calls[-1] if open_calls else None
            place = [event.rank, event.thread, event.region, len(open_calls)]
            open_calls.append(len(expected))
            expected.append([len(expected), parent, *place, event.time - zero])
        else:
            expected[open_calls.pop()].append(event.time - zero)
    found = ask(
        f"SELECT id, parent, rank, thread, name, depth, {in_ns('start_s', 'end_s')} FROM calls"
    )
    assert found == list(map(tuple, expected)) != []


def check_messages(ask, archive):
    found = ask(f"SELECT from_rank, to_rank, tag, bytes, {in_ns('duration_s')} FROM messages")
    flights = [(m.sender, m.receiver, m.tag, m.size, ns) for m, ns in archive.flights()]
    assert Counter(found) == Counter(flights) != Counter()


def check_paths(ask, user, *arguments):
    keys = "parent, name, visits, inclusive_s, exclusive_s, min_s, max_s, bytes_sent"
    paths = user.report(*arguments)["paths"]
    assert ask(f"SELECT id, {keys}, rank_max_s, frame FROM paths") == [
        (p["id"], *map(p.get, keys.split(", ")), p["per_rank"]["max_s"], "frame" in p)
        for p in paths
    ]
    assert ask("SELECT rank, path_id, visits, exclusive_s FROM rank_paths") == [
        (row["rank"], row["id"], row["visits"], row["exclusive_s"])
        for row in user.report("--per-rank", *arguments)["paths"]
    ]


def check_calls_against_paths(ask):
    """Each call that the profile counts is in the trace, on the same path, unless throttled."""
    rows = ask(
        "SELECT p.name, c.name, visits, count(c.id), inclusive_s, total(duration_s)"
        " FROM paths p LEFT JOIN calls c ON path_id = p.id"
        " WHERE NOT frame AND NOT throttled AND p.depth > 0 AND visits > 0 GROUP BY p.id"
    )
    assert rows
    for name, called, visits, calls, inclusive, seconds in rows:
        assert (called, calls, seconds) == (name, visits, approx(inclusive, abs=2e-9 * visits))


@pytest.fixture(scope="module")
def hybrid(new_user, program):
    player = new_user()
    player.run(*mpirun(3), program("hybrid.c"), THROTTLE="off")
    return only(player.runs())


def test_the_tables_agree_with_the_archive_and_the_report(user, hybrid):
    ask, archive, report = exported(user, hybrid), user.archive(hybrid), user.report(hybrid)

    check_calls(ask, archive)
    check_messages(ask, archive)
    check_paths(ask, user, hybrid)
    check_calls_against_paths(ask)
    assert ask("SELECT program, ranks, complete, has_trace, wall_s FROM run") == [
        ("hybrid", 3, 1, 1, report["wall_s"])
    ]
    assert ask("SELECT rank, process, thread, host, kind FROM locations") == [
        tuple(map(place.get, ("rank", "process", "thread", "host", "kind")))
        for place in report["locations"]
    ]


def test_the_page_names_every_table_and_column(user, hybrid):
    ask = exported(user, hybrid)

    pages = [ROOT / f"docs/reference/{page}.md" for page in ("sqlite", "csv")]
    documented = set(re.findall(r"`(\w+)`", "".join(page.read_text() for page in pages)))
    names = ask("SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c")
    assert {"paths", "calls", "messages", "counters"} <= {*sum(names, ())} <= documented


def test_lammps(user, debian_s_mpi):
    if not MELT.exists():
        pytest.skip("Debian's lammps-examples is not installed")
    (user.directory / "melt").write_text(MELT.read_text().replace("0 10 0 10 0 10", "0 5 0 5 0 5"))
    user.run(*mpirun(2), "unitrace", "run", "lmp", "-log", "none", "-in", "melt")
    ask, archive = exported(user), user.archive()

    check_calls(ask, archive)
    check_messages(ask, archive)
    check_paths(ask, user)
    check_calls_against_paths(ask)


def test_a_killed_job(user, program):
    with Hung(user, program, "receives", 2) as job:
        job.settled_status()
    ask = exported(user)

    assert "for its trace too: unitrace recover" in said(ask.result)[0]
    assert ask("SELECT sum(visits) FROM paths WHERE name = 'MPI_Init_thread'") == [(2,)]
    user.run("unitrace", "recover")
    ask = exported(user)
    check_calls(ask, user.archive(complete=False, killed=True))
    check_paths(ask, user)
    assert ask("SELECT complete FROM run") == [(0,)]
    assert ask("SELECT text FROM warnings") == [(text,) for text in user.report()["warnings"]]


def test_score_p_s_archives(user, pytestconfig):
    if not (folder := pytestconfig.getoption("reference_traces")):
        pytest.skip("there are no archives of Score-P, in ../shared or from --reference-traces")
    anchors = sorted(folder.glob("*/traces.otf2"))
    assert anchors
    for anchor in anchors:
        ask, printed = exported(user, anchor), user.run("otf2-print", anchor).stdout

        entered = Counter(re.findall(r'^ENTER .*? Region: "(.*)" <\d+>$', printed, re.M))
        assert dict(ask("SELECT name, count(*) FROM calls GROUP BY name")) == entered != {}
        sizes = re.findall(r"^MPI_I?SEND .* Length: (\d+)", printed, re.M)
        assert sorted(ask("SELECT bytes FROM messages")) == sorted((int(s),) for s in sizes)
        readings = "".join(re.findall(r"^METRIC .*", printed, re.M))
        values = re.findall(r'\("([^"]*)" <\d+>; UINT64; (\d+)\)', readings)
        assert Counter(ask("SELECT name, value FROM counters")) == Counter(
            (name, int(value)) for name, value in values
        )
        check_paths(ask, user, anchor)


def test_counters(user, program):
    user.run(program("regions.c"), "counters")

    series = [value if value == value else None for value in user.archive().series("residual")]
    found = exported(user)("SELECT value, unit, cumulative FROM counters WHERE name = 'residual'")
    assert found == [(value, "m/s", 0) for value in series] != []


def test_a_run_without_a_trace(user, program):
    user.run(*mpirun(2), program("exported_shapes.c"), "job", MODE="profile")
    ask = exported(user)

    assert "so the tables calls, messages and counters are empty" in only(said(ask.result))
    assert [ask(f"SELECT * FROM {name}") for name in ("calls", "messages", "counters")] == [[]] * 3
    check_paths(ask, user)
    assert ask("SELECT rank, sum(exclusive) FROM metrics WHERE name = 'cells' GROUP BY rank") == [
        (0, 1000),
        (1, 2000),
    ]


def test_users_text_stays_text(user, program):
    names = ["'); DROP TABLE paths; --", "two\nlines", "Größe", "123", ""]
    user.run(program("regions.c"), "named_by_arguments", *names, SAMPLE="off", WRAP="mpi")
    ask = exported(user)

    for column in "name FROM calls", "name FROM counters", "key FROM metadata":
        assert set(ask(f"SELECT {column}")) == {(name,) for name in names}


def test_calls_that_only_the_profile_has_are_named(user, teams):
    user.run(teams("gcc"), "hot_locks")
    ask = exported(user)

    assert "throttled call path" in only(warnings(ask.result))
    assert (only(warnings(ask.result)),) in ask("SELECT text FROM warnings")


@pytest.fixture
def three(user):
    with Foreign(user.directory / "other", 3) as other:
        steps = other.metric("steps", MetricOccurrence.SYNCHRONOUS_STRICT)
        for rank in range(3):
            with other.inside(rank, "work", 0, 100):
                other.visit(rank, "early", 10, 20)
                with other.inside(rank, "sampled_frame", 30, 90):
                    other.ranks[rank].metric(40, steps, 1), other.visit(rank, "inner", 40, 60)
                    other.ranks[rank].metric(70, steps, 5), other.visit(rank, "inner", 70, 80)
        other.send(0, 1, 100, 110), other.send(0, 2, 110, 120), other.send(0, 1, 300, 310)
        other.receive(1, 0, 100, 115), other.receive(1, 0, 115, 315), other.receive(2, 0, 100, 125)
        other.send(2, 1, 400, 410), other.receive(2, 1, 420, 430)


def test_some_ranks_and_a_time(user, three):
    ask = exported(user, "other", "--ranks", " 0 - 1 ", "--from=50ms", "--to", "0.2")

    times = in_ms("start_s", "end_s", "duration_s", "exclusive_s")
    assert ask(f"SELECT id, parent, rank, name, depth, {times}, cut FROM calls") == [
        (0, None, 0, "work", 0, 50, 100, 50, 30, 1),
        (1, 0, 0, "inner", 1, 50, 60, 10, 10, 1),
        (2, 0, 0, "inner", 1, 70, 80, 10, 10, 0),
        (3, None, 0, "MPI_Send", 0, 100, 110, 10, 10, 0),
        (4, None, 0, "MPI_Send", 0, 110, 120, 10, 10, 0),
        (5, None, 1, "work", 0, 50, 100, 50, 30, 1),
        (6, 5, 1, "inner", 1, 50, 60, 10, 10, 1),
        (7, 5, 1, "inner", 1, 70, 80, 10, 10, 0),
        (8, None, 1, "MPI_Recv", 0, 100, 115, 15, 15, 0),
        (9, None, 1, "MPI_Recv", 0, 115, 200, 85, 85, 1),
    ]
    assert ask(f"SELECT from_rank, to_rank, {in_ms('sent_s', 'received_s')} FROM messages") == [
        (0, 1, 100, 115),
        (0, 2, 110, 125),
    ]
    assert ask("SELECT rank, name, time_s, value, cumulative FROM counters") == [
        (rank, "steps", 0.07, 5, 1) for rank in (0, 1)
    ]
    assert ask("SELECT from_s, to_s FROM run") == [(0.05, 0.2)]
    assert ask("SELECT inclusive_s FROM paths WHERE name = 'work'") == [(0.1,)]
    assert ask("SELECT DISTINCT rank FROM rank_paths") == [(0,), (1,)]
    assert ask(
        "SELECT DISTINCT c.name = p.name FROM calls c LEFT JOIN paths p ON path_id = p.id"
    ) == [(1,)]


def test_the_end_of_a_run(user, three):
    ask = exported(user, "other", "--from=-125ms")

    check_paths(ask, user, "other", "--from=-125ms")
    assert ask(f"SELECT rank, name, {in_ms('start_s', 'end_s')} FROM calls") == [
        (0, "MPI_Send", 305, 310),
        (1, "MPI_Recv", 305, 315),
        (2, "MPI_Send", 400, 410),
        (2, "MPI_Recv", 420, 430),
    ]


def test_a_trace_that_has_reached_its_size_limit(user, program):
    user.run(program("many_calls.c"), "400000", THROTTLE="off", MAX_SIZE="512K")
    gap, ask = only(user.report()["gaps"]), exported(user)

    assert ask("SELECT from_s, to_s, kind FROM gaps") == [(gap["from_s"], gap["to_s"], gap["kind"])]
    assert "the trace has no events from" in only(warnings(ask.result))
    assert ask("SELECT visits FROM paths WHERE name = 'outer'") == [(400000,)]
    sides = "SELECT DISTINCT end_s <= from_s, start_s >= to_s FROM calls, gaps WHERE duration_s > 0"
    assert set(ask(sides)) == {(1, 0), (0, 1)}


def test_a_job_that_is_still_running(user, program):
    with Hung(user, program, "receives", 2) as job:
        job.settled_status()
        ask = exported(user)

    assert any("still running" in line for line in said(ask.result))
    assert ask("SELECT rank FROM calls WHERE name = 'MPI_Recv' AND duration_s > 0") == [(0,), (1,)]


def test_a_message_whose_other_end_the_trace_lacks(user, three):
    ask = exported(user, "other")

    ends = ask(
        "SELECT from_rank, to_rank, sent_s, received_s FROM messages WHERE duration_s IS NULL"
    )
    assert set(ends) == {(2, None, 0.4, None), (None, 2, None, 0.43)}


@pytest.mark.parametrize(
    "flag, cause", [("--ranks=9", "none of those ranks"), ("--from=9", "trace ends at 430ms")]
)
def test_an_empty_choice_is_named_and_leaves_no_file(user, three, flag, cause):
    assert cause in only(said(user.run(*EXPORT, "other", flag, "-o", "out.db", status=1)))
    assert not (user.directory / "out.db").exists()


@pytest.mark.parametrize("name", [":memory:", "file:a?mode=memory", "it's here"])
def test_the_output_is_a_file_of_that_very_name_and_is_never_replaced(user, hybrid, name):
    user.run(*EXPORT, hybrid, "-o", name)
    file = only(user.directory.iterdir())
    content = file.read_bytes()

    assert file.name == name and content.startswith(b"SQLite format 3")
    assert "already exists" in only(said(user.run(*EXPORT, hybrid, "-o", name, status=1)))
    assert file.read_bytes() == content


@pytest.fixture(scope="module")
def long_run(new_user, program):
    """Its calls are more than SQLite's cache holds."""
    player = new_user()
    player.run(program("many_calls.c"), "400000", THROTTLE="off")
    player.report()
    return only(player.runs())


@pytest.mark.parametrize("size", ["16k", "3m"], ids=["while defining", "among the calls"])
def test_a_full_disk_gives_one_message_and_no_file(user, long_run, unshare, size):
    script = (
        'mkdir out; mount -t tmpfs -o size=$0 none out; "$@"; status=$?; ls -A out; exit $status'
    )
    result = user.run(
        *unshare, "sh", "-c", script, size, *EXPORT, long_run, "-o", "out/a", status=1
    )

    assert only(said(result)) == "cannot write to out/a: No space left on device"
    assert result.stdout == ""


def test_a_limit_on_file_sizes_is_a_write_error(user, long_run):
    result = user.run("prlimit", "--fsize=1000000", *EXPORT, long_run, "-o", "a", status=1)

    assert only(said(result)) == "cannot write to a: File too large"
    assert list(user.directory.iterdir()) == []


def test_an_interrupted_export_leaves_no_file(user, long_run):
    interrupt = ["strace", "-o", "/dev/null", "-e", "inject=pwrite64:signal=TERM:when=100"]
    result = user.run(*interrupt, *EXPORT, long_run, "-o", "a", status=None)

    assert result.returncode == -signal.SIGTERM and list(user.directory.iterdir()) == []


def test_memory_does_not_grow_with_the_calls(user, program, long_run):
    def peak_bytes(run, output):
        result = user.run("/usr/bin/python3", "-Sc", PRINT_PEAK_KIB, *EXPORT, run, "-o", output)
        return 1024 * int(result.stdout)

    user.run(program("many_calls.c"), "10", OUTPUT="short")
    growth = peak_bytes(long_run, "all") - peak_bytes("short", "few")
    assert growth < (user.directory / "all").stat().st_size / 4


def test_the_guide_s_example(user):
    """Runs the page's commands and code, which must print what it shows, apart from the times."""
    blocks = re.findall(
        r"^```(sh|python|text)\n(.*?)^```", (ROOT / "docs/guide/pandas.md").read_text(), re.M | re.S
    )
    code = {
        kind: "".join(text for k, text in blocks if k == kind) for kind in ("sh", "python", "text")
    }
    user.run("sh", "-ec", code["sh"].replace("PREFIX", str(user.prefix)))
    printed = user.run("/usr/bin/python3", "-W", "error", "-c", code["python"]).stdout

    def without_figures(text):
        return re.sub(r"\d+\.\d+(e-\d+)?", "0", text).split()

    assert without_figures(printed) == without_figures(code["text"])
