"""unitrace status, and UNITRACE_HANG."""

import json
import os
import select
import shutil
import signal

import pytest
from harness import PROGRAMS, line_of, mpirun, only, said, visits
from jobs import Hung, die, eventually, from_afar, status_of

RECEIVE, BARRIER = line_of("hangs.c", "the receive"), line_of("hangs.c", "the barrier")
IN_MESSAGES = ["hangs", "solve", "wait_in_messages"]
POLLING = [*IN_MESSAGES, "poll_in_vain", "MPI_Iprobe"]


def text_of(user, *arguments):
    return user.run("unitrace", "status", *arguments, env={"COLUMNS": "200"}).stdout


def wait(kind, peer=None, tag=None, communicator="MPI_COMM_WORLD"):
    return {"kind": kind, "peer": peer, "tag": tag, "communicator": communicator}


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_two_ranks_that_both_receive(user, program, mode):
    with Hung(user, program, "receives", 2, MODE=mode) as job:
        status, text = job.settled_status(), text_of(user)

    assert status["state"] == "running"
    assert status["deadlocks"] == [{"ranks": [0, 1], "certain": True}]
    assert [rank["pid"] for rank in status["ranks"]] == job.pids
    for rank, thread in enumerate(status["threads"]):
        assert (thread["rank"], thread["path"]) == (rank, [*IN_MESSAGES, "receive", "MPI_Recv"])
        assert thread["site"]["line"] == RECEIVE and thread["seconds"] < status["elapsed_s"]
        assert thread["waits"] == [wait("receive", 1 - rank, 7)]
    call = f"MPI_Recv, from receive at hangs.c:{RECEIVE}"
    assert f"Deadlock:\n  rank 0 waits for rank 1 in {call}\n  rank 1 waits for rank 0 in" in text
    place = " > ".join([*IN_MESSAGES, "receive", call])
    assert f"  {place}\n  rank 0: receive from rank 1, tag 7, on MPI_COMM_W" in text
    assert "\nranks 0-1, for " in text

    after = status_of(user)
    assert after["state"] == "ended" and only(after["deadlocks"])["ranks"] == [0, 1]
    assert [thread["waits"] for thread in after["threads"]] == [
        t["waits"] for t in status["threads"]
    ]


@pytest.mark.parametrize(
    "how, ranks, cycle, waits",
    [
        ("receives", 4, [0, 1, 2, 3], [wait("receive", 1, 7)]),
        ("receives", 1, [0], [wait("receive", 0, 7)]),
        ("sends", 2, [0, 1], [wait("send", 1, 9, "reversed")]),
        ("anyone", 2, [0, 1], [wait("receive", None, 7)]),
        ("requests", 3, [0, 1], [wait("receive", 1, 21), wait("receive", 2, 22)]),
        ("finalized", 3, [0, 1], [wait("collective")]),
    ],
)
def test_other_cycles(user, program, how, ranks, cycle, waits):
    with Hung(user, program, how, ranks) as job:
        status = job.settled_status()

    assert status["deadlocks"] == [{"ranks": cycle, "certain": how != "sends"}]
    assert status["threads"][0]["waits"] == waits
    # A healthy job that is killed is often found in two sends. Only a heartbeat tells more.
    after = status_of(user)
    have_lasted = min(thread["seconds"] for thread in after["threads"]) >= 0.25
    assert bool(after["deadlocks"]) == (how != "sends" or have_lasted)


@pytest.mark.parametrize("how, call", [("barrier", "MPI_Barrier"), ("ibarrier", "MPI_Wait")])
def test_a_rank_that_is_missing_from_a_barrier(user, program, how, call):
    with Hung(user, program, how, 4) as job:
        status, text = job.settled_status(), text_of(user)
        job.let_go()

    meeting = only(status["collectives"])
    assert (meeting["call"], meeting["waiting"], meeting["missing"]) == (call, [0, 1, 3], [2])
    assert status["deadlocks"] == [] and status["threads"][2]["path"][-1] == "busy"
    assert "Missing from a collective on MPI_COMM_WORLD: rank 2\n  ranks 0-1, 3 wait in" in text
    assert how == "ibarrier" or f"at hangs.c:{BARRIER}\n" in text
    assert text.index("\nrank 2, for") < text.index("\nranks 0-1, 3, for")
    # Looking has changed nothing.
    assert visits(user.report())[call] == user.archive().visits_of(call) == 4
    assert status_of(user)["state"] == "finished" and "has finished" in text_of(user)


