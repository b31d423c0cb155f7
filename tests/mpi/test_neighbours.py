"""Neighbourhood collectives. test_all_calls.py has each of them in every language."""

from collections import Counter

import pytest
from harness import PROGRAMS, mpirun, only
from mpi_steps import NEIGHBOUR_TAG
from other_mpis import DEBIAN, switch_to


def test_a_rank_waits_only_for_its_neighbours(user, program):
    user.run(*mpirun(3), program("neighbours.c"), "late_ranks")

    entries = user.archive().all("Enter")
    blocking = "MPI_Neighbor_allgather"
    for rank in (0, 1):
        report = user.report("--rank", str(rank))
        for starts, waits in (blocking, blocking), ("MPI_Ineighbor_allgather", "MPI_Wait"):
            came = only(e.time for e in entries if (e.rank, e.region) == (rank, waits))
            sent = only(e.time for e in entries if (e.rank, e.region) == (rank + 1, starts))
            found = [w for w in report["waits"] if report["paths"][w["path"]]["name"] == waits]
            assert {w["peer_rank"] for w in found} <= {rank + 1}
            assert sum(w["seconds"] for w in found) >= (sent - came) / 1e9 - 1e-4


@pytest.mark.parametrize("vendor", DEBIAN)
def test_repeated_neighbours_persistent_forms_and_failures(user, vendor, sanitized):
    if sanitized and "Open MPI" in vendor:
        pytest.skip("the sanitizers' build has only MPICH's module")
    switch_to(user, vendor)
    user.run("mpicc", "-w", PROGRAMS / "neighbours.c", *user.flags("--libs"))
    user.run(*mpirun(2), "./a.out", "corners")

    expected = Counter({(0, 1, 0, 5): 1})
    for rank, peer in (0, 1), (1, 0):
        expected.update((rank, peer, int(size == 3), size) for size in (1, 2, 3, 4))
        expected.update((rank, rank, 0, size) for size in [1, 2] + [6] * 2000)
        if "MPICH" in vendor:
            expected.update([(rank, peer, 0, 8), *[(rank, peer, 3, 10), (rank, peer, 4, 11)] * 2])
    archive = user.archive()
    found = Counter(
        (m.sender, m.receiver, m.tag - NEIGHBOUR_TAG, m.size) for m in archive.messages()
    )
    assert found == expected and archive.properties["OTF2::MPI_COMMUNICATION_COMPLETE"]
    report, total = user.report("--flat"), sum(
        size * count for (*_, size), count in expected.items()
    )
    assert "longjmp" in only(report["warnings"])
    for key in ("bytes_sent", "bytes_received"):
        assert sum(path.get(key, 0) for path in report["paths"]) == total
