"""unitrace run: what it records, and what it refuses."""

import os
import re
import shutil

import pytest
from harness import PROGRAMS, ROOT, User, mpirun, only, said, visits, warnings

RUN = ["unitrace", "run"]


@pytest.fixture
def ring(program):
    return program("ring.c", plain=True)


def test_shells_and_their_tools_leave_nothing_behind(user, ring):
    script = f"ls / | sort > /dev/null; mkdir work; cd work; mpirun -n 2 {ring}; cd ..; rmdir work"
    result = user.run(*RUN, "-o", "out 100%", "bash", "-c", script)

    assert result.stdout == "sum 1\n" and warnings(result) == []
    assert [path.name for path in user.directory.iterdir()] == ["out 100%"]
    assert len(user.archive().messages()) == 2


def test_a_threaded_program_in_a_script_is_recorded(user, program):
    threads = program("threads.c", plain=True)
    user.run(*RUN, "sh", "-c", f"{threads} locks; seq 300000 | sort --parallel=2 > /dev/null")

    assert len(user.archive().locations) == 4


def test_a_program_whose_name_starts_like_a_launcher_s(user, program):
    shutil.copy(program("threads.c", plain=True), user.directory / "time.exe")
    user.run(*RUN, "./time.exe", "locks")

    assert user.report()["program"] == "time.exe"


def test_preloading_by_hand(user, ring, prefix, sanitized):
    runtime = [user.run("cc", "-print-file-name=libasan.so").stdout.strip()] if sanitized else []
    libraries = [f"{prefix}/lib/libunitrace.so.0", *runtime]
    user.run(*mpirun(2), ring, env={"LD_PRELOAD": ":".join(libraries)})

    assert len(user.archive().messages()) == 2


def test_a_program_that_is_relinked_as_well_is_recorded_once(user, program):
    user.run(*RUN, *mpirun(2), program("ring.c"))

    assert visits(user.report())["MPI_Init"] == len(user.archive().messages()) == 2


def test_a_serial_program_keeps_its_status_and_its_flags(user, program):
    user.run(
        *RUN,
        "--quiet",
        "--mode=profile",
        program("guest.c", plain=True),
        "forks",
        "--mode",
        status=42,
    )

    assert user.report()["program"] == "guest"


def test_threads_of_a_program_that_was_not_relinked(user, program):
    result = user.run(
        *RUN, "--throttle", "off", "--quiet", "1", program("threads.c", plain=True), "locks"
    )

    assert result.stderr == "" and user.archive().visits_of("pthread_barrier_wait") == 150


def test_an_installation_with_a_space_in_its_path(user, ring, prefix, tmp_path_factory):
    spaced = shutil.copytree(prefix, tmp_path_factory.mktemp("prefix") / "my tools")
    User(spaced, user.directory).run(*RUN, *mpirun(2), ring)

    assert len(user.archive().messages()) == 2


@pytest.mark.parametrize(
    "flags, settings, named",
    [
        (["--mode", "fast"], {}, "--mode cannot be 'fast' (valid: trace, profile, off)"),
        (["--moed=trace"], {}, "--moed"),
        (["-z"], {}, "-z"),
        ([], {"CLOCK": "sundial"}, "UNITRACE_CLOCK"),
        ([], {"MDOE": "trace"}, "UNITRACE_MDOE"),
    ],
)
def test_a_bad_setting_is_refused_before_the_program_starts(user, ring, flags, settings, named):
    result = user.run(*RUN, *flags, ring, status=2, **settings)

    assert named in only(said(result)) and result.stdout == ""


def test_programs_that_cannot_be_run_or_recorded(user):
    assert "needs a program" in only(said(user.run(*RUN, status=2)))
    assert "No such file" in only(said(user.run(*RUN, "./absent", status=1)))
    options = ["-static", "-DUNITRACE_DISABLE", *user.flags("--cflags")]
    user.run("cc", *options, PROGRAMS / "regions.c")
    assert "put ./ before" in only(said(user.run(*RUN, "a.out", status=1)))
    result = user.run(*RUN, "./a.out", "nested")
    assert "linked statically" in only(warnings(result)) and result.stdout == "done\n"


@pytest.mark.parametrize("kind", ["static", "cut short"])
def test_a_file_that_crashes_the_dynamic_linker_leaves_no_core(user, kind):
    def cores():
        return list(user.directory.glob("core*"))

    with_cores = ["sh", "-c", 'ulimit -Sc 100000 && exec "$@"', ""]
    user.run(*with_cores, "sh", "-c", "kill -ABRT $$", status=None)
    if not cores():
        pytest.skip("this machine writes no core files into the working directory")
    only(cores()).unlink()
    options = ["-DUNITRACE_DISABLE", *user.flags("--cflags"), *["-static"] * (kind == "static")]
    user.run("cc", *options, PROGRAMS / "regions.c")
    if kind == "cut short":
        os.truncate(user.directory / "a.out", 3000)

    result = user.run(*with_cores, *RUN, *mpirun(1), "sh", "-c", "ulimit -Sc", "./a.out")

    assert result.stdout == "100000\n" and not cores()


def test_the_manual_lists_the_settings_of_the_help(user):
    manual = (ROOT / "docs/reference/settings.md").read_text()
    settings = re.findall(r"(--[\w-]+).*\((UNITRACE_\w+)\)", user.run(*RUN, "--help").stdout)

    assert settings == [
        (f, v) for v, f in re.findall(r"^\| `(UNITRACE_\w+)` \| `(--[\w-]+)", manual, re.M)
    ]
    assert len(settings) == 17


def test_the_module_file_is_all_that_a_build_needs(user, prefix):
    start = "/usr/share/modules/init/bash"
    if not os.path.exists(start):
        pytest.skip("Environment Modules are not installed")
    (user.directory / "site/unitrace").mkdir(parents=True)
    (user.directory / "site/unitrace/1").symlink_to(prefix / "share/unitrace/modulefiles/unitrace")
    script = f"""PATH=${{PATH#*:}}; . {start}; module use site; module load unitrace
        mpicc "$0" -lunitrace -lm && mpirun -n 2 ./a.out && unitrace report"""
    result = user.run("bash", "-c", script, prefix / "share/unitrace/examples/heat.c")

    assert "MPI_Init" in result.stdout