def test_ranks_in_different_collectives(user, program):
    with Hung(user, program, "mismatch", 2) as job:
        status = job.status_when(lambda found: any(c["other_call"] for c in found["collectives"]))

    meeting = only(status["collectives"])
    assert (meeting["call"], meeting["other_call"]) == ("MPI_Barrier", "MPI_Bcast")


@pytest.mark.parametrize("how, ranks", [("no_cycle", 3), ("helped", 2)])
def test_waiting_for_someone_who_works_is_no_deadlock(user, program, how, ranks):
    with Hung(user, program, how, ranks) as job:
        status = job.settled_status()
        job.let_go()

    assert status["deadlocks"] == []
    assert [bool(thread["waits"]) for thread in status["threads"]].count(True) == 2


def test_a_neighbourhood_collective_waits_for_its_neighbours(user, program):
    with Hung(user, program, "neighbours_stuck", 2) as job:
        status, text = job.settled_status(), text_of(user)

    assert only(status["deadlocks"])["ranks"] == [0, 1]
    assert status["threads"][1]["waits"] == [
        wait(k, 0, 2**31, "line") for k in ("receive", "send")
    ]
    assert "receive from rank 0, as a neighbour, on line" in text


def test_a_busy_neighbour_is_no_deadlock_and_a_kill_keeps_the_sends(user, program):
    """Rank 0 may have gone on to the barrier, while rank 1 waits for rank 2's empty message."""
    with Hung(user, program, "neighbours_busy", 3) as job:
        status = job.settled_status()

    assert status["deadlocks"] == []
    user.run("unitrace", "recover")
    sends = user.archive(complete=False, killed=True).all("MpiSend")
    assert [(s.rank, s.fields[0], s.fields[3]) for s in sends] == [(0, 1, 4), (1, 0, 4)]


def test_a_cycle_of_threads_that_are_being_joined(user, program):
    with Hung(user, program, "joined", 2) as job:
        status = job.status_when(lambda found: found["deadlocks"])

    assert only(status["deadlocks"])["ranks"] == [0, 1]


def test_a_receive_may_be_the_end_of_a_long_nonblocking_send(user, program):
    with Hung(user, program, "sent_ahead", 2) as job:
        status = job.status_when(lambda found: found["deadlocks"])

    waited = min(thread["seconds"] for thread in status["threads"])
    assert only(status["deadlocks"])["certain"] == (waited >= 10)


def test_an_old_checkpoint_makes_no_cycle_with_a_newer_one(user, program, unshare, node_memory):
    spools = user.directory / "run/spool"

    def when(holds):
        command = from_afar(user, unshare, "unitrace", "status", "--format", "json")

        def look():
            found = json.loads(user.run(*command, status=None).stdout or '{"threads": []}')
            return len(found["threads"]) == 2 and holds(found["threads"]) and found

        return eventually(look)

    def has_waited(thread):
        return thread["path"][-1] == "MPI_Recv" and thread["seconds"] > 0.5

    with Hung(user, program, "turns", 2, OUTPUT="run", CHECKPOINT=0.1) as job:
        when(lambda threads: has_waited(threads[0]))
        shutil.copy(spools / "0.checkpoint", user.directory / "old")
        (user.directory / "go").touch()
        when(lambda threads: has_waited(threads[1]))
        for pid in job.pids:
            os.kill(pid, signal.SIGSTOP)

        def is_old(threads):
            shutil.copy(user.directory / "old", spools / "0.checkpoint")
            return has_waited(threads[0])

        assert when(is_old)["deadlocks"] == []
        # The lock tells that the job is only suspended.
        eventually(lambda: all(rank["checkpoint_age_s"] > 1.5 for rank in when(is_old)["ranks"]))
        stale = when(is_old)
        assert stale["state"] == "running" and stale["deadlocks"] == []
    user.run("unitrace", "recover")


