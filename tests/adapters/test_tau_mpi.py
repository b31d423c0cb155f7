"""TAU's macros in an MPI program."""

from collections import Counter

import pytest
from build_lines import build_with
from harness import PROGRAMS, by_path, mpirun, tree, visits, warnings

RANKS, TAG, MAIN = 3, 40, "main() int (int, char **)"
SIZES = [4 * count for count in range(1, 6)]
RING = Counter((rank, (rank + 1) % RANKS, size) for rank in range(RANKS) for size in SIZES)


@pytest.fixture(scope="module")
def ring(new_user):
    options = ["-DTRACING_ON", "-Wall", "-Wextra", "-Werror"]
    return build_with(new_user(), "tau", "shared", "mpicc", PROGRAMS / "tau/ring.c", *options)


def arrows(archive, tag):
    return Counter((m.sender, m.receiver, m.size) for m in archive.messages() if m.tag == tag)


def test_timers_and_messages_of_all_ranks(user, ring):
    result = user.run(*mpirun(RANKS), ring)

    assert sorted(result.stdout.splitlines()) == [f"{r} is node {r}" for r in range(RANKS)]
    assert warnings(result) == []
    report, archive = user.report(), user.archive()
    counted = tree(report)
    assert (counted[f"{MAIN}/host"], counted[f"{MAIN}/guest"]) == (RANKS, RANKS * (RANKS - 1))
    assert counted[f"{MAIN}/exchange()/MPI_Sendrecv"] == RANKS * len(SIZES)
    assert arrows(archive, 0) == RING and not arrows(archive, TAG)
    assert {c["name"]: c["sum"] for c in report["counters"]} == {
        "Message size sent to all nodes": RANKS * sum(SIZES),
        "Message size received from all nodes": RANKS * sum(SIZES),
    }
    nodes = {m["rank"]: m["value"] for m in report["metadata"] if m["key"] == "TAU node"}
    assert nodes == {rank: str(rank) for rank in range(RANKS)}
    for rank in range(RANKS):
        assert visits(user.report(user.runs()[0] / f"snapshots/dump.{rank}"))["exchange()"] == 5


def test_a_message_on_behalf_of_another_node_is_in_the_profile_only(user, ring):
    user.run(*mpirun(RANKS), ring, "remote")

    assert by_path(user.report())[f"{MAIN}/unitrace_message_send"]["bytes_sent"] == RANKS * 1000
    archive = user.archive()
    assert arrows(archive, 0) == RING and not arrows(archive, TAG + 1)


def test_without_the_group_of_messages_only_mpi_s_own_are_left(user, ring):
    user.run(*mpirun(RANKS), ring, "--profile", "comm", env={"TRACEDIR": "traces"})

    archive = user.archive("traces")
    assert arrows(archive, 0) == RING and not arrows(archive, TAG)
    assert archive.visits_of("unitrace_message_send") == 0
    assert (archive.visits_of("exchange()"), archive.visits_of("host")) == (RANKS * len(SIZES), 0)


def test_if_mpi_is_not_recorded_the_macros_give_the_messages(user, ring):
    user.run(*mpirun(RANKS), ring, WRAP="none")

    archive = user.archive()
    assert arrows(archive, TAG) == RING and not arrows(archive, 0)


@pytest.fixture(scope="module")
def announced(new_user):
    source = PROGRAMS / "tau/announced.c"
    return build_with(new_user(), "tau", "shared", "mpicc", source)


@pytest.mark.parametrize(
    "when, how",
    [("before", "exactly"), ("after", "exactly"), ("before", "own size"), ("after", "own tag")],
)
def test_a_message_that_mpi_carries_counts_once(user, announced, when, how):
    user.run(*mpirun(2), announced, when, how)

    messages = Counter((m.tag, m.size) for m in user.archive().messages())
    assert messages == {(7, 4): 1200, (8, 1000): 3}
    report = user.report("--flat")
    for key in ("bytes_sent", "bytes_received"):
        moved = {path["name"]: path[key] for path in report["paths"] if path["name"] != "announced"}
        assert sum(moved.values()) == 4 * 1200 + 1000 * 3
    assert report["warnings"] == []
