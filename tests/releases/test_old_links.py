"""Programs that were linked with the released library, which defined MPI's names for the linker.

The linker then dropped MPI's own libraries from many programs. A library with those names stands in
for the release while the programs are linked.
"""

import re

import pytest
from harness import PROGRAMS, mpirun, warnings
from mpi_steps import start
from other_mpis import DEBIAN, switch_to

# The release referred to these, so that a program exported its copies.
SENTINELS = re.compile(r" [BDGS] (mpi_fortran_\w+|mpi(?:priv|fcmb)\w+|MPIR_F08_MPI_\w+)")


def released_library(user):
    """Gives the flags that link to it, and find today's library at run time."""
    listing = user.run("nm", "-D", user.prefix / "lib/libunitrace.so.0").stdout
    text = "".join(
        f"void {name}(void) {{}}\n" for name in re.findall(r"(\w+)@UNITRACE_MPI", listing)
    )
    listing = user.run(
        "sh", "-c", "nm -D /usr/lib/*/libmpi.so.40 /usr/lib/*/libmpich*.so.12"
    ).stdout
    for name in set(SENTINELS.findall(listing)):
        text += f"extern char {name} __attribute__((weak)); void *use_{name} = &{name};\n"
    (user.directory / "released.c").write_text(text)
    user.run("cc", "-shared", "-fPIC", "-Wl,-soname,libunitrace.so.0", "released.c", "-o", "old.so")
    return ["-Wl,--as-needed", "old.so", f"-Wl,-rpath,{user.prefix}/lib"]


@pytest.fixture(params=DEBIAN)
def old(request, user, sanitized):
    if sanitized and "Open MPI" in request.param:
        pytest.skip("the sanitizers' build has only MPICH's module")
    return released_library(switch_to(user, request.param))


@pytest.mark.parametrize("language", ["c", "mpif.h", "mpi_f08"])
def test_a_program_finds_the_mpi_that_was_dropped(user, old, language):
    steps = start(2)
    steps.shift(steps.world, 2, wraps=True, replaces=False)
    steps.collective(steps.world, "Allreduce", in_place=True)
    steps.script.build(user, language)
    user.run(*mpirun(2), "./a.out")
    plain = steps.script.results(user)
    steps.script.build(user, language, *old)
    result = user.run(*mpirun(2), "./a.out")

    assert steps.script.results(user) == plain and warnings(result) == []
    steps.script.check(user)


def test_it_does_so_without_a_launcher_too(user, old):
    user.run("mpicc", PROGRAMS / "ring.c", *old)

    assert "libmpich" not in user.run("objdump", "-p", "a.out").stdout
    assert user.run("./a.out").stdout == "sum 0\n" and len(user.archive().messages()) == 1
