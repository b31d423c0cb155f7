"""Findings and wait states, of programs that plant delays and say how long those were."""

import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import line_of, mpirun, only

pytestmark = pytest.mark.alone


def plant(user, program, fault, ranks, **settings):
    """The report, and the seconds for which the ranks were late.

    A job in which the machine has held up a rank's start is run again, once.
    """
    job = [*mpirun(ranks), program("delays.c"), fault]
    result = user.run(*job, OUTPUT="run", **settings)
    if "stalled at the start" in result.stderr and ranks <= len(os.sched_getaffinity(0)):
        shutil.rmtree(user.directory / "run")
        result = user.run(*job, OUTPUT="run", **settings)
    return user.report(), sum(map(float, result.stdout.split()))


def line(report, item):
    return report["paths"][item["path"]]["site"]["line"]


def near(seconds):
    return pytest.approx(seconds, rel=0.1)


def text_of(user, *arguments):
    return " ".join(user.run("unitrace", "report", *arguments).stdout.split())


@pytest.mark.parametrize(
    "fault, ranks, kind",
    [
        ("receive", 2, "late_sender"),
        ("wait", 2, "late_sender"),
        ("test", 2, "late_sender"),
        ("iprobe", 2, "late_sender"),
        ("probe", 2, "late_sender"),
        ("send", 2, "late_receiver"),
        ("waitall", 2, "late_receiver"),
        ("barrier", 3, "barrier"),
        ("allreduce", 4, "collective"),
        ("bcast", 3, "collective"),
        ("iallreduce", 2, "collective"),
    ],
)
def test_a_late_rank_is_found_with_its_line(user, program, fault, ranks, kind):
    report, late = plant(user, program, fault, ranks)

    wait, (finding, *others) = report["waits"][0], report["findings"]
    number, waited = line_of("delays.c", f"the {fault} */"), (ranks - 1) * late
    # Ranks that share a core really do lose time slices in MPI, since MPICH never yields.
    assert not others or ranks > len(os.sched_getaffinity(0))
    assert sum(other["seconds"] for other in others) < waited / 10
    assert (wait["kind"], line(report, wait), wait["seconds"]) == (kind, number, near(waited))
    assert (wait["ranks"], wait["culprit_rank"]) == (list(range(ranks - 1)), ranks - 1)
    assert wait["cause"]["name"] == "assemble" == report["critical_path"][0]["name"]
    assert (finding["kind"], finding["wait"]) == ("imbalance", 0)
    assert re.search(
        rf"in step > MPI_\w+ at delays.c:{number} for rank {ranks - 1}, which spends that time in "
        r"step > assemble at delays.c:\d+\.$",
        finding["text"],
    )
    assert f"threads 1. {finding['text']}" in text_of(user)


def test_time_in_mpi_that_is_not_waiting(user, program):
    report, _ = plant(user, program, "copies", 1)

    finding = only(report["findings"])
    assert (finding["kind"], line(report, finding)) == ("transfer", line_of("delays.c", "the copy"))
    assert finding["text"].endswith("in 8000 calls of 2.10MB on average.") and report["waits"] == []


def test_efficiency_follows_from_the_work(user, program):
    report, late = plant(user, program, "allreduce", 4)

    efficiency = report["efficiency"]
    assert efficiency["load_balance"] == near(1 / 4) and efficiency["communication"] > 0.8
    assert efficiency["parallel"] == pytest.approx(
        efficiency["load_balance"] * efficiency["communication"]
    )
    assert report["balance"][3]["useful_s"] == near(late) == report["balance"][0]["waiting_s"]


def test_a_chain_is_traced_to_its_start(user, program):
    report, late = plant(user, program, "chain", 3)

    waits = {line(report, wait): wait for wait in report["waits"][:2]}
    first, middle = (waits[line_of("delays.c", name)] for name in ("the receive", "the middle"))
    assert (first["ranks"], first["peer_rank"], first["culprit_rank"]) == ([0], 1, 2)
    assert (middle["ranks"], middle["peer_rank"], middle["culprit_rank"]) == ([1], 2, 2)
    assert first["seconds"] == near(late) == middle["seconds"]
    assert "for rank 2 (by way of rank 1), which spends that time in step > assemble" in text_of(
        user
    )

    alone = user.report("--rank", "0")
    wait = alone["waits"][0]
    assert (wait["seconds"], wait["culprit_rank"]) == (first["seconds"], 2)
    assert (wait["cause"]["name"], wait["cause"]["path"]) == ("assemble", None)
    assert all(wait["ranks"] == [0] for wait in alone["waits"])
    flat = user.report("--flat")
    assert flat["paths"][flat["waits"][0]["path"]]["name"] == "MPI_Recv"


def test_the_critical_path_changes_ranks(user, program):
    report, late = plant(user, program, "relay", 2)

    assert (report["critical_path"][0]["name"], report["critical_path"][0]["seconds"]) == (
        "assemble",
        near(late),
    )
    assert report["efficiency"]["load_balance"] > 0.9 and report["efficiency"][
        "communication"
    ] == near(0.5)
    finding = only(report["findings"])
    assert finding["kind"] == "late_sender" and "for ranks 0-1, of which each" in finding["text"]
    assert report["traffic"] == [
        {"from": r, "to": 1 - r, "messages": 2, "bytes": 8} for r in (0, 1)
    ]
    assert report["message_sizes"] == [{"up_to_bytes": 7, "messages": 4, "bytes": 16}]


