"""At its size limit, a trace keeps its beginning and its newest part, on all ranks alike."""

import random
import sqlite3
import struct
from collections import defaultdict
from pathlib import Path

import pytest

from harness import by_path, mpirun, only, rank_for_each, said, visits, warnings
from jobs import die, spools_in

LIMIT, RANKS, HOUR = 256 * 1024, 3, 3600


@pytest.fixture
def long_job(program):
    return program("long_job.c", "-fopenmp")


@pytest.fixture
def run_busy(user, program):
    def run(name, ranks=2, **settings):
        settings = {"MAX_SIZE": LIMIT, **settings}
        return user.run(*mpirun(ranks), program("busy_middle.c"), str(name), **settings)

    return run


def gaps_of(archive):
    """The times at which measurement goes off and on, by location."""
    times = defaultdict(list)
    for event in archive.all("MeasurementOnOff"):
        times[event.rank, event.thread].append(event.time)
    return times


def common_gap(archive, ranks):
    gaps = gaps_of(archive)
    start, end = only({tuple(gaps[rank, 0]) for rank in range(ranks)})
    assert not [event for event in archive.events if start < event.time < end]
    return start, end


def steps_around(archive, rank):
    """The numbers of a rank's steps before its gap and after it. Both have none missing."""
    start = gaps_of(archive)[rank, 0][0]
    head, tail = [], []
    for event in archive.all("Metric"):
        if event.rank == rank and "number" in event.fields:
            (head if event.time <= start else tail).append(int(event.fields["number"]))
    assert head == list(range(len(head))) and tail == list(range(tail[0], tail[-1] + 1))
    return head, tail


def count_pairs(archive):
    """Pairs messages and collectives by their order, as any reader does, and compares their sizes.
    A killed job may lack the last ones on one side."""
    posted = {(e.rank, e.fields[0]): n for n, e in enumerate(archive.events) if "Request" in e.kind}
    sequences = defaultdict(lambda: defaultdict(list))
    for order, event in enumerate(archive.events):
        if event.kind in ("MpiSend", "MpiIsend", "MpiRecv", "MpiIrecv"):
            is_send = "end" in event.kind
            ranks = (event.rank, archive.world_rank(event))[:: 1 if is_send else -1]
            order = posted[event.rank, event.fields[4]] if event.kind == "MpiIrecv" else order
            sequences[(*ranks, *event.fields[1:3])][is_send].append((order, event.fields[3]))
        elif event.kind in ("MpiCollectiveEnd", "NonBlockingCollectiveComplete"):
            operation, comm, root, sent, received = event.fields[:5]
            size = received if event.kind != "MpiCollectiveEnd" else None
            sequences[event.kind, comm][event.rank].append((order, (str(operation), root, size)))
    count = 0
    for sides in sequences.values():
        for records in zip(*map(sorted, sides.values())):
            assert len({size for _, size in records}) == 1
            count += len(records) > 1
    return count


@pytest.mark.parametrize("kind, steps", [("mpi", 3000), ("threads", 3001), ("teams", 2501)])
def test_a_finished_job_keeps_its_start_and_its_end(user, long_job, kind, steps):
    result = user.run(*mpirun(RANKS), long_job, kind, str(steps), "1", MAX_SIZE=LIMIT)

    assert "keeps only the beginning and the end" in only(warnings(result))
    archive = user.archive()
    start, end = common_gap(archive, RANKS)
    assert any(line.startswith("the trace has the first ") for line in said(result))
    assert archive.properties["OTF2::MPI_COMMUNICATION_COMPLETE"] is False
    for rank in range(RANKS):
        head, tail = steps_around(archive, rank)
        assert len(head) < tail[0] and tail[-1] == steps - 1
    assert (count_pairs(archive) > 1000) == (kind == "mpi")
    assert visits(user.report("--no-analysis"))["step"] == RANKS * steps
    in_tail = {(e.kind, e.region) for e in archive.events if e.time >= end}
    assert ("Enter", "solve") in in_tail
    if kind == "threads":  # at most six live at once
        assert user.report("--to", str(start / 1e9))["time"]["all_s"] <= 6 * RANKS * start / 1e9
        assert len(gaps_of(archive)) <= 6 * RANKS < len(archive.locations)
    if kind == "teams":
        assert {"ThreadTeamBegin", "ThreadTaskComplete"} <= {kind for kind, _ in in_tail}


def kill_at_random(user, long_job, seed, **settings):
    """Gives the steps that each rank has confirmed."""
    dice = random.Random(seed)
    kind = ["mpi", "mpi", "threads", "teams"][seed % 4]
    words = [kind, "0", str(seed), str(dice.randrange(30_000))]
    assert die(user, *mpirun(RANKS), long_job, *words, **settings).returncode
    files = (user.directory / f"confirmed{rank}" for rank in range(RANKS))
    return [only(struct.unpack("q", file.read_bytes())) for file in files]


