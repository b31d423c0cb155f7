"""Each way of reading a run keeps the processes of a rank apart, and loses none."""

import shutil

import pytest
from cube_files import read_cube
from harness import mpirun, visits
from perfetto_files import Perfetto
from tau_profiles import read_profiles

RANKS, PROCESSES, VISITS = 2, 12, 50


@pytest.fixture(scope="module")
def recorded(new_user, program):
    user = new_user()
    path = program("descendants.c", "-DIN_JOB")
    user.run(*mpirun(RANKS), path, "workers_end_in_each_way", OUTPUT="run")
    return user.directory / "run"


@pytest.fixture(autouse=True)
def run(user, recorded):
    shutil.copytree(recorded, user.directory / "run")


def exported(user, form, name):
    user.run("unitrace", "export", form, "run", "-o", name)
    return user.directory / name


def test_the_archive_alone_gives_the_same_processes(user):
    (user.directory / "run/profile.unitrace").unlink()
    (user.directory / "run/unitrace.run").unlink()

    report = user.report("run/traces.otf2")
    assert [(place["rank"], place["process"]) for place in report["locations"]] == [
        (rank, process) for rank in range(RANKS) for process in range(PROCESSES // RANKS)
    ]
    assert visits(report)["work"] == VISITS


def test_perfetto(user):
    slices = Perfetto(exported(user, "perfetto", "trace")).slices

    assert len({process for process, name, *_ in slices if name == "work"}) == PROCESSES - RANKS
    assert sum(name == "work" for _, name, *_ in slices) == VISITS


def test_cube(user):
    places = read_cube(exported(user, "cubex", "run.cubex")).places

    assert sorted(place[1] for place in places) == list(range(PROCESSES))


def test_tau(user):
    profiles = read_profiles(exported(user, "tau", "profiles"))

    workers = [p.timers["work"].calls for p in profiles.values() if "work" in p.timers]
    assert len(profiles) == PROCESSES and workers == [5] * (PROCESSES - RANKS)
