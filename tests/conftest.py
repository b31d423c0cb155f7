import functools
import subprocess
from pathlib import Path

import pytest

pytest.register_assert_rewrite("archive", "harness")

from harness import PROGRAMS, ROOT, User  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=ROOT / "build", help="the build to test")
    parser.addoption("--checker", help="a further program that must accept every archive")


@pytest.fixture(scope="session")
def build(request):
    return request.config.getoption("build").resolve()


@pytest.fixture(scope="session")
def prefix(build, tmp_path_factory):
    """Every test uses an installation that has been moved."""
    place = tmp_path_factory.mktemp("prefix")
    install = ["cmake", "--install", build, "--prefix", place / "first"]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    return (place / "first").rename(place / "moved")


@pytest.fixture
def user(prefix, tmp_path, request):
    return User(prefix, tmp_path, request.config.getoption("checker"))


@pytest.fixture(scope="session")
def program(prefix, tmp_path_factory):
    """Gives the path of a test program, relinked unless `plain`."""

    @functools.cache
    def compiled(source, plain=False):
        builder = User(prefix, tmp_path_factory.mktemp("bin"))
        text = (PROGRAMS / source).read_text()
        uses_mpi = "MPI_" in text
        compiler = "c++" if source.endswith(".cpp") else "mpicc" if uses_mpi else "cc"
        flags = builder.flags("--cflags") + (
            ["-DUNITRACE_DISABLE"] if plain else builder.flags("--libs")
        )
        target = builder.directory / Path(source).stem
        options = ["-O2", "-g", "-Wall", "-Werror", "-D_GNU_SOURCE", "-pthread"]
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
