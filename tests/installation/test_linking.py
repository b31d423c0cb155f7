"""The ways to get the library into a program. Each of them records."""

import json
import re
import shutil

import pytest
from harness import PROGRAMS, ROOT, User, by_path, line_of, mpirun, only, visits, warnings

RING = PROGRAMS / "ring.c"
QUICK_BUILD = ["-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_FLAGS_DEBUG=-O0", "-DCMAKE_RULE_MESSAGES=OFF"]
PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(app C)
find_package(MPI REQUIRED)
{}
add_executable(app "{}")
target_compile_options(app PRIVATE -g)
target_link_libraries(app MPI::MPI_C unitrace::unitrace)
"""


def link(user, line, source=RING, compiler="mpicc"):
    """Builds ./a.out. In the line, APP is the source and STATIC the static library."""
    library = user.prefix / "lib"
    static = [word for word in user.flags("--static", "--libs") if word != "-lunitrace"]
    words = {"APP": [source], "STATIC": [library / "libunitrace.a"], "ITS_NEEDS": static}
    words["-lmpi"] = [re.search(r"-lmpi(ch)?\b", user.run("mpicc", "-show", RING).stdout)[0]]
    flags = [part for word in line.split() for part in words.get(word, [word])]
    user.run(compiler, *user.flags("--cflags"), f"-L{library}", f"-Wl,-rpath,{library}", *flags)


def check_records(user, program="./a.out", launcher=()):
    result = user.run(*launcher, *mpirun(2), program)
    assert result.stdout == "sum 1\n" and warnings(result) == []
    assert len(user.archive().messages()) == 2


def build_project(user, getting_unitrace, *options):
    (user.directory / "CMakeLists.txt").write_text(PROJECT.format(getting_unitrace, RING))
    user.run("cmake", "-B", "out", *options)
    user.run("cmake", "--build", "out", "-j2", "--target", "app")


@pytest.mark.parametrize(
    "line",
    [
        "APP -lunitrace",
        "-lunitrace APP",
        "-lunitrace APP -lunitrace",
        "-O2 -flto APP -lunitrace",
        "-O2 -flto -lunitrace APP -Wl,--gc-sections",
        "-no-pie -fno-pic APP -lunitrace",
        "-fuse-ld=gold -lunitrace APP",
        "APP STATIC ITS_NEEDS",
        "-O2 -flto APP STATIC ITS_NEEDS",
        "APP -Wl,-Bstatic -lunitrace -Wl,-Bdynamic ITS_NEEDS",
        "APP -lmpi -lunitrace",
        "-Wl,-z,now -no-pie -fno-pic APP -lmpi -lunitrace",
        "STATIC APP ITS_NEEDS",
        "APP -lmpi STATIC ITS_NEEDS",
    ],
)
def test_link_lines_that_record(user, line):
    link(user, line)
    check_records(user)


@pytest.mark.parametrize("line", ["APP -lmpi -lunitrace", "APP STATIC ITS_NEEDS"])
def test_unitrace_run_records_once_however_the_program_was_linked(user, line):
    link(user, line)
    check_records(user, launcher=["unitrace", "run"])


def test_the_static_library_in_a_serial_program(user):
    link(user, "STATIC APP ITS_NEEDS", PROGRAMS / "scopes.cpp", "c++")
    user.run("./a.out")

    counted = visits(user.report())
    assert counted["construct"] == counted["destruct"] == counted["pthread_create"] == 1
    assert "libmpi" not in user.run("ldd", "a.out").stdout


def test_a_static_program_has_the_whole_api_for_its_plug_ins(user):
    (user.directory / "host.c").write_text("int main(void) { return 0; }")
    link(user, "-rdynamic APP STATIC ITS_NEEDS", "host.c", "cc")

    def functions(binary):
        return set(re.findall(r" T (unitrace_\w+)", user.run("nm", "-D", binary).stdout))

    header = (ROOT / "include/unitrace.h").read_text()
    shared = functions(only(list(user.prefix.glob("lib/libunitrace.so.*"))))
    declared = shared & set(re.findall(r"(unitrace_\w+)\(", header))
    assert "unitrace_begin" in declared and declared - functions("a.out") == set()


def test_a_relinked_plug_in_that_is_bound_lazily(user):
    link(user, "-shared -fPIC -Dmain=start APP -o ring.so -lunitrace")
    (user.directory / "host.c").write_text(
        "#include <dlfcn.h>\nint main(int argc, char **argv) { int (*start)(int, char **) ="
        ' dlsym(dlopen("./ring.so", RTLD_LAZY), "start"); return start(argc, argv); }'
    )
    user.run("cc", "host.c")

    check_records(user)


def test_relinked_plug_ins_that_had_the_same_address(user):
    """The host is not relinked, so its dlclose does not reach the library."""
    for name in ("fluid", "solid"):
        (user.directory / f"{name}.c").write_text(
            f"#include <mpi.h>\nvoid {name}(void) {{ int flag; MPI_Initialized(&flag); }}\n"
            f"void start(int rounds) {{ while (rounds--) {name}(); }}"
        )
        options = ["-g", "-shared", "-fPIC", "-o", f"{name}.so"]
        user.run("mpicc", *options, f"{name}.c", *user.flags("--libs"))
    user.run("cc", PROGRAMS / "plug_in_host.c")
    result = user.run("./a.out", "./fluid.so", "./solid.so", "./fluid.so", "./solid.so")

    assert len(set(result.stdout.split()[2:])) == 1
    calls = [path for path in user.report()["paths"] if path["name"] == "MPI_Initialized"]
    assert {p["site"]["function"]: p["visits"] for p in calls} == {"fluid": 1 + 3, "solid": 2 + 4}


def test_the_exports_are_the_api_mpi_s_names_and_other_wrappers(user, prefix):
    listing = user.run("nm", "-D", "--defined-only", prefix / "lib/libunitrace.so.0").stdout
    exports = set(re.findall(r" [B-Zi] (\w+)", listing))
    others = [
        user.run("cc", f"-print-file-name={name}").stdout.strip()
        for name in ("libc.so.6", "libgomp.so.1")
    ]
    listing = user.run("nm", "-D", "--defined-only", *others).stdout
    wrappers = exports & set(re.findall(r" [B-Zi] (\w+)", listing))
    header = "".join(file.read_text() for file in prefix.glob("include/unitrace*.h"))

    assert wrappers >= {"__cyg_profile_func_enter", "__register_atfork", "_Fork", "dlclose"}
    assert {name for name in exports - wrappers if not re.match(r"(?i)mpi_|.*_$", name)} == {
        *re.findall(r"^UNITRACE_API_ .*?(unitrace_\w+)\(", header, re.M),
        "ompt_start_tool",
    }


def test_find_package_in_a_moved_prefix(user, prefix):
    build_project(user, "find_package(unitrace 0.1 REQUIRED)", f"-DCMAKE_PREFIX_PATH={prefix}")
    check_records(user, "out/app")


@pytest.mark.parametrize("generator", ["TGZ", "DEB"])
def test_a_package_from_cpack(user, build, generator):
    user.run("cpack", "--config", build / "CPackConfig.cmake", "-G", generator, "-B", "packages")
    package = only(path for path in (user.directory / "packages").iterdir() if path.is_file())
    (user.directory / "unpacked").mkdir()
    if generator == "DEB":
        user.run("dpkg", "--extract", package, "unpacked")
    else:
        user.run("tar", "-xf", package, "-C", "unpacked")
    customer = User(only((user.directory / "unpacked").iterdir()), user.directory)
    customer.run("mpicc", RING, *customer.flags("--cflags", "--libs"))

    check_records(customer)
    assert str(customer.prefix) in customer.run("ldd", "a.out").stdout
    assert visits(customer.report())["MPI_Reduce"] == 2


def test_fetch_content_from_a_git_url(user):
    """From a repository of the working tree, so that uncommitted changes are tested too."""
    origin = user.directory / "origin"
    ignored = (".*", "build", "build-*", "unitrace-*", "__pycache__", "node_modules")
    shutil.copytree(ROOT, origin, ignore=shutil.ignore_patterns(*ignored))
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "All"]):
        user.run(*git, *command)
    build_project(
        user,
        'set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")\n'
        "include(FetchContent)\n"
        f'FetchContent_Declare(unitrace GIT_REPOSITORY "file://{origin}" GIT_TAG main)\n'
        "FetchContent_MakeAvailable(unitrace)",
        *QUICK_BUILD,
        "-DUNITRACE_FIND_MPI=OFF",  # the project's own MPI is enough
    )
    check_records(user, "out/app")

    with open(user.directory / "CMakeLists.txt", "a") as project:
        project.write("\ninstall(TARGETS app)\n")
    user.run("cmake", "--build", "out", "-j2")
    user.run("cmake", "--install", "out", "--prefix", "installed")
    for gone in (user.directory / "out", only(user.runs())):
        shutil.rmtree(gone)

    check_records(user, "installed/bin/app")
    report = json.loads(user.run("installed/bin/unitrace", "report", "--format", "json").stdout)
    assert by_path(report)["MPI_Reduce"]["site"]["line"] == line_of("ring.c", "MPI_Reduce")
    assert sorted(path.name for path in (user.directory / "installed").iterdir()) == ["bin", "lib"]


def test_a_build_without_mpi_against_a_private_otf2(user, build):
    cache = dict(re.findall(r"^(OTF2_\w+):\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.M))
    otf2, prefix = user.directory / "otf2", user.directory / "prefix"
    shutil.copytree(f"{cache['OTF2_INCLUDE_DIR']}/otf2", otf2 / "include/otf2")
    soname = re.search(r"SONAME +(\S+)", user.run("objdump", "-p", cache["OTF2_LIBRARY"]).stdout)[1]
    (otf2 / "lib").mkdir()
    shutil.copy(cache["OTF2_LIBRARY"], otf2 / "lib" / soname)
    (otf2 / "lib/libotf2.so").symlink_to(soname)
    options = ["-DUNITRACE_MPI=OFF", "-DUNITRACE_COMMAND=OFF", f"-DOTF2_ROOT={otf2}"]
    user.run("cmake", "-S", ROOT, "-B", "out", *options, *QUICK_BUILD)
    user.run("cmake", "--build", "out", "-j2")
    user.run("cmake", "--install", "out", "--prefix", prefix)
    owner = User(prefix, user.directory)
    link(owner, "APP -lunitrace", PROGRAMS / "regions.c", "cc")
    loaded = owner.run("./a.out", "nested", env={"LD_DEBUG": "files"}).stderr

    assert f"{otf2}/lib/{soname}" in loaded and "libmpi" not in loaded
    assert owner.archive().visits_of("loop") == 6
    link(owner, "APP -lunitrace")
    assert "unitrace add-mpi" in only(warnings(owner.run(*mpirun(2), "./a.out")))
