"""Jobs in which only some ranks have the library. None hangs, however it is started."""

import os
import re

import pytest
from harness import OWN_RANK, PROGRAMS, TRANSPORTS, mpirun, only, rank_for_each, visits, warnings
from other_mpis import SSH, switch_to

STEPS = 7


@pytest.fixture(autouse=True)
def home(user, tmp_path_factory):
    """Nothing may be left there."""
    user.environment["HOME"] = str(tmp_path_factory.mktemp("home"))
    yield
    assert [name for name in os.listdir(user.environment["HOME"]) if "unitrace" in name] == []


def check_partial(user, result, traced):
    assert "the library was missing" in only(warnings(result))
    assert not (user.directory / "run" / "spool").exists()
    assert visits(user.report("run"))["step"] == STEPS * len(traced)
    assert {event.rank for event in user.archive("run", complete=False).events} == set(traced)
    assert list(user.directory.glob(".unitrace*")) == []


@pytest.mark.parametrize("traced", [[0], [1], [0, 2], [0, 1, 2, 4], [3, 4]])
def test_a_script_that_chooses_the_program(user, program, node_memory, traced):
    programs = [program("endings.c", plain=rank not in traced) for rank in range(5)]
    script = f'shift {OWN_RANK}; exec "$1" normal {STEPS}'
    result = user.run(*mpirun(5), "sh", "-c", script, "sh", *programs, OUTPUT="run")

    check_partial(user, result, traced)
    assert [path.name for path in node_memory.iterdir() if "unitrace" in path.name] == []


def test_several_programs_on_the_command_line(user, program):
    job = [[program("endings.c", plain=rank == 0), "normal", str(STEPS)] for rank in range(2)]

    check_partial(user, user.run(*rank_for_each(job), OUTPUT="run"), [1])


def test_a_wildcard_receive_never_gets_a_message_of_ours(user, program):
    script = f'[ {OWN_RANK} = 1 ] || exec unitrace run "$0"; exec "$0"'
    result = user.run(*mpirun(4), "sh", "-c", script, program("ring.c", plain=True))

    assert result.stdout == "sum 6\n" and visits(user.report())["MPI_Sendrecv"] == 3


@pytest.fixture
def on_two_hosts(user):
    switch_to(user, "Debian's MPICH")
    (user.directory / "ssh").write_text(SSH)
    (user.directory / "ssh").chmod(0o755)
    by_ssh = ["-launcher", "ssh", "-launcher-exec", user.directory / "ssh"]
    return ["mpirun", *by_ssh, "-hosts", "127.0.0.2,127.0.0.3"]


def build_endings(user, name, *flags):
    from_source = ["-D_GNU_SOURCE", PROGRAMS / "endings.c", *user.flags("--cflags")]
    user.run("mpicc", *from_source, *flags, "-o", name)
    return [user.directory / name, "normal", str(STEPS)]


@pytest.mark.parametrize("traced", [[0], [1]])
def test_on_two_hosts(user, on_two_hosts, traced):
    relinked = build_endings(user, "relinked", *user.flags("--libs"))
    plain = build_endings(user, "plain", "-DUNITRACE_DISABLE")
    _, *job = rank_for_each(relinked if rank in traced else plain for rank in range(2))

    check_partial(user, user.run(*on_two_hosts, *job, OUTPUT="run"), traced)


def test_on_hosts_of_a_launcher_that_tells_no_size(user, program, unshare, mpi):
    if "Open MPI" not in mpi:
        pytest.skip("only Open MPI's launcher sets PMIx's variables")
    script = 'mount -t tmpfs none /dev/shm && exec env -u OMPI_COMM_WORLD_RANK "$@"'
    host = [*unshare, "sh", "-c", script, "sh"]
    job = [
        [*host, program("endings.c", plain=rank == 0), "normal", str(STEPS)] for rank in range(3)
    ]

    check_partial(user, user.run(*rank_for_each(job), env=TRANSPORTS["tcp"], OUTPUT="run"), [1, 2])


def test_ranks_in_directories_of_their_own_still_find_each_other(user, on_two_hosts):
    script = f'mkdir {OWN_RANK} && cd {OWN_RANK} && exec "$@"'
    command = ["sh", "-c", script, "sh", *build_endings(user, "a.out", *user.flags("--libs"))]
    result = user.run(*on_two_hosts, "-n", "3", *command, OUTPUT=user.directory / "run")

    assert warnings(result) == [] and len(user.archive("run").messages()) == 3 * 3


def test_the_roll_call_costs_each_rank_the_same_in_any_job(user, program):
    # Without the filter, each sched_yield of a waiting rank would stop it for strace.
    script = f'exec strace -f --seccomp-bpf -qo calls.{OWN_RANK} -e trace=%file,getdents64 "$0"'
    user.run(*mpirun(9), "sh", "-c", script, program("ring.c"))

    logs = [file.read_text() for file in user.directory.glob("calls.*")]
    counts = [len(re.findall(r"\.unitrace-meeting", log)) for log in logs]
    assert sorted(counts) == [2] * 5 + [4] + [6] * 3  # two for each neighbour in the tree
