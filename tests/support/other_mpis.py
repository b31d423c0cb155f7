"""Debian's two MPIs, and those that scripts/get-mpis installs, under their tools' plain names."""

import shlex
import shutil

import pytest
from harness import ROOT

INSTALLED = ROOT / "build-mpis"
DEBIAN = {"Debian's Open MPI": "openmpi", "Debian's MPICH": "mpich"}
CONDA = {
    "Open MPI 5": "openmpi5",
    "MPICH 5": "mpich5",
    "MVAPICH": "mvapich",
    "Intel MPI": "intel",
    "MPICH 5's standard ABI": "mpich5",
    "Intel MPI's standard ABI": "intel",
}
ALL = [*DEBIAN, *CONDA]
# For a launcher, it runs on this machine what it is to run on another.
SSH = """#!/bin/sh
for word; do
    shift
    case $word in -*) ;; *) sh -c "$*"; exit ;; esac
done
"""


def installed(name):
    """Where scripts/get-mpis has put that package. The test skips without it."""
    if not (INSTALLED / name / ".complete").exists():
        pytest.skip(f"it needs 'scripts/get-mpis {name}'")
    return INSTALLED / name


def debian_s_tools(suffix):
    if not shutil.which(f"mpicc.{suffix}"):
        pytest.skip(f"Debian's {suffix} is not installed")
    return {tool: [f"/usr/bin/{tool}.{suffix}"] for tool in ("mpicc", "mpifort", "mpirun")}


def conda_s_tools(mpi, needs_modules):
    home = installed(CONDA[mpi])
    link = [f"-L{home}/lib", f"-Wl,-rpath,{home}/lib"]
    launcher = [home / "bin/mpiexec"]
    fortran = "gfortran"
    if mpi == "MPICH 5" and needs_modules:  # they are of a newer compiler than Debian's
        fortran = next(installed("gfortran").glob("bin/*-gfortran"))
    if mpi.startswith("Intel"):
        launcher = ["env", f"I_MPI_ROOT={home}", "I_MPI_FABRICS=shm", *launcher]
    # Intel's package has no headers. It has MPICH's ABIs, so MPICH's headers serve.
    if "standard" in mpi:
        headers = f"-I{installed('mpich5')}/include"
        return {
            "mpicc": ["gcc", "-DMPI_ABI", headers, "$@", *link, "-lmpi_abi"],
            "mpirun": launcher,
        }
    if mpi == "Intel MPI":
        headers = f"-I{installed('mvapich')}/include"
        return {
            "mpicc": ["gcc", headers, "$@", *link, "-lmpi"],
            "mpifort": [fortran, headers, "$@", *link, "-lmpifort", "-lmpi"],
            "mpirun": launcher,
        }
    chosen = ["env", "OMPI_CC=gcc", "MPICH_CC=gcc", f"OMPI_FC={fortran}", f"MPICH_FC={fortran}"]
    return {
        "mpicc": [*chosen, home / "bin/mpicc", "$@", *link],
        "mpifort": [*chosen, home / "bin/mpifort", "$@", *link],
        "mpirun": launcher,
    }


def switch_to(user, mpi, needs_modules=False):
    """Makes mpicc, mpifort and mpirun that MPI's for this user."""
    tools = debian_s_tools(DEBIAN[mpi]) if mpi in DEBIAN else conda_s_tools(mpi, needs_modules)
    folder = user.directory / f".{(DEBIAN | CONDA)[mpi]}"
    folder.mkdir()
    for name, words in tools.items():
        words = words if "$@" in words else [*words, "$@"]
        line = " ".join('"$@"' if word == "$@" else shlex.quote(str(word)) for word in words)
        (folder / name).write_text(f"#!/bin/sh\nexec {line}\n")
        (folder / name).chmod(0o755)
    user.environment["PATH"] = f"{folder}:{user.environment['PATH']}"
    return user
