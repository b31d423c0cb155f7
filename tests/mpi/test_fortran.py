"""The Fortran module, and programs in both languages. test_all_calls.py has the MPI bindings."""

import pytest
from harness import PROGRAMS, by_path, mpirun, only, visits, warnings
from mpi_steps import start

PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(app Fortran)
find_package(unitrace REQUIRED)
add_executable(a.out "{}")
target_link_libraries(a.out unitrace::unitrace)
"""


@pytest.mark.parametrize("way", ["pkg-config", "source", "cmake"])
def test_the_module(user, prefix, way):
    source, strict = PROGRAMS / "manual.f90", ["gfortran", "-std=f2008", "-Wall", "-Werror"]
    if way == "cmake":
        (user.directory / "CMakeLists.txt").write_text(PROJECT.format(source))
        user.run("cmake", ".", f"-DCMAKE_PREFIX_PATH={prefix}")
        user.run("cmake", "--build", ".")
    else:
        module = [prefix / "include/unitrace.f90"] if way == "source" else user.flags("--cflags")
        user.run(*strict, *module, source, *user.flags("--libs"))
    assert warnings(user.run("./a.out", WRAP="none")) == []  # the Fortran runtime takes locks

    report = user.report()
    paths = by_path(report)
    assert visits(report) == {"a.out": 1, "placed": 3, "by name": 3, ("long " * 100).strip(): 1}
    assert (paths["placed"]["file"], paths["placed"]["line"]) == ("solver.f90", 12)
    assert [(c["name"], c["unit"], c["sum"]) for c in report["counters"]] == [
        ("residual", "m/s", 6)
    ]
    assert only(report["metadata"])["value"] == "by"
    assert user.archive().visits_of("by name") == 3


def test_handles_and_errors_cross_between_c_and_fortran(user):
    user.run("mpicc", "-c", PROGRAMS / "mixed.c", "-o", "c.o")
    user.run("mpifort", "c.o", PROGRAMS / "mixed_routines.f90", *user.flags("--libs"))
    user.run(*mpirun(2), "./a.out")

    user.check_tallies(user.archive())


@pytest.mark.parametrize("binding", ["mpif.h", "mpi_f08"])
@pytest.mark.parametrize("line", ["static", "after MPI"])
def test_link_lines(user, prefix, mpi, binding, line):
    steps = start(2)
    steps.collective(steps.world, "Allreduce", in_place=True)
    steps.shift(steps.world, 1, wraps=True, replaces=False)
    if line == "static":
        flags = [prefix / "lib/libunitrace.a", *user.flags("--static", "--libs")]
    else:
        bindings = ["-lmpichfort"] if "MPICH" in mpi else ["-lmpi_usempif08", "-lmpi_mpifh"]
        flags = [*bindings, *user.flags("--libs")]
    steps.script.build(user, binding, *flags)

    assert warnings(user.run(*mpirun(2), "./a.out")) == []
    steps.script.check(user)


@pytest.mark.parametrize("binding", ["mpif.h", "mpi", "mpi_f08"])
def test_sentinels_in_a_relinked_plug_in(user, binding):
    steps = start(2)
    steps.collective(steps.world, "Bcast")
    steps.collective(steps.world, "Allreduce", in_place=True)
    steps.script.build(user, binding)
    user.run(*mpirun(2), "./a.out")
    plain = steps.script.results(user)
    steps.script.build(user, binding, "-shared", "-fPIC", "-o", "plug.so", *user.flags("--libs"))
    script = "import ctypes; ctypes.CDLL('./plug.so').main(0, None)"
    user.run(*mpirun(2), "/usr/bin/python3", "-c", script)

    assert steps.script.results(user) == plain
    steps.script.check(user)
