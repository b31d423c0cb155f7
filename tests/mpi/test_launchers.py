"""What launchers and batch systems tell a process, alone and inside each other.

Open MPI's and MPICH's launchers are real. The others are played by a shell with the name of their
daemon, which sets the variables that they set.
"""

import os
import shutil

import pytest
from harness import PROGRAMS, mpirun, only, rank_for_each, said, visits, warnings
from jobs import die, status_of
from other_mpis import SSH

RANKS = 3
# The daemon's name, and the variables of rank $r in launch $id.
PLAYED = {
    "PALS": ("palsd", "PALS_RANKID=$r PALS_LOCAL_SIZE=1 PALS_APID=$id PMIX_RANK=$r"),
    "Flux": ("flux-shell", "FLUX_TASK_RANK=$r FLUX_JOB_SIZE=3 FLUX_JOB_ID=$id"),
    "MVAPICH2": ("mpispawn", "MV2_COMM_WORLD_RANK=$r MV2_COMM_WORLD_SIZE=3 MPIRUN_ID=$id"),
    "MVAPICH": ("mpispawn", "MVP_COMM_WORLD_RANK=$r MVP_COMM_WORLD_SIZE=3 MPIRUN_ID=$id"),
    "Intel MPI": (
        "hydra_pmi_proxy",
        "PMI_RANK=$r PMI_SIZE=3 MPI_LOCALNRANKS=3 I_MPI_HYDRA_UUID=$id HYDRA_BSTRAP_PGID=0",
    ),
    "Slurm": (
        "slurmstepd",
        "SLURM_PROCID=$r SLURM_STEP_NUM_TASKS=3 SLURM_JOB_ID=7 SLURM_STEP_ID=$id",
    ),
}
# What a process finds that has all these launchers above it.
STALE = {
    **dict.fromkeys(["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"], "0"),
    **dict.fromkeys(["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"], "5"),
    **dict.fromkeys(["PMIX_NAMESPACE", "SLURM_JOB_ID", "SLURM_STEP_ID", "PALS_APID"], "9"),
    "PALS_RANKID": "0",
}
SLURM_SHELL = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "40000"}


def daemon(user, name):
    if not (path := user.directory / name).exists():
        path.symlink_to(shutil.which("sh"))
    return path


def assert_one_run(user, region):
    """Each rank has visited the region that is named after its launch and rank."""
    user.run("unitrace", "recover")
    run = only(user.runs())
    found = [set(visits(user.report(run, "--rank", str(rank)))) for rank in range(RANKS)]
    assert found == [{"unjoined", f"{region}{rank}"} for rank in range(RANKS)]
    assert len(user.report(run)["ranks"]) == RANKS


@pytest.mark.parametrize("outer", [{}, STALE], ids=["alone", "inside others"])
@pytest.mark.parametrize("launcher", PLAYED)
def test_the_ranks_of_a_launch_are_found_without_mpi(user, program, launcher, outer):
    name, variables = PLAYED[launcher]
    script = f'for id in 1 2; do for r in 0 1 2; do {variables} "$0" launch$id-$r; done; done; :'
    user.run(daemon(user, name), "-c", script, program("unjoined.c"), env=outer)

    assert_one_run(user, "launch2-")


@pytest.mark.parametrize(
    "flags",
    ["", "-pmi-port", "-launcher ssh -launcher-exec ./ssh -hosts 127.0.0.2,127.0.0.3"],
    ids=["here", "by port", "over ssh"],
)
def test_hydra_inside_other_launchers(user, program, flags):
    (user.directory / "ssh").write_text(SSH)
    (user.directory / "ssh").chmod(0o755)
    by_port = "port" in flags
    outer = {k: v for k, v in STALE.items() if not (by_port and k == "PMI_RANK")}
    for launch in "12":
        script = f'exec "$0" launch{launch}-${"PMI_ID" if by_port else "PMI_RANK"}'
        job = ["-n", str(RANKS), "sh", "-c", script, program("unjoined.c")]
        user.run("mpiexec.hydra", *flags.split(), *job, env=outer)

    assert_one_run(user, "launch2-")


def test_mpi_that_is_loaded_late_under_a_launcher_that_tells_no_size(user, debian_s_mpi):
    script = "import threading; threading.Thread().start(); from mpi4py import MPI"
    command = ["unitrace", "run", "-o", "out", "/usr/bin/python3", "-c", script]
    result = user.run(*mpirun(RANKS), "env", "-u", "OMPI_COMM_WORLD_SIZE", *command)

    assert warnings(result) == [] and os.listdir(user.directory) == ["out"]
    assert len(user.report("out")["ranks"]) == RANKS


