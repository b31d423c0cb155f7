"""Every class of MPI call, from every language; and random programs."""

from collections import Counter

import pytest
from every_call import every_call
from harness import mpirun, only, said, warnings
from random_programs import random_program

LANGUAGES = ["c", "mpif.h", "mpi", "mpi_f08"]


@pytest.fixture(scope="module")
def plain_results(new_user):
    user, script = new_user(), every_call()
    script.build(user, "c")
    user.run(*mpirun(4), "./a.out")
    return script.results(user)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_class_of_call(user, language, plain_results):
    script = every_call()
    script.build(user, language, *user.flags("--libs"))
    result = user.run(*mpirun(4), "./a.out")

    assert script.results(user) == plain_results and warnings(result) == []
    archive = script.check(user)
    assert archive.properties["OTF2::MPI_COMMUNICATION_COMPLETE"]
    assert "paused" in only(w for w in user.report()["warnings"] if "throttled" not in w)
    check_grid(archive)
    check_windows(archive)
    check_files(archive, user.directory)


def check_grid(archive):
    found = archive.definitions
    grid = only(t for t in found["CartTopology"] if archive.comms[t[2]].name == "the grid")
    dimensions = [found["CartDimension"][dimension] for dimension in grid[3]]
    assert [(d[2], d[3].value) for d in dimensions] == [(2, 1), (2, 0)]
    coordinates = [(rank, *place) for t, rank, place in found["CartCoordinate"] if t == grid[0]]
    assert coordinates == [(0, 0, 0), (1, 0, 1), (2, 1, 0), (3, 1, 1)]


def check_windows(archive):
    assert [archive.strings[w[1]] for w in archive.definitions["RmaWin"]] == ["the window", ""]
    starts = archive.all("RmaPut", "RmaGet", "RmaAtomic")
    ends = archive.all("RmaOpCompleteBlocking", "RmaOpCompleteNonBlocking")
    assert all(event.fields[1] == (event.rank + 1) % 4 for event in starts)
    assert sorted((e.rank, e.fields[-1]) for e in starts) == sorted(
        (e.rank, e.fields[-1]) for e in ends
    )
    assert Counter(event.region[4:] for event in ends if event.rank == 0) == dict(
        Win_fence=2, Win_flush=1, Win_unlock=2, Waitall=2, Win_unlock_all=1, Win_complete=1
    )
    kinds = "WinCreate WinDestroy CollectiveEnd RequestLock ReleaseLock GroupSync".split()
    assert [len(archive.all(f"Rma{kind}")) // 4 for kind in kinds] == [2, 2, 6, 2, 2, 4]
    groups = {group[0]: group[5] for group in archive.definitions["Group"]}
    syncs = [groups[event.fields[2]] for event in archive.all("RmaGroupSync") if event.rank == 0]
    assert syncs == [[3], [1], [1], [3]]


def check_files(archive, directory):
    assert archive.strings[only(archive.definitions["IoRegularFile"])[1]] == f"{directory}/the data"
    assert len(archive.definitions["IoHandle"]) == len(archive.all("IoDeleteFile")) == 1
    assert len(archive.all("IoCreateHandle")) == len(archive.all("IoDestroyHandle")) == 4
    assert [event.fields[3] for event in archive.all("IoSeek")] == [40, 440, 840, 1240]
    begun = [event.fields[3] for event in archive.all("IoOperationBegin") if event.rank == 3]
    assert begun == [40, 20, 8, 68, 200]


def test_a_random_program(user, seed):
    script, language = random_program(seed)
    script.build(user, language)
    user.run(*mpirun(script.ranks), "./a.out")
    plain = script.results(user)
    result = user.run(*mpirun(script.ranks), "unitrace", "run", "--quiet", "./a.out")

    assert script.results(user) == plain and said(result) == []
    assert script.check(user).properties["OTF2::MPI_COMMUNICATION_COMPLETE"]
