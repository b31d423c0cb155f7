"""Archives of other tools, sound or not, and ours without their profile."""

import json
import random
import re
import shutil
from collections import Counter, defaultdict

import pytest
from archive import Archive
from harness import mpirun, named_paths, only, said, visits
from otf2.enums import CollectiveOp, MeasurementMode
from otf2_files import Foreign

READING = r'\("([^"]+)" <\d+>; UINT64; (\d+)\)'


def by_name(report):
    return {
        row["name"]: (row["visits"], pytest.approx(row["inclusive_s"], abs=1e-8 * row["visits"]))
        for row in report["paths"]
    }


def waits_of(report):
    return {(w["kind"], *w["ranks"], w["culprit_rank"]): w["seconds"] for w in report["waits"]}


def checked_regions(user, anchor):
    if not user.checker:
        pytest.skip("there is no checker to compare with, in ../shared or from --checker")
    regions = json.loads(user.run(user.checker, "--json", anchor, status=None).stdout)["regions"]
    return {name: (one["visits"], one["inclusive_s"]) for name, one in regions.items()}


@pytest.fixture
def references(pytestconfig):
    if not (folder := pytestconfig.getoption("reference_traces")):
        pytest.skip("there are no archives of Score-P, in ../shared or from --reference-traces")
    anchors = sorted(folder.glob("*/traces.otf2"))
    assert anchors
    return anchors


def test_score_p_s_archives(user, references):
    for anchor in references:
        # The checker knows nothing of the workers' time in the paths above their teams.
        report, expected = user.report("--flat", anchor), checked_regions(user, anchor)
        times = Counter()
        for thread in {p["thread"] for p in report["locations"] if p["kind"] == "thread"}:
            rows = user.report("--flat", f"--thread={thread}", anchor)["paths"]
            times.update({row["name"]: row["inclusive_s"] for row in rows if row["visits"]})
        assert expected == {
            name: (count, pytest.approx(times[name], abs=1e-8 * count))
            for name, count in visits(report).items()
            if name not in (report["program"], "(threads)")
        }
        assert report["analysed"] and report["warnings"] == []


def test_score_p_s_metrics_and_workers(user, references):
    for anchor in references:
        report, readings = user.report(anchor), defaultdict(list)
        records = re.findall("^METRIC .*", user.run("otf2-print", anchor).stdout, re.M)
        for name, value in re.findall(READING, "".join(records)):
            readings[name].append(int(value))

        counters = {c["name"]: (c["count"], c["min"], c["max"]) for c in report["counters"]}
        on_paths = {metric["name"] for metric in report["metrics"]}
        assert on_paths == {name for name in readings if name.startswith("PAPI_")}
        assert {name: row for name, row in counters.items() if "increase" not in name} == {
            name: (len(values), min(values), max(values))
            for name, values in readings.items()
            if name not in on_paths
        }
        teams = [name for name, _ in named_paths(report) if "!$omp" in name]
        assert all(name.startswith("main/") for name in teams)


@pytest.fixture
def eztrace(user, debian_s_mpi):
    shutil.copy("/usr/share/lammps/examples/melt/in.melt", user.directory)
    user.run(*mpirun(2), "eztrace", "-t", "openmpi", "lmp", "-in", "in.melt", "-log", "none")
    return only(user.directory.glob("*/*.otf2"))


def test_eztrace_s_archive(user, eztrace):
    report = user.report(eztrace.parent)

    printed = user.run("otf2-print", eztrace).stdout.splitlines()
    entered = Counter(line.split('"')[1] for line in printed if line.startswith("ENTER "))
    assert visits(report) == {"program": 2, **entered} and report["efficiency"]
    sends = sum(line.startswith("MPI_SEND ") for line in printed)
    assert (
        f"the archive has sends without a receive, whose waiting is not found: {sends}"
        in report["warnings"]
    )


def test_eztrace_s_times(user, eztrace):
    expected, rows = checked_regions(user, eztrace), by_name(user.report("--flat", eztrace))

    # EZTrace leaves this before a region inside it. The checker then drops that visit's time.
    assert expected.pop("Working")[0] == rows.pop("Working")[0]
    assert expected == {name: row for name, row in rows.items() if name != "program"}


def test_our_archive_says_the_same_without_its_profile(user, program):
    user.run(*mpirun(3), program("hybrid.c"), OUTPUT="run")
    ours = user.report("--flat", "run")
    (user.directory / "run/profile.unitrace").unlink()

    alone = user.report("--flat", "run/traces.otf2")
    assert visits(alone) == visits(ours) and alone["traffic"] == ours["traffic"] != []
    assert waits_of(alone) == waits_of(ours) and alone["efficiency"] == ours["efficiency"]
    assert sum(Archive(user.directory / "run/traces.otf2").visits.values()) + 12 == sum(
        visits(alone).values()
    )


def test_exact_waits(user):
    with Foreign(user.directory / "other", 3) as other:
        other.receive(0, 0, 100, 710, other.reversed)
        other.send(0, 1, 800, 1310)
        other.visit(1, "read", 100, 1300)
        other.receive(1, 0, 1300, 1310)
        other.visit(2, "mesh", 100, 700)
        other.send(2, 2, 700, 701, other.reversed)
        for rank, start in enumerate((1310, 2000, 1000)):
            other.collective(rank, start, 2100)

    report = user.report(other.anchor)
    assert waits_of(report) == {
        ("late_sender", 0, 2): 0.6,
        ("late_receiver", 0, 1): 0.5,
        ("barrier", 0, 2, 1): 1.69,
    }
    assert [rank["useful_s"] for rank in report["balance"]] == [0.09, 1.89, 0.899]
    assert report["efficiency"]["communication"] == pytest.approx(1.89 / 2)
    assert report["critical_path"][0]["name"] == "read" and report["warnings"] == []
    assert report["critical_path"][0]["seconds"] == pytest.approx(1.2, abs=0.001)


