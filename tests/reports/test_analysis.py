"""Wait states of real jobs, against the times that the programs have measured themselves.

What depends on shares of the whole run is in test_findings.py, on archives with exact times.
"""

import contextlib
import os
import pty
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from bounds import Between
from harness import line_of, mpirun, only

POLLS = ("test", "iprobe")
# The region, or the function in it if a busy machine has made the rest of the region long.
CAUSES = ("assemble", "delay")


def plant(user, program, fault, ranks, **settings):
    """Gives the report, and the seconds that delays.c has noted, by rank and label."""
    # A poll that yields its core would make the whole loop unsteady.
    env = {"OMPI_MCA_mpi_yield_when_idle": "0"} if fault in POLLS else {}
    user.run(*mpirun(ranks), program("delays.c"), fault, OUTPUT="run", env=env, **settings)
    times = defaultdict(list)
    for rank in range(ranks):
        for label, seconds in map(str.split, (user.directory / f"times.{rank}").open()):
            times[rank, label].append(float(seconds))
    return user.report(), times


def line(report, item):
    return report["paths"][item["path"]]["site"]["line"]


def waits_in(report, call):
    return [wait for wait in report["waits"] if line(report, wait) == line_of_call(call)]


def line_of_call(call):
    return line_of("delays.c", f"the {call} */")


def callers_of(report, number):
    path = report["paths"][number]
    return [path["name"], *callers_of(report, path["parent"])] if path["parent"] else []


def outside_mpi(rank):
    """With what a busy machine has taken from it."""
    return rank["useful_s"] + rank["no_core_s"]


def finding_on(report, wait):
    return only(one for one in report["findings"] if one["wait"] == report["waits"].index(wait))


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
    report, times = plant(user, program, fault, ranks)

    wait, last = only(waits_in(report, fault)), ranks - 1
    late, in_calls = sum(times[last, "late"]), sum(sum(times[r, "call"]) for r in range(ranks))
    least = late - sum(times[0, "unsteady"])
    assert (wait["kind"], wait["seconds"]) == (kind, Between(last * least, in_calls))
    assert (wait["ranks"], wait["culprit_rank"]) == (list(range(last)), last)
    assert wait["cause"]["name"] in CAUSES
    on_path = [callers_of(report, part["path"]) for part in report["critical_path"]]
    assert any("assemble" in names for names in on_path)
    assert outside_mpi(report["balance"][last]) == Between(late, report["wall_s"])
    assert report["balance"][0]["waiting_s"] == Between(least, report["balance"][0]["mpi_s"])
    text = finding_on(report, wait)["text"]
    assert re.match(
        rf"[\w ]+: only rank {last} spends \S+ in (\S+ > )*step > assemble( > delay)? at "
        rf"delays.c:\d+\. [\w ]+: rank.* > MPI_\w+ at delays.c:{line_of_call(fault)}\.",
        text,
    )
    assert text in text_of(user)


def test_time_in_mpi_that_is_not_waiting(user, program):
    report, _ = plant(user, program, "copies", 1)

    finding = only(one for one in report["findings"] if one["kind"] != "no_core")
    assert (finding["kind"], line(report, finding)) == ("transfer", line_of("delays.c", "the copy"))
    assert finding["text"].endswith("in 8000 calls of 2.10MB on average.") and report["waits"] == []


def test_a_chain_is_traced_to_its_start(user, program):
    report, times = plant(user, program, "chain", 3)

    first, middle = (only(waits_in(report, call)) for call in ("receive", "middle"))
    assert (first["ranks"], first["peer_rank"], first["culprit_rank"]) == ([0], 1, 2)
    assert (middle["ranks"], middle["peer_rank"], middle["culprit_rank"]) == ([1], 2, 2)
    for rank, wait in enumerate((first, middle)):
        assert wait["seconds"] == Between(sum(times[2, "late"]), sum(times[rank, "call"]))
    finding = only(one for one in report["findings"] if one["kind"] == "imbalance")
    assert re.search(r"only rank 2 spends \S+ in step > assemble", finding["text"])
    assert "In all, the waiting for that takes" in finding["text"]

    alone = user.report("--rank", "0")
    wait = only(waits_in(alone, "receive"))
    assert (wait["seconds"], wait["culprit_rank"]) == (first["seconds"], 2)
    assert wait["cause"]["name"] in CAUSES and wait["cause"]["path"] is None
    assert all(wait["ranks"] == [0] for wait in alone["waits"])
    flat = user.report("--flat")
    assert "MPI_Recv" in [flat["paths"][wait["path"]]["name"] for wait in flat["waits"]]


def test_ranks_that_wait_for_each_other_in_turn(user, program):
    report, times = plant(user, program, "relay", 2)

    wait = only(waits_in(report, "receive"))
    late, in_calls = (sum(times[0, label] + times[1, label]) for label in ("late", "call"))
    assert (wait["ranks"], wait["seconds"]) == ([0, 1], Between(late, in_calls))
    assert all(rank["critical_s"] > 0 for rank in report["balance"])
    assert report["traffic"] == [
        {"from": r, "to": 1 - r, "messages": 2, "bytes": 8} for r in (0, 1)
    ]
    assert report["message_sizes"] == [{"up_to_bytes": 7, "messages": 4, "bytes": 16}]


@pytest.mark.parametrize("fault, kind", [("lock", "lock_contention"), ("threads", "barrier")])
def test_a_late_thread(user, program, fault, kind):
    report, times = plant(user, program, fault, 1)

    wait = only(waits_in(report, fault))
    assert wait["seconds"] == Between(sum(times[0, "late"]), sum(times[0, "call"]))
    assert (wait["kind"], wait["culprit_thread"]) == (kind, 1) and wait["cause"]["name"] in CAUSES
    finding = finding_on(report, wait)
    does = "holds the lock" if fault == "lock" else "spends that time"
    assert finding["kind"] == kind and f"for thread 1, which {does} in" in finding["text"]


