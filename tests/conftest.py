import functools
import os
import re
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("archive", "harness", "mpi_script")

from harness import PROGRAMS, ROOT, User  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=ROOT / "build", help="the build to test")
    parser.addoption("--checker", help="a further program that must accept every archive")
    parser.addoption("--seeds", default="0:6", help="the random programs to run, as FIRST:END")


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize(
            "seed", range(*map(int, metafunc.config.getoption("seeds").split(":")))
        )


@pytest.fixture(scope="session")
def mpi(build, tmp_path_factory):
    """Puts the tools of the build's MPI on the PATH under their plain names, and names that MPI."""
    cache = (build / "CMakeCache.txt").read_text()
    compiler = Path(re.search(r"^MPI_C_COMPILER:\w+=(.*)", cache, re.M)[1])
    tools = tmp_path_factory.mktemp("mpi")
    for name in ("mpicc", "mpicxx", "mpifort", "mpirun", "mpiexec"):
        (tools / name).write_text(f'#!/bin/sh\nexec {compiler.with_stem(name)} "$@"\n')
        (tools / name).chmod(0o755)
    os.environ["PATH"] = f"{tools}:{os.environ['PATH']}"
    version = subprocess.check_output(["mpirun", "--version"], text=True)
    vendor = "MPICH" if "HYDRA" in version else "Open MPI"
    return f"Debian's {vendor}" if compiler.parent == Path("/usr/bin") else vendor


@pytest.fixture
def debian_s_mpi(mpi):
    if mpi != "Debian's Open MPI":
        pytest.skip("Debian's programs are built for Debian's Open MPI")


@pytest.fixture(scope="session")
def build(request):
    return request.config.getoption("build").resolve()


@pytest.fixture(scope="session")
def prefix(build, mpi, tmp_path_factory):
    """Every test uses an installation that has been moved."""
    place = tmp_path_factory.mktemp("prefix")
    install = ["cmake", "--install", build, "--prefix", place / "first"]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    return (place / "first").rename(place / "moved")


@pytest.fixture
def user(prefix, tmp_path, request):
    return User(prefix, tmp_path, request.config.getoption("checker"))


@pytest.fixture(scope="session")
def new_user(prefix, tmp_path_factory):
    return lambda: User(prefix, tmp_path_factory.mktemp("user"))


@pytest.fixture(scope="session")
def program(new_user):
    """Gives the path of a test program, relinked unless `plain`."""

    @functools.cache
    def compiled(source, plain=False):
        builder = new_user()
        text = (PROGRAMS / source).read_text()
        uses_mpi = "MPI_" in text
        compiler = "c++" if source.endswith(".cpp") else "mpicc" if uses_mpi else "cc"
        flags = builder.flags("--cflags") + (
            ["-DUNITRACE_DISABLE"] if plain else builder.flags("--libs")
        )
        target = builder.directory / Path(source).stem
        options = ["-O2", "-g", "-Wall", "-Werror", "-D_GNU_SOURCE", "-pthread"]
        options.append("-Wno-stringop-overflow")  # GCC misjudges MPICH's MPI_STATUSES_IGNORE
        builder.run(compiler, *options, PROGRAMS / source, "-o", target, *flags, "-lm")
        return target

    return compiled


@pytest.fixture
def unshare():
    """The start of a command that gets namespaces of its own."""
    command = ["unshare", "--user", "--map-root-user", "--mount", "--uts"]
    for attempt in ([command[0], *command[3:]], command):
        if subprocess.run([*attempt, "true"], capture_output=True).returncode == 0:
            return attempt
    pytest.skip("this machine does not allow new mount and host name namespaces")
