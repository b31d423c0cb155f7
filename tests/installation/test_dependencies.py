"""How the build takes to the libbfd that it finds, and how scripts/install gets what is missing."""

import os
import shutil

import pytest
from harness import ROOT

FINDER = f"""
cmake_minimum_required(VERSION 3.21)
project(finder C)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
list(APPEND CMAKE_MODULE_PATH "{ROOT}/cmake")
find_package(BFD QUIET)
if(BFD_FOUND)
  message("found ${{BFD_LIBRARIES}}")
else()
  message("${{BFD_PROBLEM}}")
endif()
"""
BFD_H = """
typedef struct { void *build_id; } bfd;
enum { bfd_object };
int bfd_init(), bfd_check_format(), bfd_follow_build_id_debuglink(), bfd_demangle();
bfd *bfd_openr();
"""
BFD_C = """
int calls, xmalloc(void);
int *bfd_openr() { return &calls; }
int bfd_init() { return calls++; }
int bfd_check_format() { return xmalloc(); }
int bfd_follow_build_id_debuglink() { return 0; }
int bfd_demangle() { return 0; }
"""
IBERTY_C = "int xmalloc() { return 0; } int cplus_demangle_v3_callback() { return 0; }"
NO_SYSTEM = ["-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF"]


@pytest.mark.parametrize(
    "code, others, answer",
    [
        ("-fPIC", "iberty", "found {lib}/libbfd.a;-Wl,--push-state,--as-needed;{lib}/libiberty.a"),
        ("-fPIC", "iberty script", "found {lib}/libbfd.so\n"),
        ("-fno-pic", "iberty", "{lib}/libbfd.a is not position independent"),
        ("-fPIC", "iberty elsewhere", "{lib}/libbfd.a needs libiberty"),
    ],
    ids=["with libiberty", "behind a linker script", "not position independent", "without its own"],
)
def test_a_static_libbfd_is_used_or_the_reason_is_given(user, code, others, answer):
    lib, include = user.directory / "lib", user.directory / "include"
    lib.mkdir()
    include.mkdir()
    (include / "bfd.h").write_text(BFD_H)
    for name, text in {"bfd": BFD_C, "iberty": IBERTY_C}.items():
        (user.directory / f"{name}.c").write_text(text)
        user.run("cc", "-c", "-w", code, f"{name}.c")
        user.run("ar", "rc", lib / f"lib{name}.a", f"{name}.o")
    if "script" in others:
        (lib / "libbfd.so").write_text(f"INPUT({lib}/libbfd.a {lib}/libiberty.a)")
    if "elsewhere" in others:
        (lib / "libiberty.a").rename(user.directory / "libiberty.a")
    (user.directory / "CMakeLists.txt").write_text(FINDER)

    places = [f"-DBFD_ROOT={user.directory}", f"-DCMAKE_LIBRARY_PATH={user.directory}"]
    result = user.run("cmake", "-B", "build", *places, *NO_SYSTEM)

    assert result.stderr.startswith(answer.format(lib=lib))


@pytest.fixture
def install(user):
    """Runs the script where it sees no library and no mirror, and `curl` runs the given line."""

    def run(*arguments, curl="exit 6"):
        tools = user.directory / "tools"
        tools.mkdir(exist_ok=True)
        for name, line in {"curl": curl, "apt-get": "exit 1", "apt-cache": "exit 1"}.items():
            (tools / name).write_text(f"#!/bin/sh\n{line}\n")
            (tools / name).chmod(0o755)
        env = {"PATH": f"{tools}:{os.environ['PATH']}", "TMPDIR": str(user.directory)}
        result = user.run(ROOT / "scripts/install", *arguments, *NO_SYSTEM, env=env, status=1)
        assert result.stdout == ""
        return result.stderr.splitlines()[-1]

    return run


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "is not an option of this script"),
        (["--jobs", "many", "prefix"], "--jobs needs a positive number"),
        (["my prefix"], "cannot be used, because it has a space"),
        (["/dev/null/prefix"], "you cannot write to /dev/null/prefix"),
    ],
)
def test_install_refuses_bad_arguments(install, arguments, message):
    assert message in install(*arguments)


def test_install_without_a_network_says_which_file_to_bring(install):
    assert "as DIRECTORY/xxhash-0.8.3.tar.gz on another machine" in install("prefix")


def test_install_unpacks_no_download_with_a_wrong_checksum(user, install):
    curl = 'while [ "$1" != --output ]; do shift; done; echo other > "$2"'

    assert "has the wrong checksum" in install("--sources", "kept", "prefix", curl=curl)
    assert list((user.directory / "kept").iterdir()) == []


def test_install_unpacks_no_given_archive_with_a_wrong_checksum(user, install):
    shutil.copy(__file__, user.directory / "xxhash-0.8.3.tar.gz")

    assert "has another checksum" in install("--sources", ".", "prefix")