def test_one_lock_is_one_finding_for_the_main_thread_and_a_worker(user, program):
    user.run(program("lock_in_turn.c"))

    report = user.report()
    assert len([wait for wait in report["waits"] if wait["kind"] == "lock_contention"]) == 2
    assert [finding["kind"] for finding in report["findings"]].count("lock_contention") == 1


def test_threads_behind_a_throttled_holder_do_not_blame_each_other(user, program):
    report, times = plant(user, program, "convoy", 1)

    waits = waits_in(report, "queue")
    assert {(wait["kind"], wait["culprit_thread"]) for wait in waits} == {("lock_contention", None)}
    waited = sum(wait["seconds"] for wait in waits)
    assert waited == Between(3 * only(times[0, "late"]), sum(times[0, "call"]))
    assert "THROTTLE=off" in finding_on(report, waits[0])["text"]


def test_the_analysis_ends_where_a_trace_is_cut(user, program):
    _, times = plant(user, program, "overflow", 2, FINALIZE="later")
    for journal in (user.directory / "run/spool").glob("*.journal"):
        os.truncate(journal, 100_000)
    user.run("unitrace", "recover")
    report = user.report()

    wait = only(waits_in(report, "barrier"))
    assert wait["seconds"] == Between(times[1, "late"][0], times[0, "call"][0])
    cut = only(report["gaps"])
    assert cut["kind"] == "ends_early"
    assert cut["from_s"] < report["wall_s"] - sum(times[1, "late"][1:])
    assert any("the analysis covers only the first" in text for text in report["warnings"])
    # The profile has the later time in MPI.
    assert report["balance"][0]["mpi_s"] + report["balance"][0]["no_core_s"] > sum(times[1, "late"])
    assert report["efficiency"]["serialisation"] is None
    last = user.report("--from=-1ms")
    assert last["range"]["estimated"] and not last["analysed"]


@pytest.mark.parametrize("fault", ["balanced", "pause"])
def test_a_balanced_program_waits_no_longer_than_its_calls_take(user, program, fault):
    report, times = plant(user, program, fault, 2)

    waits = waits_in(report, "exchange") + waits_in(report, "sum")
    in_calls = sum(times[0, "call"] + times[1, "call"])
    assert report["analysed"] and sum(wait["seconds"] for wait in waits) == Between(0, in_calls)
    assert not any(warning.startswith("the archive") for warning in report["warnings"])


def test_pairing_starts_again_after_a_pause(user, program):
    _, times = plant(user, program, "late_after_pause", 2)

    report = user.report("--rank=0")
    for turn, (call, kind) in enumerate([("exchange", "late_sender"), ("sum", "collective")]):
        wait = only(one for one in waits_in(report, call) if one["kind"] == kind)
        assert wait["seconds"] == Between(times[1, "late"][turn], sum(times[0, "call"][turn::2]))
        assert wait["culprit_rank"] == 1


def test_whole_stacks_keep_calls_from_one_line_apart(user, program):
    report, times = plant(user, program, "stacks", 2, CALLERS="all")

    stacks = [(callers_of(report, w["path"]), w) for w in waits_in(report, "receive")]
    assert all("two_stacks" in stack for stack, _ in stacks)
    assert {"second_caller" in stack: wait["seconds"] for stack, wait in stacks} == {
        turn: Between(sum(times[1, "late"][turn::2]), sum(times[0, "call"][turn::2]))
        for turn in (False, True)
    }


def test_without_a_trace_waiting_is_not_known(user, program):
    report, _ = plant(user, program, "receive", 2, MODE="profile")

    assert (report["analysed"], report["waits"], report["efficiency"]) == (False, [], None)
    assert report["limits"] == ["Who waits for whom is not known: the run has no trace."]
    # On a busy machine, other calls take long too.
    finding = only(
        one
        for one in report["findings"]
        if one["kind"] == "unexplained" and line(report, one) == line_of_call("receive")
    )
    assert (
        report["time"]["unknown_s"] >= finding["seconds"] and report["time"]["mpi_transfer_s"] == 0
    )
    assert "not known: the trace was not read." in text_of(user, "--no-analysis")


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
    shown = ""
    # A terminal hands its text over in parts, and ends with EIO.
    with contextlib.suppress(OSError):
        while part := os.read(ours, 1 << 16):
            shown += part.decode()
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
        re.sub(r"^run\s+250", "balance 1.0 x 0.15\nrun 100", text, flags=re.M)
    )
    result = user.run(*mpirun(2), "unitrace", "run", "lmp", "-in", "in", "-log", "none")

    # LAMMPS prints the least, the mean and the most time that a rank has spent on pair forces.
    report, row = user.report(), re.search(r"^Pair +\|(.*)", result.stdout, re.M)[1]
    least, _, most = map(float, row.split("|")[:3])
    for rank, pairs in zip(report["balance"], (least, most), strict=True):
        assert outside_mpi(rank) == Between(pairs, report["wall_s"])
    # After each step's forces, rank 0 needs those of rank 1 and has little else to do.
    assert report["balance"][0]["mpi_s"] + report["balance"][0]["no_core_s"] > (most - least) / 2
    own = user.report("--rank=0")
    sites = [(own["paths"][w["path"]]["site"]["function"], w["culprit_rank"]) for w in own["waits"]]
    assert ("LAMMPS_NS::CommBrick::reverse_comm()", 1) in sites
