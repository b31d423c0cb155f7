"""The program gets the same libraries and signal handlers as without unitrace."""

import os
import re
import shutil

import pytest
from harness import PROGRAMS, visits

C_LIBRARY = re.compile(r"lib(c|dl|pthread|rt)\.so|ld-linux")


def at_main(user, *command):
    user.run("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", PROGRAMS / "at_main.c", "-o", "at_main.so")
    lines = user.run(*command, "?", env={"LD_PRELOAD": "./at_main.so"}).stdout.splitlines()
    return {os.path.realpath(line) if line.startswith("/") else line for line in lines}


def test_all_that_runs_in_the_program_s_environment_needs_only_the_c_library(user, prefix):
    files = [prefix / "bin/unitrace", *prefix.glob("lib/libunitrace*.so.0")]
    files += prefix.glob("lib/unitrace/mpi/*.so")
    needed = re.findall(r"NEEDED +(\S+)", user.run("objdump", "-p", *files).stdout)

    assert len(files) > 7
    assert {name for name in needed if not C_LIBRARY.match(name)} == {"libunitrace.so.0"}


@pytest.mark.parametrize("name", ["lmp", "pw.x", "gmx_mpi", "hpcc", "/usr/bin/python3", "true"])
def test_a_real_program_gains_only_our_library(user, prefix, name):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    plain, traced = at_main(user, name), at_main(user, "unitrace", "run", name)

    assert len(plain) > 3 and traced == plain | {f"{prefix}/lib/libunitrace.so.0"}


@pytest.mark.parametrize("source", ["ring.c", "regions.c"])
def test_a_relinked_program_gains_only_our_library(user, prefix, program, source):
    plain, relinked = at_main(user, program(source, plain=True)), at_main(user, program(source))

    assert relinked == plain | {f"{prefix}/lib/libunitrace.so.0"}


def test_run_works_where_the_program_s_zlib_does_not_suit_the_command(user):
    (user.directory / "z.c").write_text("int own(void) { return 5; }")
    user.run("cc", "-shared", "-fPIC", "-Wl,-soname,libz.so.1", "z.c", "-o", "libz.so.1")
    (user.directory / "a.c").write_text("int own(void); int main(void) { return own(); }")
    user.run("cc", "a.c", "libz.so.1")
    user.run("unitrace", "run", "./a.out", env={"LD_LIBRARY_PATH": "."}, status=5)

    assert visits(user.report()) == {"a.out": 1}


def test_a_program_with_an_otf2_of_its_own(user):
    """Its functions stand for those of another release, which ours must not call."""
    names = ["OTF2_Archive_Open", "OTF2_Error_RegisterCallback", "OTF2_Archive_SetCreator"]
    text = "".join(f"void {name}(void) {{ __builtin_trap(); }}\n" for name in names)
    (user.directory / "own.c").write_text(text)
    flags = user.flags("--cflags", "--libs")
    user.run("cc", "-rdynamic", "-D_GNU_SOURCE", PROGRAMS / "regions.c", "own.c", *flags)
    user.run("./a.out", "nested")

    assert user.archive().visits_of("loop") == 6
