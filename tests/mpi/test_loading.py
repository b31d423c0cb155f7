"""However a program reaches its MPI, each call is recorded once, or the run says what it missed."""

import re

import pytest
from harness import PROGRAMS, by_path, line_of, mpirun, only, visits, warnings

RING = PROGRAMS / "ring.c"
SHARED = ["-shared", "-fPIC", "-O2", "-D_GNU_SOURCE", "-Wall", "-Werror"]
RUN = [*mpirun(2), "unitrace", "run"]
STAND_IN = "int MPI_Barrier(void *comm) { return !(comm == &comm); }"
SERIAL = "int MPI_Barrier(void *); void barriers(void) { MPI_Barrier((void *)1); }"
WIDE = """
include 'mpif.h'
integer :: e = -1, f = -1, g = -1, data(3) = 0
call MPI_Init(e)
call MPI_Bcast(data, 3, MPI_INTEGER8, 0, MPI_COMM_WORLD, f)
call MPI_Finalize(g)
if (e /= 0 .or. f /= 0 .or. g /= 0) error stop
end
"""


def compile_text(user, compiler, name, text, *flags):
    (user.directory / name).write_text(text)
    user.run(compiler, name, *flags)


def check_ring(user, result):
    assert result.stdout == "sum 1\n" and warnings(result) == []
    counted = visits(user.report())
    assert counted["MPI_Reduce"] == counted["MPI_Sendrecv"] == counted["MPI_Finalize"] == 2
    assert len(user.archive().messages()) == 2


@pytest.fixture(scope="module")
def host(new_user):
    builder = new_user()
    builder.run("cc", "-D_GNU_SOURCE", "-rdynamic", PROGRAMS / "mpi_host.c")
    builder.run("mpicc", *SHARED, PROGRAMS / "mpi_plug_in.c", "-o", "plug_in.so")
    return lambda way: [builder.directory / "a.out", way, builder.directory / "plug_in.so"]


@pytest.mark.parametrize(
    "way",
    "on_the_handle by_default in_both_ways deep_and_lazy deep_and_now looked_up_by_a_deep_plug_in"
    " without_dlsym after_an_unloading beside_a_stand_in".split(),
)
def test_an_mpi_that_comes_with_a_plug_in(user, host, way):
    compile_text(user, "cc", "stand_in.c", STAND_IN, *SHARED, "-o", "libstand_in.so")
    stand_in = ["-L.", "-lstand_in", "-Wl,-rpath,$ORIGIN"]
    compile_text(user, "cc", "serial.c", SERIAL, *SHARED, *stand_in, "-o", "serial.so")

    assert warnings(user.run(*RUN, *host(way))) == []
    assert visits(user.report())["MPI_Barrier"] == user.archive().visits_of("MPI_Barrier") == 20


def test_an_mpi_in_a_namespace_of_its_own_is_named_as_missing(user, host):
    user.run("mpicc.mpich", *SHARED, "-Dmain=start", PROGRAMS / "ring.c", "-o", "other.so")

    assert "dlmopen" in only(warnings(user.run("unitrace", "run", *host("in_a_namespace"))))


def test_the_second_mpi_of_a_process_is_named_as_missing(user, mpi, host):
    other = "mpicc.openmpi" if "MPICH" in mpi else "mpicc.mpich"
    user.run(other, *SHARED, PROGRAMS / "mpi_plug_in.c", "-o", "other.so")

    assert "second MPI" in only(set(warnings(user.run(*RUN, *host("after_another_mpi")))))


def test_calls_that_a_deep_plug_in_makes_as_it_is_loaded_are_named_as_missing(user, host):
    user.run("mpicc", *SHARED, "-DAT_ONCE", PROGRAMS / "mpi_plug_in.c", "-o", "deep.so")
    result = user.run(*RUN, *host("unseen"))

    assert only(warnings(result)).startswith("deep.so reaches MPI_")
    assert not user.archive().properties["OTF2::MPI_COMMUNICATION_COMPLETE"]


@pytest.mark.parametrize("hands_on", ["BY_PMPI", "BY_DLSYM", "BY_ANOTHER_CALL"])
@pytest.mark.parametrize("place", ["preloaded", "linked first", "linked last"])
def test_beside_another_tool_in_a_library(user, place, hands_on):
    user.run("mpicc", *SHARED, f"-D{hands_on}", PROGRAMS / "other_tool.c", "-o", "libtool.so")
    tool, ours = [user.directory / "libtool.so"], user.flags("--libs")
    libraries = {"preloaded": [], "linked first": tool + ours, "linked last": ours + tool}[place]
    user.run("mpicc", "-g", RING, *libraries)
    preload = ["env", f"LD_PRELOAD={tool[0]}", "unitrace", "run"] if place == "preloaded" else []
    result = user.run(*mpirun(2), *preload, "./a.out")

    check_ring(user, result)
    assert result.stderr.count("the tool saw 1\n") == 2
    assert by_path(user.report())["MPI_Reduce"]["site"]["line"] == line_of("ring.c", "MPI_Reduce")