def test_a_killed_job_keeps_its_last_events(user, long_job, seed):
    confirmed = kill_at_random(user, long_job, seed, MAX_SIZE=LIMIT)
    user.run("unitrace", "recover")

    archive = user.archive(complete=False, killed=True)
    count_pairs(archive)
    for rank, steps in enumerate(confirmed):
        head, tail = steps_around(archive, rank)
        assert steps - 1 <= tail[-1] <= steps
    assert len({times[0] for (_, thread), times in gaps_of(archive).items() if thread == 0}) == 1


def test_a_wiped_node_leaves_a_trace_that_fits_together(user, long_job, node_memory):
    """The journal is then ahead of the checkpoint, and may have overwritten all that it knows."""
    kill_at_random(user, long_job, 0, MAX_SIZE=LIMIT, CHECKPOINT="2ms")
    for file in spools_in(node_memory):
        file.unlink()
    user.run("unitrace", "recover")

    archive = user.archive(complete=False, copied=True, killed=True)
    assert count_pairs(archive) > 100


def test_a_rank_that_has_hung_keeps_its_last_events(user, program):
    die(user, *mpirun(2), program("busy_middle.c"), "hang", MAX_SIZE=LIMIT)
    user.run("unitrace", "recover")

    archive = user.archive(complete=False, killed=True)
    assert archive.visits[0, 0, "last step"] == 1
    assert gaps_of(archive)[0, 0][0] == gaps_of(archive)[1, 0][0]


def test_hosts_with_other_clocks_have_the_same_gap(user, long_job, other_clock):
    prefix = ["env", f"LD_PRELOAD={other_clock('skewed_clock.c')}"]
    skews = [f"a {3 * HOUR} 0 0", f"b {9 * HOUR} 2000 0", "c 0 -2000 0"]
    ranks = ([*prefix, f"SKEW={skew}", long_job, "mpi", "2000", "0"] for skew in skews)
    user.run(*rank_for_each(ranks), CLOCK="monotonic", MAX_SIZE=LIMIT)

    archive = user.archive()
    common_gap(archive, RANKS)
    assert count_pairs(archive) > 1000


def test_trouble_at_the_end_is_the_first_finding(user, run_busy):
    run_busy("late_trouble")

    report = user.report()
    of_busy_host = ("no_core", "unexplained")
    finding = next(f for f in report["findings"] if f["kind"] not in of_busy_host)
    assert (finding["culprit_rank"], finding["cause"]["name"]) == (1, "solve")
    start, end = common_gap(user.archive(), 2)
    gap = only(report["gaps"])
    assert (gap["from_s"], gap["to_s"]) == pytest.approx((start / 1e9, end / 1e9), abs=1e-6)


def imbalance_in(report):
    return only(f for f in report["findings"] if f["kind"] == "imbalance")


def test_a_lasting_imbalance_is_one_finding_with_the_whole_run_s_gain(user, run_busy):
    """Rank 1 sleeps 0.8 s longer in all, and the trace has about a sixth of that."""
    run_busy("always_uneven")

    report = user.report()
    finding = imbalance_in(report)
    assert (finding["culprit_rank"], finding["cause"]["name"]) == (1, "solve")
    assert "of the traced time" in finding["text"] and "the run would be" in finding["gain_text"]
    useful = [rank["useful_s"] for rank in report["balance"]]
    assert 0.4 < finding["gain_s"] <= useful[1] - useful[0] + 1e-6
    assert all(f["gain_s"] is None for f in report["findings"] if f["kind"] == "sleeping")


def test_a_late_imbalance_is_not_taken_for_a_lasting_one(user, run_busy):
    """Rank 1 sleeps 0.2 s longer in all, and the trace has all of that."""
    run_busy("uneven_at_end")

    report = user.report()
    finding, gap = imbalance_in(report), only(report["gaps"])
    assert finding["cause"]["name"] == "solve" and finding["from_s"] > gap["to_s"]
    assert 0.1 < finding["gain_s"] < report["wall_s"] - (gap["to_s"] - gap["from_s"])
    assert "the traced time would be" in finding["gain_text"]


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_a_range_that_the_trace_lacks_comes_from_the_time_series(user, run_busy, mode):
    run_busy("always_uneven", MODE=mode)

    whole = user.report()
    middle = f"{whole['wall_s'] - 0.6:.3f}"
    parts = [user.report("--to", middle), user.report("--from", middle)]
    assert all(part["range"]["estimated"] for part in parts)
    assert parts[1]["time"]["all_s"] == pytest.approx(1.2, abs=0.05)
    solving = [by_path(report)["solve"]["inclusive_s"] for report in (*parts, whole)]
    assert min(solving) > 0 and solving[0] + solving[1] == pytest.approx(solving[2], rel=0.03)
    assert by_path(parts[1])["MPI_Barrier"]["bytes_sent"] is None
    exported = user.run("unitrace", "export", "sqlite", "--from=-.6", "--to=-.5", "-o", "part.db")
    assert any("estimated" in text for text in warnings(exported))
    database = sqlite3.connect(user.directory / "part.db")
    assert database.execute("SELECT estimated, bytes_sent FROM run, paths").fetchone() == (1, None)
    assert parts[1]["analysed"] == (mode == "trace")
    if mode == "trace":
        assert only(parts[1]["gaps"])["to_s"] == only(whole["gaps"])["to_s"]
        assert parts[1]["waits"][0]["cause"]["name"] == "solve"


