"""Settings, the run's directory, and what happens when either is bad."""

import re

import pytest
from harness import each_with, mpirun, only, said, visits, warnings
from incidental import subjects
from jobs import files_of


@pytest.fixture
def ring(program):
    return program("ring.c")


def test_the_default_name_has_the_program_the_time_and_the_job(user, ring):
    user.run(*mpirun(2), ring, env={"PBS_JOBID": "77.head"})

    assert re.fullmatch(r"unitrace-ring-\d{8}-\d{6}-77\.head", only(user.directory.iterdir()).name)


@pytest.mark.parametrize("value", ["profile", "PROFILE", " Profile\r", '"profile"'])
def test_profile_mode_as_people_type_it(user, ring, value):
    assert warnings(user.run(*mpirun(2), ring, MODE=value)) == []

    assert visits(user.report())["MPI_Sendrecv"] == 2
    assert files_of(only(user.runs())) == ["profile.unitrace", "unitrace.run"]


def test_off_leaves_and_says_nothing(user, ring):
    result = user.run(*mpirun(2), ring, MODE="off")

    assert (result.stdout, result.stderr, list(user.directory.iterdir())) == ("sum 1\n", "", [])


def test_quiet_and_intel_s_variables_say_nothing(user, ring):
    result = user.run(*mpirun(2), ring, QUIET=1, VERSION=2, LD_PRELOAD_OLD="", ChromeLogging=1)

    assert result.stderr == "" and len(user.runs()) == 1


@pytest.mark.parametrize(
    "setting, named",
    [
        ({"MODE": "fast"}, ["UNITRACE_MODE", "'fast'", "trace, profile, off"]),
        ({"WRAP": "mpi,cuda"}, ["UNITRACE_WRAP", "mpi, pthread"]),
        ({"THROTTLE": "2"}, ["UNITRACE_THROTTLE", "on, off"]),
        ({"CALLERS": "some"}, ["UNITRACE_CALLERS", "site, none, all"]),
        ({"MONITOR": "0,5"}, ["UNITRACE_MONITOR", "'0,5'", "0.5"]),
        ({"MONITOR": "0.0001"}, ["UNITRACE_MONITOR", "from 0.001"]),
        ({"FILTER": "absent"}, ["absent", "No such file"]),
        ({"METRICS": "PAPI_NONSENSE"}, ["PAPI_NONSENSE", "no such event"]),
        ({"OUPTUT": "x"}, ["UNITRACE_OUPTUT", "UNITRACE_OUTPUT"]),
        ({"OUTPUT": "x" * 5000}, ["UNITRACE_OUTPUT", "too long"]),
        ({"OUTPUT": "/dev/null/run"}, ["/dev/null/run", "Not a directory"]),
        ({"OUTPUT": "/proc/run"}, ["/proc/run"]),
        ({"SPOOL": "/dev/null/spool"}, ["UNITRACE_SPOOL", "Not a directory"]),
    ],
)
def test_a_bad_setting_gets_one_warning_and_the_default(user, ring, setting, named):
    result = user.run(*mpirun(3), ring, **setting)

    assert result.stdout == "sum 3\n"
    assert all(name in only(warnings(result)) for name in named)
    assert user.report()["warnings"] == warnings(result)
    assert len(user.archive().messages()) == 3


@pytest.mark.parametrize("wrap, has_mpi, has_pthread", [("MPI", 1, 0), ("pthread, ", 0, 1)])
def test_only_the_named_families_are_wrapped(user, program, wrap, has_mpi, has_pthread):
    user.run(*mpirun(2), program("hybrid.c"), WRAP=wrap)

    counted = visits(user.report())
    assert counted["MPI_Isend"] == 2 * 4 * 5 * has_mpi
    assert counted["pthread_create"] == 2 * 3 * has_pthread
    phases = sum(counted[name] for name in ("read", "mesh", "solve", "halo", "write"))
    assert counted["pthread_mutex_lock"] == phases * has_pthread
    assert len(user.archive().locations) == 8


@pytest.mark.parametrize(
    "modes", ["off trace trace", "trace off profile", "profile profile trace", "off off profile"]
)
def test_ranks_with_different_modes(user, ring, modes):
    modes = modes.split()
    result = user.run(*each_with([{"MODE": mode} for mode in modes], ring))

    assert result.stdout == "sum 3\n" and warnings(result)
    report = user.report()
    assert [p["rank"] for p in report["locations"]] == [r for r in range(3) if modes[r] != "off"]
    assert report["warnings"] == warnings(result)
    if "trace" in modes:
        archive = user.archive(complete=False)
        assert {e.rank for e in archive.events} == {r for r in range(3) if modes[r] == "trace"}
        assert len(archive.locations) == 3
        assert not archive.properties["OTF2::MPI_COMMUNICATION_COMPLETE"]


