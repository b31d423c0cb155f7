import functools
import gc
import os
import re
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

pytest.register_assert_rewrite("archive", "harness", "mpi_script", "steps")

import sanitizers  # noqa: E402
from harness import MPI_SETTINGS, PROGRAMS, ROOT, TRANSPORTS, User  # noqa: E402
from simulated_job import build_writer  # noqa: E402

# The tests that cannot run with a sanitizer, by the start of their ids.
NOT_SANITIZED = {
    "address": {
        "test_cctlib.py::test_a_client_that_watches_malloc": "the program has its own malloc",
        "test_tau.py::test_timers_in_the_program_s_own_malloc": "the program has its own malloc",
        "test_guest_processes.py::test_jemalloc": "there is no room for another malloc",
        "test_fibres.py::test_an_exception": "it warns of any exception on a fibre",
        "test_fibres.py::test_a_saved_context": "its own swapcontext cannot return twice",
        "test_guest.py::test_exit_from_a_handler": "malloc is not the C library's",
        "test_guest.py::test_a_program_with_a_sanitizer": "there is no room for another",
        "test_loading.py::test_an_mpi_that_comes_with_a_plug_in[deep": "it refuses RTLD_DEEPBIND",
        "test_loading.py::test_an_mpi_that_comes_with_a_plug_in[look": "it refuses RTLD_DEEPBIND",
        "test_loading.py::test_calls_that_a_deep_plug_in": "it refuses RTLD_DEEPBIND",
        "test_guest_hooks.py::test_the_first_event": "the program has its own malloc",
        "test_guest_hooks.py::test_papi_does_not": "the program has its own malloc",
        "test_guest_hooks.py::test_hooks_that": "the program replaces its interceptors",
        "test_guest_hooks.py::test_a_kernel_that": "the program replaces its interceptors",
        "test_guest_limits.py::test_a_first_event": "its interceptors overflow the stack",
        "test_guest_limits.py::test_one_rank_meets": "no limit on address space can be set",
        "test_guest_limits.py::test_a_program_that_leaves": "no limit on address space can be set",
        "test_guest_limits.py::test_limits_on_address": "no limit on address space can be set",
        "test_sampling.py::test_a_stack_with_room": "its interceptors overflow the stack",
        "test_openmp.py::test_deep_recursion": "no wrapper can jump and leave no frame",
        "test_run.py::test_a_file_that_crashes": "its runtime turns core files off",
        "test_export_sqlite.py::test_memory": "freed memory is not reused",
        "test_lifetimes.py::test_memory": "freed memory is not reused",
        "test_lifetimes.py::test_the_hpcxx": "freed memory is not reused",
        "test_lifetimes.py::test_ranks_agree": "the build's MPICH spins through thousands of steps",
        "test_every_mpi.py": "it needs the modules of other MPIs",
        "test_loading.py::test_the_second_mpi": "it needs the modules of other MPIs",
        "test_io.py::test_a_system_tool_is": "it refuses the size that dd gives to aligned_alloc",
        "test_guest_libraries.py": "the library needs the sanitizers' runtimes",
        "test_linking.py::test_fetch_content": "it builds a plain library of its own",
        "test_linking.py::test_a_build_without_mpi": "it builds a plain library of its own",
    },
    "thread": {
        "test_threads.py::test_only_locks_that_succeed": "the program misuses locks on purpose",
        "test_threads.py::test_a_thread_whose_creation": "it crashes in C11's threads",
        "test_threads.py::test_the_main_thread_may_end": "its own thread keeps the process alive",
        "test_resources.py::test_the_monitor_keeps_no": "its own thread keeps the process alive",
    },
}
# The tests that would show a sanitizer no code that others do not, by the start of their ids.
NOTHING_TO_SANITIZE = {
    "no code of the library runs": [
        "test_api.py::test_the_header_is_clean",
        "test_cctlib.py::test_disabled",
        "test_dependencies.py",
        "test_hpcxx.py::test_the_header_is_clean",
        "test_hpcxx.py::test_with_profiling_off",
        "test_itoyori.py::test_disabled",
        "test_tau.py::test_each_cxx_standard",
        "test_tau.py::test_every_macro_vanishes",
        "test_tau.py::test_fortran_s_",
        "test_tau.py::test_no_macro_is_missing",
        "test_tau.py::test_the_headers_constants",
        "test_tau.py::test_the_old_style_with_profiling_off",
        "test_tool_api.py::test_it_compiles_to_nothing",
    ],
    "it differs from other tests only in how the program is built or installed": [
        "test_cctlib.py::test_the_example",
        "test_all_calls.py::test_every_class_of_call[mpi]",
        "test_fortran.py::test_sentinels_in_a_relinked_plug_in[mpi]",
        "test_hpcxx.py::test_the_example",
        "test_itoyori.py::test_the_example[cmake",
        "test_itoyori.py::test_the_example[pkg-config",
        "test_linking.py::test_a_package_from_cpack",
        "test_linking.py::test_link_lines_that_record[-",
        "test_loading.py::test_beside_another_tool_in_a_library[linked",
        "test_old_links.py::test_a_program_finds_the_mpi_that_was_dropped[Debian's Open",
        "test_old_programs.py::test_a_program_with_the_old_headers",
        "test_perfmon.py::test_wrapping_with_each_build_line[cmake",
        "test_perfmon.py::test_wrapping_with_each_build_line[pkg-config",
        "test_run.py::test_the_module_file",
        "test_tau.py::test_every_macro[clang",
        "test_tau.py::test_the_example",
    ],
    "it is a larger case of other tests": [
        "test_api.py::test_no_limit_on_depth_or_regions[wide",
        "test_export_depth.py::test_four_times",
        "test_export_depth.py::test_tau_s_call_paths",
        "test_functions.py::test_wide_recursion_stays_bounded_and_exact[off",
        "test_gate.py::test_equal_versions_seldom",
        "test_scaling.py::test_noisy_laws",
        "test_export_profiles.py::test_100000_paths",
        "test_guest_limits.py::test_20000_short_threads_and_500_live_ones_with_256_descriptors[run",
        "test_import_tau.py::test_two_thousand_nodes",
        "test_mpi.py::test_empty_polls_keep_exact_counts",
        "test_partial_jobs.py::test_the_roll_call_costs",
        "test_planted_delays.py::test_500_",
    ],
    "it differs from other tests only in how a setting is written": [
        "test_old_programs.py::test_every_documented_value_is_accepted",
        "test_recover.py::test_past_the_largest_size_the_profile_is_whole[ 0.25",
        "test_recover.py::test_past_the_largest_size_the_profile_is_whole[262144",
    ],
    "another case of the same test runs the same code": [
        "test_guest_hooks.py::test_events_call_nothing_that_can_be_hooked[default",
        "test_index.py::test_a_script_may_end_with_a_report_on_one_rank_alone[1",
    ],
    "it checks times, and other tests of its file sample the same program": [
        "test_first_screen.py::test_the_parts_agree",
        "test_first_screen.py::test_throttled_locks",
        "test_first_screen.py::test_time_in_the_kernel[page_faults",
        "test_first_screen.py::test_time_without_a_core",
    ],
}
# Tools and data that are not part of the repository, by option. Without them their tests skip.
SHARED = {
    "checker": "tools/otf2-check",
    "reference_traces": "reference-traces",
    "tau_sample": "legacy/tau-sample/trace",
}


