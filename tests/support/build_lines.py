"""The ways in which the manual says to build a program with an adapter."""

import shlex

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
BUILD_LINES = ["shared", "static", "pkg-config", "cmake"]
PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(app {language})
find_package(unitrace REQUIRED)
add_executable(a.out "{source}")
target_compile_options(a.out PRIVATE {options})
target_link_libraries(a.out unitrace::{adapter} {options})
set_target_properties(a.out PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${{CMAKE_SOURCE_DIR}})
"""


def build_with(user, adapter, line, compiler, source, *options):
    """Builds ./a.out with an adapter, in one of the ways that the manual gives."""
    headers, library = user.prefix / "include/unitrace" / adapter, user.prefix / "lib"
    if line == "cmake":
        language = "CXX" if source.suffix == ".cpp" else "C"
        project = PROJECT.format(
            language=language, source=source, options=" ".join(options), adapter=adapter
        )
        (user.directory / "CMakeLists.txt").write_text(project)
        found_by = [f"-DCMAKE_PREFIX_PATH={user.prefix}", f"-DCMAKE_{language}_COMPILER={compiler}"]
        user.run("cmake", "-B", "out", *found_by)
        user.run("cmake", "--build", "out")
        return user.directory / "a.out"
    if line == "pkg-config":
        flags = shlex.split(user.run(line, "--cflags", "--libs", f"unitrace-{adapter}").stdout)
    elif line == "static":
        needs = [word for word in user.flags("--static", "--libs") if word != "-lunitrace"]
        flags = [f"-I{headers}", library / "libunitrace.a", *needs]
    else:
        flags = [f"-I{headers}", f"-L{library}", f"-Wl,-rpath,{library}", "-lunitrace"]
    user.run(compiler, source, *options, *flags)
    return user.directory / "a.out"
