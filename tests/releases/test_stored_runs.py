"""Killed runs that earlier releases have left still open, whole. stored/killed.c made them."""

import pytest
from harness import ROOT, only, tree

CALLS = {
    "MPI_Init": 2,
    "MPI_Comm_rank": 2,
    "pthread_create": 2,
    "pthread_join": 2,
    "pthread_mutex_lock": 20,
    "pthread_mutex_unlock": 20,
    "step": 20000,
    "step/MPI_Sendrecv": 40,
    "last": 2,
    "last/MPI_Barrier": 2,
}


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_spool_is_reported_and_recovered(user, version):
    user.run("tar", "--no-same-owner", "-xf", ROOT / f"tests/stored/spool-{version}.tar.xz")
    assert (user.directory / "run/spool/0.state").read_bytes()[8] == version
    from_spools = user.report("run")
    user.run("unitrace", "recover", "run")

    for report in (from_spools, user.report("run")):
        assert tree(report) == CALLS and not report["complete"]
        assert (only(report["counters"])["count"], only(report["counters"])["max"]) == (40, 9500)
    archive = user.archive()
    assert archive.visits_of("step") == 20000
    assert [(message.tag, message.size) for message in archive.messages()] == [(7, 4)] * 40