def cached(config, variable):
    cache = (config.getoption("build") / "CMakeCache.txt").read_text()
    return re.search(rf"^{variable}:\w+=(.*)|\Z", cache, re.M)[1] or ""


def pytest_addoption(parser):
    parser.addoption("--build", type=Path, default=ROOT / "build", help="the build to test")
    parser.addoption(
        "--mpicc", type=Path, default="/usr/bin/mpicc", help="the MPI that programs are built for"
    )
    parser.addoption("--checker", help="a further program that must accept every archive")
    parser.addoption(
        "--reference-traces", type=Path, help="a folder of folders with Score-P's archives"
    )
    parser.addoption("--tau-sample", type=Path, help="a trace and profiles of one run with TAU")
    parser.addoption(
        "--shared",
        type=Path,
        default=ROOT.parent / "shared",
        help="where the last three are looked for unless they are given",
    )
    parser.addoption(
        "--transport", choices=TRANSPORTS, default="shm", help="how Open MPI carries messages"
    )
    parser.addoption("--browser", choices=("chromium", "firefox"), default="chromium")
    parser.addoption("--seeds", default="0:6", help="the random programs to run, as FIRST:END")


def pytest_configure(config):
    # By default, the collector takes half of the time in which an archive's events are read.
    gc.set_threshold(500_000)
    MPI_SETTINGS.update(TRANSPORTS[config.getoption("transport")])
    for option, place in SHARED.items():
        path = config.getoption("shared").resolve() / place
        if config.getoption(option) is None and path.exists():
            setattr(config.option, option, path)


