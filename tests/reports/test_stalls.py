"""Stalls that unitrace has caused, beside time without a core, in archives with made-up times."""

import sqlite3
from contextlib import closing

import pytest
from otf2.enums import CollectiveOp
from otf2_files import NO_ROOT, Foreign


def write(user, place):
    """Rank 1 is 300 ms late, of which it has been stalled for 200, and without a core for 100. What
    holds the ranks up in MPI_Init, or rank 0 while it waits, delays nobody."""
    with Foreign(user.directory / "other", 2) as archive:
        archive.archive.creator = "unitrace 0"
        late = archive.ranks[1]
        for rank in range(2):
            archive.ranks[rank].enter(0, archive.region("main"))
            with archive.inside(rank, "MPI_Init", 0, 1000):
                archive.off_core(rank, 900, no_core=800)
        for rank, end in enumerate((1100, 1400)):
            with archive.inside(rank, place, 1000, end):
                if place == "MPI_Send":
                    archive.ranks[rank].mpi_send(1000, 1 - rank, archive.world, 0, 8)
                if rank == 1:
                    late.buffer_flush(1010, 1210)
                    archive.off_core(1, 1350, no_core=100)
            with archive.inside(rank, "MPI_Barrier", end, 1400):
                archive.ranks[rank].mpi_collective_begin(end)
                if rank == 0:
                    archive.ranks[0].buffer_flush(1110, 1150)
                    archive.off_core(0, 1300, no_core=70)
                archive.ranks[rank].mpi_collective_end(
                    1400, CollectiveOp.BARRIER, archive.world, NO_ROOT, 0, 0
                )
            if place == "MPI_Send":
                archive.receive(rank, 1 - rank, 1400, 1400)
            archive.visit(rank, "MPI_Finalize", 1400, 1400)
            archive.ranks[rank].leave(1400, archive.region("main"))


@pytest.mark.parametrize("part", [[], ["--from", "0.5s"]], ids=["whole", "range"])
@pytest.mark.parametrize("place", ["work", "MPI_Pack", "MPI_Send"])
def test_each_gets_the_waiting_that_it_has_caused(user, place, part):
    write(user, place)

    report = user.report("other", *part)
    causes = {cause["kind"]: cause["seconds"] for cause in report["causes"] if cause["seconds"]}
    assert causes == pytest.approx({"stall": 0.2, "no_core": 0.1}, abs=1e-6)
    assert report["time"]["stalled_s"] == pytest.approx(0.2)
    # Outside MPI, only a profile with samples tells time without a core from computing.
    assert report["time"]["no_core_s"] == pytest.approx(0 if place == "work" else 0.1)
    on_path = {row["name"]: row["seconds"] for row in report["critical_path"]}
    assert place == "MPI_Send" or on_path[place] == pytest.approx(0.2)


def test_a_stall_at_the_start_of_a_send_is_no_transfer(user):
    """The send's record has filled the window, so the message leaves long after that record."""
    with Foreign(user.directory / "other", 2) as archive:
        archive.archive.creator = "unitrace 0"
        archive.receive(0, 1, 100, 510)
        with archive.inside(1, "MPI_Send", 100, 510):
            archive.ranks[1].mpi_send(100, 0, archive.world, 0, 8)
            archive.ranks[1].buffer_flush(100, 500)

    report = user.report("other")
    time = report["time"]
    assert [time[f"{part}_s"] for part in ("stalled", "mpi_waiting", "mpi_transfer")] == (
        pytest.approx([0.4, 0.4, 0.02])
    )
    assert [(c["kind"], c["culprit_rank"]) for c in report["causes"]] == [("stall", 1)]
    assert [finding["kind"] for finding in report["findings"]] == ["stall"]
    user.run("unitrace", "export", "sqlite", "other", "-o", "other.db")
    with closing(sqlite3.connect(user.directory / "other.db")) as database:
        assert database.execute("SELECT sent_s FROM messages").fetchall() == [(0,)]