def test_a_job_whose_processes_are_hidden_as_in_a_container(user, program, unshare):
    with Hung(user, program, "receives", 2) as job:
        job.settled_status()
        apart = [*unshare, "--pid", "--fork", "--mount-proc"]
        status = json.loads(user.run(*apart, "unitrace", "status", "--format", "json").stdout)

    assert status["state"] == "running" and only(status["deadlocks"])["certain"]


def test_a_loop_of_polls(user, program):
    """A loop is noticed after 10,000 polls, which must not each give up a time slice."""
    spinning = {"OMPI_MCA_mpi_yield_when_idle": "0"}
    with Hung(user, program, "polls", 1, env=spinning, HANG=0.3) as job:
        status = job.status_when(lambda found: found["threads"][0]["polling"])
        news = job.await_lines("MPI_Iprobe", 1)[0]

    assert status["threads"][0]["path"] == POLLING
    assert news.startswith("unitrace: rank 0 has polled for")


def with_other_poll(user, program, poll):
    """Like `program`, but the MPI_Iprobe below our wrapper is the one in that source."""
    library = user.directory / "poll.so"
    user.run("mpicc", "-shared", "-fPIC", "-Wl,--no-as-needed", PROGRAMS / poll, "-o", library)
    return lambda source: program(source, "-Wl,--no-as-needed", library)


def test_a_loop_of_polls_that_stalls_as_it_passes_the_limit(user, program):
    stalling = with_other_poll(user, program, "stalled_poll.c")

    with Hung(user, stalling, "polls", 1, HANG=1) as job:
        assert job.await_lines("MPI_Iprobe", 1)[0].startswith("unitrace: rank 0 has polled for")


def test_a_loop_of_polls_that_is_found_inside_a_poll(user, program):
    die(user, *mpirun(1), with_other_poll(user, program, "killed_in_poll.c")("hangs.c"), "polls")
    thread = only(status_of(user)["threads"])

    assert thread["polling"] and thread["path"] == POLLING


def test_a_rank_that_waits_too_long_says_so_once(user, program):
    with Hung(user, program, "barrier", 3, HANG="700 ms") as job:
        news = sorted(job.await_lines("MPI_Barrier, from", 2))
        job.status_when(lambda found: found["threads"][0]["seconds"] > 2.5)
        job.let_go()

    assert [line[10:28] for line in news] == ["rank 0 has waited ", "rank 1 has waited "]
    assert all(f"hangs.c:{BARRIER}: collective on MPI_COMM_WORLD" in line for line in news)
    assert not any("MPI_Barrier, from" in line for line in said(job.result))
    user.archive()


def test_watching_until_the_job_ends(user, program):
    with Hung(user, program, "barrier", 3) as job:
        watcher = user.start("unitrace", "status", "--watch=50ms", "--format", "json")
        select.select([watcher.stdout], [], [])
        job.let_go()
    pages = json.loads("[" + user.finish(watcher).stdout.replace("}\n{", "},{") + "]")

    assert pages[0]["state"] == "running" and pages[-1]["state"] == "finished"


def test_wrong_usage(user):
    for words, cause in [
        (["--format", "xml"], "valid: text, json"),
        (["--watch=soon"], "--watch cannot be 'soon'"),
        (["a", "b"], "one run"),
    ]:
        assert cause in only(said(user.run("unitrace", "status", *words, status=2)))
    assert "No such file" in only(said(user.run("unitrace", "status", "nowhere", status=1)))


def test_a_handle_that_was_completed_unseen_and_used_again(user, program):
    with Hung(user, program, "reused", 2) as job:
        threads = job.settled_status()["threads"]

    assert [thread["waits"] for thread in threads] == [[wait("receive", r, 222)] for r in (1, 0)]