def pytest_report_header(config):
    return [f"{name.replace('_', ' ')}: {config.getoption(name) or 'none'}" for name in SHARED]


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize(
            "seed", range(*map(int, metafunc.config.getoption("seeds").split(":")))
        )


def sanitizers_of(config):
    return [name for name in cached(config, "UNITRACE_SANITIZE").split(",") if name]


def reason_to_skip(item, sanitizer):
    table = {start: why for why, starts in NOTHING_TO_SANITIZE.items() for start in starts}
    table.update(NOT_SANITIZED.get(sanitizer, {}))
    test = f"{item.path.name}::{item.name}"
    return next((reason for start, reason in table.items() if test.startswith(start)), None)


def pytest_collection_modifyitems(config, items):
    for item in items:
        for sanitizer in sanitizers_of(config):
            if reason := reason_to_skip(item, sanitizer):
                item.add_marker(pytest.mark.skip(f"with the {sanitizer} sanitizer, {reason}"))


@pytest.fixture(scope="session")
def sanitized(pytestconfig, tmp_path_factory):
    """The build's sanitizers. Each program that a test links then gets their runtimes."""
    names = sanitizers_of(pytestconfig)
    if names:
        sanitizers.link_programs_with(names, tmp_path_factory.mktemp("compilers"))
    return names


@pytest.fixture(scope="session", autouse=True)
def sanitizer_reports(sanitized, tmp_path_factory):
    """Gives what any process has reported since the last call."""
    directory = tmp_path_factory.mktemp("reports")
    if sanitized:
        sanitizers.report_into(directory)
    return functools.partial(sanitizers.take_reports, directory)


@pytest.fixture(autouse=True)
def no_sanitizer_report(sanitizer_reports):
    yield
    if reports := sanitizer_reports():
        pytest.fail(reports, pytrace=False)


@pytest.fixture(scope="session")
def mpi(pytestconfig, tmp_path_factory):
    """Puts the tools of the chosen MPI on the PATH under their plain names, and names it."""
    if cached(pytestconfig, "UNITRACE_MPI") == "OFF":
        return "no MPI"
    compiler = pytestconfig.getoption("mpicc")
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
    """Gives the path of a test program, relinked unless `plain`; `more` are compiler flags."""

    @functools.cache
    def compiled(source, *more, plain=False):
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
        builder.run(compiler, *options, PROGRAMS / source, "-o", target, *flags, "-lm", *more)
        return target

    return compiled


@pytest.fixture(scope="session")
def archive_writer(tmp_path_factory):
    return build_writer(tmp_path_factory.mktemp("writer"))


