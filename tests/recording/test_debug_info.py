"""Files, lines and inlined functions, over the ways in which people build."""

import os
import socket

import pytest
from harness import PROGRAMS, line_of, only, recorded, warnings

SOURCE, HEADER = str(PROGRAMS / "placed.c"), str(PROGRAMS / "placed.h")
IN_HEADER = [("in_header", HEADER, line_of("placed.h", "in the header"))]
INLINED = [
    ("inner", HEADER, line_of("placed.h", "/* inner")),
    ("outer", SOURCE, line_of("placed.c", "by outer")),
    ("main", SOURCE, line_of("placed.c", "by main")),
]
SEPARATE = (
    "objcopy --only-keep-debug --compress-debug-sections a.out a.debug"
    " && objcopy --strip-all --add-gnu-debuglink=a.debug a.out"
)


def build(user, command, afterwards="true", source=SOURCE):
    """The source has a relative path, as it has in most builds."""
    compiler, *flags = command.split()
    relative = os.path.relpath(source, user.directory)
    user.run(compiler, "-O2", *flags, "-c", relative, "-o", "a.o")
    user.run(compiler, "-O2", *flags, "a.o", *user.flags("--libs"))
    user.run("sh", "-c", afterwards)


def sites(user):
    """The frames of each call of the lock, innermost first, by its number of visits."""
    return {
        path["visits"]: [
            (site["function"], site["file"] and os.path.normpath(site["file"]), site["line"])
            for site in [path["site"], *path["site"].get("inlined_at", [])]
        ]
        for path in user.report()["paths"]
        if path["name"] == "pthread_spin_lock"
    }


@pytest.mark.parametrize(
    "command, afterwards",
    [
        ("gcc -g", "true"),
        ("gcc -g -flto", "true"),
        ("gcc -g -gsplit-dwarf", "true"),
        ("gcc -gdwarf-4 -gsplit-dwarf", "true"),
        ("gcc -g -gdwarf64 -gz", "true"),
        ("gcc -g -flto", SEPARATE),
        ("gcc -g -gsplit-dwarf", SEPARATE),
        ("gcc -g", f"cp a.out twin && dwz -m common -M common a.out twin && {SEPARATE}"),
        ("gcc -gdwarf-4", "objcopy --compress-debug-sections=zstd a.out"),
        ("clang -g", "true"),
        ("clang -g -gsplit-dwarf", "true"),
    ],
    ids=lambda text: text.replace(SEPARATE, "separate")[:40],
)
def test_sites_and_the_calls_that_were_inlined(user, command, afterwards):
    build(user, command, afterwards)
    assert warnings(user.run("./a.out")) == []

    assert sites(user) == {1: IN_HEADER, 3: INLINED}


@pytest.mark.parametrize(
    "version, afterwards",
    [(4, "dwp -e a.out && rm a.dwo"), (5, "rm a.dwo"), (5, "echo damaged > a.dwo")],
)
def test_lines_need_no_split_files(user, version, afterwards):
    build(user, f"gcc -gdwarf-{version} -gsplit-dwarf", afterwards)
    assert warnings(user.run("./a.out")) == []

    found = sites(user)
    assert found[1] == IN_HEADER and found[3][0][1:] == INLINED[0][1:] and found[3][-1][0] == "main"


@pytest.mark.parametrize("flag", ["-flto", "-gsplit-dwarf"])
def test_fortran(user, flag):
    source = PROGRAMS / "calls.f90"
    build(user, f"gfortran -g -finstrument-functions {flag}", source=source)
    assert warnings(user.run("./a.out", WRAP="none")) == []

    paths = recorded(user.report())[1:]
    assert {os.path.normpath(path["file"]) for path in paths} == {str(source)}
    assert {path["name"]: path["line"] for path in paths}.items() >= {
        "simulate": line_of("calls.f90", "program simulate"),
        "physics::advance": line_of("calls.f90", "subroutine advance"),
        "descend": line_of("calls.f90", "subroutine descend"),
    }.items()


def test_the_lines_of_a_function_that_the_linker_dropped(user):
    """Its lines start at address 0, and so reach over those of main."""
    lines = ["#include <pthread.h>", "volatile char n;", "void unused(void) {", *["n = 1;"] * 3000]
    lines += ["}", "int main(void) {", "pthread_spinlock_t lock; pthread_spin_init(&lock, 0);"]
    lines += ["pthread_spin_lock(&lock); pthread_spin_unlock(&lock);"] * 8 + ["}"]
    source = user.directory / "dropped.c"
    source.write_text("\n".join(lines))
    build(user, "gcc -g -ffunction-sections -Wl,--gc-sections", source=source)
    user.run("./a.out")

    locks = [path for path in user.report()["paths"] if path["name"] == "pthread_spin_lock"]
    assert sorted(path["site"]["line"] for path in locks) == [*range(len(lines) - 8, len(lines))]


def test_the_program_keeps_its_own_libdw_and_libelf(user):
    """A filter makes unitrace load its own before the program does."""
    (user.directory / "own.c").write_text("int is_own; int elf_version(void) { return 0; }")
    for name in ("libdw.so.1", "libelf.so.1"):
        user.run("cc", "-shared", "-fPIC", "own.c", f"-Wl,-soname,{name}", "-o", name)
    (user.directory / "loads.c").write_text(
        "#include <dlfcn.h>\n#include <stdlib.h>\n"
        "void dwarf_begin(void) { abort(); }\n"
        "__attribute__((destructor)) static void load(void) {\n"
        '  if (dlerror() || !dlsym(dlopen("libdw.so.1", RTLD_NOW | RTLD_GLOBAL), "is_own") ||\n'
        '      !dlsym(dlopen("libelf.so.1", RTLD_NOW | RTLD_GLOBAL), "is_own")) abort();\n'
        "}"
    )
    flags = ["-g", "-gsplit-dwarf", "-rdynamic", f"-Wl,-rpath,{user.directory},--disable-new-dtags"]
    user.run("cc", "-O2", SOURCE, "loads.c", *user.flags("--libs"), *flags)
    (user.directory / "filter").write_text("exclude other")
    assert warnings(user.run("./a.out", FILTER="filter")) == []

    assert sites(user) == {1: IN_HEADER, 3: INLINED}


def test_no_server_is_asked_for_missing_files(user):
    build(user, "gcc -g", "cp a.out twin && dwz -m common -M common a.out twin && rm common")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}"
        user.run("./a.out", env={"DEBUGINFOD_URLS": address, "DEBUGINFOD_TIMEOUT": "1"})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()

    assert only(sites(user)[1])[1:] == IN_HEADER[0][1:]