def test_a_batch_script_is_no_task_of_the_step_that_submitted_it(user, program):
    stepd = ["bash", "-c", 'exec -a "slurmstepd: [7.batch]" "$@"', "", daemon(user, "slurmstepd")]
    outer = {**STALE, "SLURM_PROCID": "2"}
    result = user.run(*stepd, "-c", '"$0" forks; exit', program("guest.c"), env=outer, status=42)

    assert warnings(result) == [] and "-rank" not in only(user.runs()).name


def loads_mpi(user, *command, env):
    """Whether the command, which recovers a killed job, does so as one of several workers."""
    user.run(*command, env={**env, "LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loaded"})
    assert (user.directory / "run/traces.otf2").exists()
    return any("unitrace/mpi/" in log.read_text() for log in user.directory.glob("loaded.*"))


def test_recover_is_parallel_under_a_launcher_in_slurm_s_shell(user, program):
    die(user, *mpirun(2), program("endings.c"), "kill", OUTPUT="run")

    assert loads_mpi(user, *mpirun(2), "unitrace", "recover", env=SLURM_SHELL)


@pytest.mark.parametrize("is_typed", [False, True])
def test_recover_in_a_task_of_slurm_is_alone_only_if_typed(user, program, is_typed):
    """The task has a terminal only if its own srun had --pty. MPI starts as a job of one here."""
    die(user, *mpirun(2), program("endings.c"), "kill", OUTPUT="run")
    task = ["bash", "-mc", "SLURM_TASK_PID=$$ unitrace recover; exit"]
    terminal = ["/usr/bin/python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"]

    assert (
        loads_mpi(user, *(terminal if is_typed else ["setsid"]), *task, env=SLURM_SHELL) != is_typed
    )


@pytest.mark.parametrize(
    "variables, name, ids",
    [
        (
            "PBS_JOBID=120[{0}].head PBS_ARRAY_INDEX={0}",
            "120[{}].head",
            ["120[3].head", "120[].head"],
        ),
        ("PBS_JOBID=120[{0}].head PBS_ARRAYID={0}", "120[{}].head", ["120_3", "120[]"]),
        ("LSB_JOBID=120 LSB_JOBINDEX={0}", "120_{}", ["120[3]", "120"]),
    ],
    ids=["PBS", "Torque", "LSF"],
)
def test_each_task_of_an_array_has_its_own_run(user, program, variables, name, ids):
    for task in (3, 31):
        env = dict(word.split("=") for word in variables.format(task).split())
        user.run(program("guest.c"), "forks", status=42, env=env, OUTPUT="%j")

    assert [status_of(user, "--job", job)["directory"] for job in ids] == [
        name.format(3),
        name.format(31),
    ]
    found = {item["key"]: item["value"] for item in user.report("--job", "120_3")["metadata"]}
    assert found == {"batch job": name.format(3), "batch array": "120", "batch array task": "3"}
    assert "no run" in only(said(user.run("unitrace", "report", "--job", "120[1]", status=1)))


@pytest.mark.parametrize(
    "env, name",
    [
        ({"LSB_JOBID": "120", "LSB_JOBINDEX": "0"}, "120"),
        ({"FLUX_JOB_ID": "ƒ2x"}, "ƒ2x"),
        ({"FLUX_JOB_ID": "ƒ2x", "FLUX_ENCLOSING_ID": "ƒD9"}, "ƒD9"),
    ],
)
def test_the_id_of_a_job_that_is_no_array(user, program, env, name):
    user.run(program("guest.c"), "forks", status=42, env=env, OUTPUT="%j")

    assert status_of(user, "--job", name)["directory"] == name


@pytest.fixture
def on_nfs(user):
    """The start of a rank's command."""
    options = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-Wall", "-Werror", "-o", "lookups.so"]
    user.run("cc", *options, PROGRAMS / "nfs_lookups.c")
    return ["env", f"LD_PRELOAD={user.directory}/lookups.so"]


def test_ranks_find_a_directory_that_they_have_missed_before(user, program, on_nfs):
    result = die(user, *mpirun(RANKS), *on_nfs, program("endings.c"), "kill", OUTPUT="nfs")

    states = sorted(path.name for path in user.directory.glob("nfs/spool/*.state"))
    assert states == [f"{rank}.state" for rank in range(RANKS)] and warnings(result) == []


def test_the_traced_ranks_of_a_job_find_their_run_on_nfs(user, program, on_nfs):
    job = [[*on_nfs, program("endings.c", plain=rank == 0), "normal", "7"] for rank in range(RANKS)]
    user.run(*rank_for_each(job), OUTPUT="nfs")

    assert visits(user.report(only(user.runs())))["step"] == 7 * (RANKS - 1)