def test_a_wait_that_began_in_the_gap_keeps_its_message(user, run_busy):
    run_busy("wait_across_gap")

    assert [message.tag for message in user.archive().messages()] == [0]
    waits = [wait for wait in user.report()["waits"] if wait["kind"] == "late_sender"]
    assert only(waits)["seconds"] > 0.39


def test_the_tail_has_the_innermost_and_outermost_of_a_deep_path(user, run_busy):
    run_busy("deep")

    archive = user.archive()
    _, end = common_gap(archive, 2)
    entered = [e.region for e in archive.all("Enter") if e.rank == 1 and e.time == end]
    assert entered[:2] == ["outermost", "level"] and "early" not in entered
    assert [e.rank for e in archive.all("MpiCollectiveEnd") if e.region == "MPI_Barrier"] == [0, 1]


def test_a_pause_goes_on_after_the_gap(user, run_busy):
    run_busy("paused")

    archive = user.archive()
    gaps = gaps_of(archive)
    modes = [event.fields[0].value for event in archive.all("MeasurementOnOff")]
    assert modes == modes[:2] * (len(modes) // 2) and modes[0] != modes[1]
    assert gaps[0, 0][-3:-1] == [gaps[1, 0][-1]] * 2


def test_children_have_their_own_rings(user, run_busy):
    run_busy("children", ranks=1)

    archive = user.archive(complete=False)
    fillers = [archive.visits[process, 0, "filler"] for process in (1, 2)]
    assert all(0 < count < 2 * LIMIT // 8 for count in fillers)


def test_counters_go_on_after_the_gap(user, run_busy, software_events):
    run_busy(30_000, ranks=1, METRICS="perf::PAGE-FAULTS,perf::TASK-CLOCK")

    archive = user.archive()
    common_gap(archive, 1)
    for name in ("perf::PAGE-FAULTS", "perf::TASK-CLOCK"):
        assert archive.series(name) == sorted(archive.series(name))


def test_disk_and_memory_stay_flat(user, run_busy, sanitized):
    """A filler takes 8 bytes, so the runs record 3 and 100 times their limit."""
    sizes, peaks = [], []
    for times in (3, 100):
        run_busy(times * LIMIT // 8, ranks=1, OUTPUT=f"run{times}", FINALIZE="later", SAMPLE="off")
        spool = user.directory / f"run{times}/spool"
        sizes.append([(spool / name).stat().st_size for name in ("0.journal", "0.state")])
        report = user.report(f"run{times}", "--no-analysis")
        peaks.append(report["peak_memory"]["max_bytes"])
        assert visits(report)["filler"] == times * LIMIT // 8

    assert sizes[0] == sizes[1] and sizes[0][0] == LIMIT
    assert sanitized or peaks[1] - peaks[0] < 4 * LIMIT


def test_by_default_the_results_fit_on_a_small_disk(user, program, unshare):
    """Without a limit, the spools alone would take 48 MB."""
    script = 'mkdir disk && mount -t tmpfs -o size=24m none disk && "$@" && cp -r disk/run .'
    job = [*mpirun(2), program("busy_middle.c"), "3000000"]
    result = user.run(*unshare, "sh", "-c", script, "", *job, OUTPUT="disk/run")

    assert "keeps only the beginning and the end" in only(warnings(result))
    assert (user.directory / "run/traces.otf2").exists()
    assert visits(user.report("run", "--no-analysis"))["filler"] == 6_000_000


def test_by_default_the_spool_takes_a_twentieth_of_what_the_quota_leaves(user, program):
    """strace answers in the kernel's place: the hard limit, the soft limit and the bytes used."""
    quota = struct.pack("3Q", 100 * 1024, 50 * 1024, 10 << 20).hex()
    answer = f"inject=quotactl_fd:retval=0:poke_exit=@arg4={quota}"
    if "Seccomp:\t0" not in Path("/proc/self/status").read_text():
        pytest.skip("under a seccomp filter, the library does not ask about quotas")
    traced = ["strace", "-f", "-o", "calls", "-e", "trace=quotactl_fd", "-e", answer]
    job = [*mpirun(1), *traced, program("busy_middle.c"), "1000000"]
    user.run(*job, OUTPUT="run", FINALIZE="later")

    assert 2 << 20 <= (user.directory / "run/spool/0.journal").stat().st_size <= 2.25 * (1 << 20)