@pytest.fixture
def simulate(user, archive_writer):
    """Writes the archive `other` of a program from plans.py, and gives its report."""

    def simulated(plan, *arguments):
        plan.job().write(archive_writer, user.directory / "other")
        return user.report("other", *arguments)

    return simulated


@pytest.fixture(scope="session")
def other_clock(new_user):
    """Gives a library to preload, whose clock_gettime unitrace reads with CLOCK=monotonic."""

    @functools.cache
    def built(source):
        builder = new_user()
        # The library passes over a clock that lacks the C library's version.
        (builder.directory / "map").write_text("GLIBC_2.17 { clock_gettime; };")
        options = ["-shared", "-fPIC", "-O2", "-D_GNU_SOURCE", "-Wl,--version-script=map"]
        builder.run("cc", *options, PROGRAMS / source)
        return builder.directory / "a.out"

    return built


@pytest.fixture(scope="session")
def teams(new_user):
    """Gives teams.c or teams.f90 as a compiler builds it, and as the linker's flags say."""

    @functools.cache
    def built(compiler, libraries=None, mpi=False):
        builder = new_user()
        flags = ["-O2", "-g", "-fopenmp", "-o", "teams", *builder.flags("--cflags")]
        flags += [PROGRAMS / ("teams.f90" if compiler == "gfortran" else "teams.c")]
        flags += builder.flags("--libs") if libraries is None else libraries.split()
        words = ["mpifort"] if compiler == "gfortran" else ["mpicc", "-DWITH_MPI"]
        choice = {"OMPI_CC": compiler, "MPICH_CC": compiler}
        builder.run(*(words if mpi else [compiler]), *flags, env=choice)
        return builder.directory / "teams"

    return built


@pytest.fixture
def unshare():
    """The start of a command that gets namespaces of its own."""
    command = ["unshare", "--mount", "--uts"]
    # Not as a pretended root, whom Open MPI would send to the real one's directory in /tmp.
    for attempt in (command, [*command, "--map-current-user", "--keep-caps"]):
        if subprocess.run([*attempt, "true"], capture_output=True).returncode == 0:
            return attempt
    pytest.skip("this machine does not allow new mount and host name namespaces")


@pytest.fixture
def node_memory(user, unshare):
    """The directory that is /dev/shm to the user's commands.

    In the machine's own, a job of any other test may send home what a killed one has left.
    """
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        script = 'mount --bind "$0" /dev/shm && exec "$@"'
        user.wrapper = [*unshare, "sh", "-c", script, directory]
        yield Path(directory)


@pytest.fixture(scope="session")
def software_events(new_user):
    """Asks the kernel itself, so that a fault of ours cannot make a test skip."""
    asker = new_user()
    asker.run("cc", PROGRAMS / "own_event.c")
    if asker.run("./a.out", status=None).returncode != 0:
        pytest.skip("this machine does not allow counting even software events")
    return SimpleNamespace(in_kernel=asker.run("./a.out", "kernel", status=None).returncode == 0)


@pytest.fixture(scope="session")
def real_papi(new_user):
    """Likewise of PAPI, which may not know the processor."""
    asker = new_user()
    asker.run(
        "cc", "-DUNITRACE_DISABLE", *asker.flags("--cflags"), PROGRAMS / "own_papi.c", "-lpapi"
    )
    if asker.run("./a.out", status=None).returncode != 0:
        pytest.skip("this machine does not let PAPI count even software events")


@pytest.fixture(scope="session")
def stand_in(new_user):
    """The environment in which papi_stand_in.c is loaded instead of PAPI."""
    builder = new_user()
    real = subprocess.check_output(["cc", "-print-file-name=libpapi.so"], text=True).strip()
    name = re.search(r"SONAME +(\S+)", builder.run("objdump", "-p", real).stdout)[1]
    options = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-o", name]
    builder.run("cc", *options, PROGRAMS / "papi_stand_in.c")
    return {"LD_LIBRARY_PATH": str(builder.directory)}