def test_faults_are_counted_and_the_rest_is_read(user):
    with Foreign(user.directory / "other", 2) as other:
        first, a, b = other.ranks[0], other.region("a"), other.region("b")
        first.leave(0, a)
        first.enter(10, a), first.enter(20, b), first.leave(30, a)
        other.visit(0, "c", 40, 50)
        other.send(0, 7, 60, 70)
        other.receive(0, 1, 70, 80)
        other.collective(0, 80, 90)
        other.collective(1, 80, 90, CollectiveOp.ALLREDUCE)
        other.collective(0, 100, 110), other.collective(1, 200, 210)
        other.ranks[1].enter(300, b)
        other.visit(1, "c", 310, 320)

    report = user.report("--flat", other.anchor)
    rows = by_name(report)
    assert [rows[name] for name in "abc"] == [(1, 0.02), (2, 0.03), (2, 0.02)]
    counts = {" ".join(text.split()[3:6]): int(text.split()[-1]) for text in report["warnings"]}
    assert counts == {
        "records that name": 1,
        "regions that are": 1,
        "leaves of a": 1,
        "receives without a": 1,
        "collectives on which": 2,
        "collectives that end": 1,
    }
    assert len(report["warnings"]) == len(counts) + 1  # regions are both crossed and unclosed


def test_a_file_that_is_cut_is_read_up_to_there(user, program):
    user.run(
        program("costs.c", "-finstrument-functions", "-finstrument-functions-exclude-file-list=.h"),
        THROTTLE="off",
        OUTPUT="run",
    )
    (user.directory / "run/profile.unitrace").unlink()
    events = user.directory / "run/traces/0.evt"
    whole = events.read_bytes()

    # The end mark is the byte 2, which timestamps also hold.
    for end in (5 * 2**20 + 1000, whole.index(b"\2", 5 * 2**20 + 1000) + 1):
        events.write_bytes(whole[:end])
        report = user.report("run/traces.otf2")
        assert 100_000 < visits(report)["tiny"] < 1_000_000 and not report["complete"]
        assert "missing or damaged" in only(report["warnings"])


def test_a_cut_after_bytes_that_look_like_the_end_mark(user):
    last = 0x77_0102
    with Foreign(user.directory / "other", 1) as other:
        for time in range(0, 60_000, 2):
            other.visit(0, "a", time, time + 1)
        other.visit(0, "b", last, last)
    events = user.directory / "other/traces/0.evt"
    whole = events.read_bytes()
    assert whole.endswith(b"\2\1") and user.report(other.anchor)["complete"]

    events.write_bytes(whole[: whole.rindex(b"\2\1\x77") + 2])
    report = user.report(other.anchor)
    assert 20_000 < visits(report)["a"] < 30_000 and "b" not in visits(report)
    assert not report["complete"] and "missing or damaged" in only(report["warnings"])


@pytest.mark.parametrize("content", [b"", b"text\n", bytes(100)])
def test_what_is_no_archive_is_named(user, content):
    (user.directory / "x.otf2").write_bytes(content)

    result = user.run("unitrace", "report", "x.otf2", status=1)
    assert only(said(result)) == "cannot read x.otf2: it is not the anchor file of an OTF2 archive"


def test_no_order_of_records_is_fatal(user, seed):
    dice = random.Random(seed)
    with Foreign(user.directory / "other", 3) as other:
        names = [other.region(n) for n in "a MPI_Recv MPI_Test MPI_Init MPI_Finalize".split()]
        for writer in other.ranks:
            for time in sorted(dice.choices(range(3000), k=1500)):
                comm, peer, number = (
                    dice.choice([other.world, other.reversed]),
                    dice.randrange(4),
                    dice.randrange(3),
                )
                operation = dice.choice(
                    [CollectiveOp.BARRIER, CollectiveOp.BCAST, CollectiveOp.REDUCE]
                )
                mode = dice.choice([MeasurementMode.ON, MeasurementMode.OFF])
                name, *fields = dice.choice(
                    3 * [("enter", dice.choice(names)), ("leave", dice.choice(names))]
                    + [(name, peer, comm, 0, 8) for name in ("mpi_send", "mpi_recv")]
                    + [(name, peer, comm, 0, 8, number) for name in ("mpi_isend", "mpi_irecv")]
                    + [
                        (name, number)
                        for name in (
                            "mpi_isend_complete",
                            "mpi_irecv_request",
                            "mpi_request_cancelled",
                            "non_blocking_collective_request",
                        )
                    ]
                    + [
                        ("mpi_collective_begin",),
                        ("mpi_collective_end", operation, comm, peer, 1, 1),
                    ]
                    + [("non_blocking_collective_complete", operation, comm, peer, 1, 1, number)]
                    + seed % 2 * [("measurement_on_off", mode)]
                )
                getattr(writer, name)(time, *fields)

    report = user.report(other.anchor)
    assert report["analysed"] and all(0 < wait["seconds"] for wait in report["waits"])
    assert all(0 <= rank["waiting_s"] <= rank["mpi_s"] <= 3 for rank in report["balance"])
    user.run("unitrace", "report", other.anchor, "-o", "page.html")
    user.run("unitrace", "export", "perfetto", other.anchor, "-o", "trace")
    assert "Slower" in user.run("unitrace", "diff", other.anchor, other.anchor).stdout