@pytest.mark.parametrize("options", [[], ["-DBY_ANOTHER_CALL"], ["-no-pie", "-fno-pic"]])
def test_beside_another_tool_in_the_executable(user, options):
    user.run("mpicc", *options, RING, PROGRAMS / "other_tool.c")
    result = user.run(*RUN, "./a.out")

    check_ring(user, result)
    assert result.stderr.count("the tool saw 1\n") == 2


def test_a_c_tool_in_a_fortran_executable(user, mpi):
    """MPICH's bindings call the tool, and Open MPI's do not."""
    user.run("mpicc", "-c", PROGRAMS / "other_tool.c")
    text = "use mpi\ncall MPI_Init(i)\ncall MPI_Reduce(1, n, 1, MPI_INTEGER, MPI_SUM, 0, "
    text += "MPI_COMM_WORLD, i)\ncall MPI_Finalize(i)\nend"
    compile_text(user, "mpifort", "a.f90", text, "other_tool.o")
    result = user.run(*RUN, "./a.out")

    assert warnings(result) == [] and result.stderr.count("saw 1\n") == 2 * ("MPICH" in mpi)
    assert visits(user.report())["MPI_Reduce"] == user.archive().visits_of("MPI_Reduce") == 2


def test_a_program_that_calls_only_the_profiling_interface(user, program):
    assert warnings(user.run(*mpirun(2), program("odd_jobs.c"), "past_the_wrappers")) == []
    assert visits(user.report())["MPI_Barrier"] == 2


def test_an_executable_that_takes_the_addresses_of_mpi_s_functions(user):
    text = RING.read_text().replace("MPI_Reduce(", "(*(volatile __typeof__(&MPI_Reduce)[])")
    text = text.replace("[])&got", "[]){ MPI_Reduce })(&got")
    compile_text(user, "mpicc", "a.c", text, "-no-pie", "-fno-pic", *user.flags("--libs"))

    check_ring(user, user.run(*mpirun(2), "./a.out"))


@pytest.mark.parametrize("kind", ["LAYER", "OWN_BINDINGS"])
def test_fortran_with_eight_byte_integers(user, kind):
    user.run("mpicc", *SHARED, f"-D{kind}", PROGRAMS / "wide_bindings.c", "-o", "libwide.so")
    options = ["-w", "-fdefault-integer-8", user.directory / "libwide.so"]
    compile_text(user, "mpifort", "wide.f90", WIDE, *options)

    assert warnings(user.run(*RUN, "./a.out")) == []
    broadcast = by_path(user.report())["MPI_Bcast"]
    assert (broadcast["visits"], broadcast["bytes_received"]) == (2, 2 * 24)
    user.archive()


def test_an_mpi_is_known_by_its_abi_and_not_by_its_name(user):
    """Fujitsu's has Open MPI's ABI."""
    renamed = (
        "#include <string.h>\nint PMPI_Get_library_version(char *text, int *length)"
        '{ *length = (int)strlen(strcpy(text, "FUJITSU MPI Library 4.0.0")); return 0; }'
    )
    compile_text(user, "cc", "renamed.c", renamed, *SHARED, "-o", "renamed.so")
    user.run("mpicc", RING, *user.flags("--libs"))

    check_ring(user, user.run(*mpirun(2), "env", "LD_PRELOAD=./renamed.so", "./a.out"))


def test_an_unknown_abi_runs_with_a_warning(user):
    library = "int PMPI_Init(void) { return 7; }\nint MPI_Init(void) { return 7; }"
    compile_text(user, "cc", "mpi.c", library, *SHARED, "-o", "libodd.so")
    text = "int MPI_Init(void); int main(void) { return MPI_Init(); }"
    compile_text(user, "cc", "a.c", text, user.directory / "libodd.so")
    result = user.run("unitrace", "run", "./a.out", status=7)

    assert "libodd.so has none of the ABIs" in only(warnings(result))


def test_a_static_mpi_runs_with_a_warning(user):
    text = "int PMPI_Init(void) { return 0; }\nint main(void) { return PMPI_Init(); }"
    compile_text(user, "cc", "a.c", text, *user.flags("--libs"))

    assert "static MPI" in only(warnings(user.run(*mpirun(2), "./a.out")))


def test_a_serial_program_that_tests_for_mpi_finds_none(user):
    text = "__attribute__((weak)) int MPI_Initialized(int *);\n"
    compile_text(user, "cc", "a.c", text + "int main(void) { return !!MPI_Initialized; }", "-fPIC")
    loaded = user.run("unitrace", "run", "./a.out", env={"LD_DEBUG": "files"}).stderr

    assert not re.search(r"libmpi|unitrace/mpi/", loaded)


def test_fortran_names_without_an_underscore(user):
    text = "external MPI_Init\ncall MPI_Init(i)\ncall MPI_Get_version(j, k, i)\n"
    compile_text(user, "mpifort", "a.f90", text + "call MPI_Finalize(i)\nend", "-fno-underscoring")

    assert warnings(user.run(*RUN, "./a.out")) == []
    assert visits(user.report())["MPI_Get_version"] == 2