@pytest.mark.parametrize("fault, kind", [("lock", "lock_contention"), ("threads", "barrier")])
def test_a_late_thread(user, program, fault, kind):
    report, late = plant(user, program, fault, 1)

    wait, finding = report["waits"][0], only(report["findings"])
    assert (wait["kind"], line(report, wait)) == (kind, line_of("delays.c", f"the {fault} */"))
    assert (wait["seconds"], wait["culprit_thread"], wait["cause"]["name"]) == (
        near(late),
        1,
        "assemble",
    )
    assert finding["kind"] == kind and "for thread 1, which spends" in finding["text"]


def test_threads_behind_a_throttled_holder_do_not_blame_each_other(user, program):
    report, late = plant(user, program, "convoy", 1)

    wait = report["waits"][0]
    assert (wait["kind"], wait["culprit_thread"]) == ("lock_contention", None)
    waited = sum(one["seconds"] for one in report["waits"] if one["kind"] == "lock_contention")
    assert waited == near(3 * late) and "THROTTLE=off" in report["findings"][0]["text"]


def test_the_analysis_ends_where_a_trace_is_cut(user, program):
    report, late = plant(user, program, "overflow", 2, MAX_SIZE="64K")

    assert report["waits"][0]["seconds"] == near(late / 4)
    assert report["efficiency"]["load_balance"] < 0.7
    assert any("the analysis covers only the first" in text for text in report["warnings"])


@pytest.mark.parametrize("fault", ["balanced", "pause"])
def test_a_balanced_program_is_healthy(user, program, fault):
    report, _ = plant(user, program, fault, 2)

    assert report["analysed"] and report["findings"] == []
    assert not any(warning.startswith("the archive") for warning in report["warnings"])
    assert "2 threads Healthy" in text_of(user)


def test_pairing_starts_again_after_a_pause(user, program):
    report, late = plant(user, program, "late_after_pause", 2)

    waits = {wait["kind"]: (wait["seconds"], wait["culprit_rank"]) for wait in report["waits"][:2]}
    assert waits == {"late_sender": (near(late / 2), 1), "collective": (near(late / 2), 1)}


def test_whole_stacks_keep_calls_from_one_line_apart(user, program):
    report, late = plant(user, program, "stacks", 2, CALLERS="all")

    def callers(path):
        return [path["name"], *callers(report["paths"][path["parent"]])] if path["parent"] else []

    longer, shorter = report["waits"][:2]
    assert "second_caller" in callers(report["paths"][longer["path"]])
    assert "two_stacks" in callers(report["paths"][shorter["path"]])
    assert "second_caller" not in callers(report["paths"][shorter["path"]])
    assert shorter["seconds"] == near(late)


def test_without_a_trace_there_are_no_findings(user, program):
    report, _ = plant(user, program, "receive", 2, MODE="profile")

    assert (report["analysed"], report["waits"], report["efficiency"]) == (False, [], None)
    assert "No findings: the run has no trace." in text_of(user)
    assert "findings" not in text_of(user, "--no-analysis")


def test_a_damaged_trace_leaves_the_profile(user, program):
    user.run(program("regions.c"), "nested", OUTPUT="run")
    whole = user.report()
    (user.directory / "run/traces.def").write_bytes(b"")

    report = user.report()
    assert report["paths"] == whole["paths"] and not report["analysed"]
    assert only(report["warnings"]).endswith("its file of definitions is missing or damaged")


def test_a_terminal_gets_a_progress_bar(user, program):
    user.run(
        program("costs.c", "-finstrument-functions", "-finstrument-functions-exclude-file-list=.h"),
        THROTTLE="off",
    )
    ours, theirs = pty.openpty()
    options = {"cwd": user.directory, "env": user.environment, "stdout": subprocess.DEVNULL}
    subprocess.run(["unitrace", "report"], stderr=theirs, check=True, **options)
    os.close(theirs)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)

    percents = [int(number) for number in re.findall(r"\] +(\d+)%", shown)]
    assert len(percents) > 1 and percents == sorted(percents) and shown.endswith("\r\x1b[K")
    assert user.run("unitrace", "report").stderr == ""


def test_lammps_with_an_uneven_decomposition(user, debian_s_mpi):
    text = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
    text = text.replace("0 10 0 10 0 10", "0 16 0 10 0 10").replace(
        "atom_style", "processors 2 1 1\natom_style"
    )
    (user.directory / "in").write_text(
        re.sub(r"^run\s+250", "balance 1.0 x 0.15\nrun 250", text, flags=re.M)
    )
    # A rank that yields to another program would make each message slow.
    user.environment["OMPI_MCA_mpi_yield_when_idle"] = "0"
    user.run(*mpirun(2), "unitrace", "run", "lmp", "-in", "in", "-log", "none")

    report = user.report()
    first = report["findings"][0]
    assert (first["kind"], first["culprit_rank"]) == ("imbalance", 1)
    assert "CommBrick" in first["text"] and report["efficiency"]["load_balance"] < 0.8