def test_ranks_with_different_clocks_and_outputs(user, ring):
    settings = [{"OUTPUT": "/dev/null/a"}, {"OUTPUT": "b", "CLOCK": "monotonic"}, {"OUTPUT": "c"}]
    result = user.run(*each_with(settings, ring))

    assert "/dev/null/a" in only(warnings(result))
    assert [path.name for path in user.directory.iterdir()] == ["b"]
    assert len(user.archive().messages()) == 3


def test_nowhere_to_write(user, ring):
    result = user.run(*mpirun(2), "-wdir", "/proc", ring, env={"TMPDIR": str(user.directory)})

    assert result.stdout == "sum 1\n" and "no results are saved" in only(warnings(result))
    assert any(line.startswith("most time") for line in said(result))
    assert not list(user.directory.glob(".unitrace*"))


def test_an_earlier_run_is_renamed(user, ring):
    for ranks in (1, 2, 3):
        result = user.run(*mpirun(ranks), ring, OUTPUT="a/run-%j/", env={"LSB_JOBID": "9"})

    assert said(result)[0] == "results go to a/run-9 (the earlier run there is now a/run-9.2)"
    for ranks, run in enumerate(["a/run-9.1", "a/run-9.2", "a/run-9"], 1):
        assert len(user.archive(run).messages()) == len(user.report(run)["locations"]) == ranks
    assert user.report("a") == user.report("a/run-9")


def test_a_directory_with_other_files_is_left_as_it_is(user, ring):
    (user.directory / "traces.otf2").write_text("mine")
    user.run(*mpirun(2), ring, OUTPUT=".")

    assert (user.directory / "traces.otf2").read_text() == "mine"
    assert len(user.archive().messages()) == 2


def test_a_live_run_is_left_alone(user, program, ring):
    first = user.start(program("odd_jobs.c"), "held", OUTPUT="run")
    assert first.stdout.readline() == "started\n"
    second = user.run(*mpirun(2), ring, OUTPUT="run")
    looked = user.report("run")
    (user.directory / "go").touch()
    user.finish(first)

    assert only(warnings(second)) == "another job is writing to run, so the results go to run-2"
    assert (looked["program"], looked["running"]) == ("odd_jobs", True)
    assert (user.report("run")["program"], user.report("run-2")["program"]) == ("odd_jobs", "ring")


@pytest.mark.parametrize("output", ["", "same"])
def test_jobs_that_start_at_once_all_keep_their_results(user, program, output):
    command = [program("regions.c"), "named_by_arguments"]
    jobs = [user.start(*command, f"job {number}", OUTPUT=output) for number in range(12)]
    for job in jobs:
        user.finish(job)

    found = [subjects(user.report(run))[1]["name"] for run in user.runs()]
    assert sorted(found) == sorted(f"job {number}" for number in range(12))


def on_small_disk(user, unshare, size, *command):
    """Runs with the output on a disk of that size, and copies what it then holds to ./run."""
    script = 'mkdir disk && mount -t tmpfs -o size=$0 none disk && "$@" && cp -r disk/run .'
    return user.run(*unshare, "sh", "-c", script, size, *command, OUTPUT="disk/run", MAX_SIZE="off")


@pytest.mark.parametrize("size", ["1m", "6m", "14m", "20m", "30m"])
def test_a_full_disk_never_harms_the_job(user, program, unshare, size):
    result = on_small_disk(user, unshare, size, *mpirun(2), program("odd_jobs.c"), "many_events")

    assert any("No space left" in warning for warning in warnings(result))
    assert len(result.stderr.splitlines()) == len(said(result))
    assert visits(user.report("run"))["step"] == 1_500_010
    if (user.directory / "run/traces.otf2").exists():
        assert user.archive("run", complete=False).visits_of("step") < 1_500_010


def test_a_rank_that_cannot_see_the_run_s_directory(user, ring, unshare):
    (user.directory / "shared").mkdir()
    hidden = [*unshare, "sh", "-c", 'mount -t tmpfs none shared && exec "$0"', ring]
    result = user.run(*mpirun(2), ring, ":", "-n", "1", *hidden, OUTPUT="shared/run")

    assert "lacks the events of rank 2" in only(warnings(result))
    assert visits(user.report("shared/run"))["MPI_Sendrecv"] == 3
    assert only(warnings(result)) in user.report("shared/run")["warnings"]
    assert {event.rank for event in user.archive("shared/run", complete=False).events} == {0, 1}
