"""One installation with every MPI. Those from conda-forge need scripts/get-mpis."""

import re
import shutil

import pytest
from every_call import every_call
from harness import PROGRAMS, User, mpirun, only, said, visits, warnings
from mpi_steps import start
from other_mpis import ALL, CONDA, DEBIAN, INSTALLED, installed, switch_to

RING = {"MPI_Sendrecv": 2, "MPI_Reduce": 2, "MPI_Comm_rank": 2, "MPI_Comm_size": 2}
RING.update(MPI_Init=2, MPI_Finalize=2)
WITH_MPI_4 = ["Debian's MPICH", "Open MPI 5", "MPICH 5", "MVAPICH", "Intel MPI"]
WITH_MPI_4.append("MPICH 5's standard ABI")
PYTHON_RING = """
from mpi4py import MPI
import array
world, got = MPI.COMM_WORLD, array.array("i", [0])
world.Sendrecv(array.array("i", [world.rank]), 1 - world.rank, recvbuf=got)
world.Reduce(MPI.IN_PLACE if world.rank == 0 else got, got)
if world.rank == 0:
    print("sum", got[0], "of", world.size, "with", MPI.Get_library_version().split(".")[0])
"""


def mpi_calls(user):
    return {name: n for name, n in visits(user.report()).items() if name.startswith("MPI_")}


def check_ring(user, result):
    assert result.stdout == "sum 1\n" and warnings(result) == []
    assert mpi_calls(user) == RING and len(user.archive().messages()) == 2


@pytest.fixture(scope="module")
def extended(prefix, tmp_path_factory):
    """A copy of the installation, with the modules that only conda-forge's headers give."""
    copy = tmp_path_factory.mktemp("extended") / "with a space"
    shutil.copytree(prefix, copy, symlinks=True)
    owner = User(copy, copy.parent)
    for mpi, compiler in ("openmpi5", "cc"), ("mpich5/bin/mpicc_abi", "clang"):
        if (INSTALLED / mpi).exists():
            flags = {"CC": compiler, "CFLAGS": "-Werror -O0", "CMAKE_BUILD_TYPE": "Debug"}
            owner.run("unitrace", "add-mpi", INSTALLED / mpi, env=flags)
    return copy


@pytest.fixture
def on(extended, tmp_path, request):
    user = User(extended, tmp_path, request.config.getoption("checker"))
    return lambda mpi, **options: switch_to(user, mpi, **options)


@pytest.mark.parametrize("way", ["relinked", "unitrace run"])
@pytest.mark.parametrize("vendor", ALL)
def test_the_ring_in_c(on, vendor, way):
    user, is_relinked = on(vendor), way == "relinked"
    user.run("mpicc", PROGRAMS / "ring.c", *(user.flags("--libs") if is_relinked else []))

    check_ring(user, user.run(*mpirun(2), *([] if is_relinked else way.split()), "./a.out"))


def some_steps():
    steps = start(2)
    steps.shift(steps.world, 3, wraps=True, replaces=False)
    steps.collective(steps.world, "Allreduce", in_place=True)
    steps.message(steps.world, 0, 1, "Isend", "Irecv", 2)
    for rank in range(2):
        steps.call(rank, "Cart_create", "MPI_COMM_WORLD", 1, [2], [False], False, "&comm[0]")
    line = [[None, 1], [0, None]]
    steps.neighbour_collective("comm[0]", line, line, "allgatherv")
    steps.neighbour_collective("comm[0]", line, line, "alltoall", blocking=False)
    for rank in range(2):
        steps.complete(rank, "Waitany", True)
    return steps.script


@pytest.mark.parametrize("binding", ["mpif.h", "mpi", "mpi_f08"])
@pytest.mark.parametrize("vendor", [name for name in ALL if "standard" not in name])
def test_each_fortran_binding(on, vendor, binding):
    if vendor == "Intel MPI" and binding == "mpi_f08":
        pytest.skip("Intel's mpi_f08 is for Intel's compiler, and its package has no modules")
    user, script = on(vendor, needs_modules=binding != "mpif.h"), some_steps()
    script.build(user, binding)

    assert warnings(user.run(*mpirun(2), "unitrace", "run", "./a.out")) == []
    script.check(user)


@pytest.mark.parametrize("vendor", ["Open MPI 5", "MPICH 5's standard ABI"])
def test_every_class_of_call_with_an_added_module(on, vendor):
    user, script = on(vendor), every_call()
    script.build(user, "c", *user.flags("--libs"))

    assert warnings(user.run(*mpirun(4), "./a.out")) == []
    script.check(user)


@pytest.mark.parametrize("vendor", ["Debian's MPICH", "MVAPICH"])
def test_large_counts_in_mpi_f08_under_their_old_and_new_names(on, vendor):
    user = on(vendor)
    user.run("mpifort", PROGRAMS / "large_counts.f90", *user.flags("--libs"))
    user.run(*mpirun(2), "./a.out")

    assert mpi_calls(user)["MPI_Sendrecv_replace_c"] == mpi_calls(user)["MPI_Allreduce_c"] == 2
    assert [message.size for message in user.archive().messages()] == [12, 12]


@pytest.mark.parametrize("vendor", WITH_MPI_4)
def test_what_mpi_4_has_added(on, vendor):
    user = on(vendor)
    user.run("mpicc", "-w", PROGRAMS / "mpi4.c", *user.flags("--libs"))
    for scenario, messages in {
        "a_session_beside_the_world": [(1, 0, 5, 12)],
        "partitions": [(1, 0, 5, 48)] * 2,
        "exchanges": [(0, 1, 5, 8), (0, 1, 6, 16), (1, 0, 5, 12), (1, 0, 6, 16)],
        "only_a_session": [(1, 0, 5, 12)],
    }.items():
        # One of MVAPICH's constructors ends in a jump to an unlock, which the program cannot count.
        assert warnings(user.run(*mpirun(2), "./a.out", scenario, WRAP="mpi")) == []
        archive = user.archive()
        assert sorted((m.sender, m.receiver, m.tag, m.size) for m in archive.messages()) == messages
        user.check_tallies(archive)
        shutil.rmtree(only(user.runs()))


def test_python_keeps_its_own_mpi(on):
    user, python = on("Open MPI 5"), installed("openmpi5") / "bin/python"
    result = user.run(*mpirun(2), "unitrace", "run", python, "-c", PYTHON_RING)

    assert result.stdout == "sum 1 of 2 with Open MPI v5\n" and warnings(result) == []
    assert mpi_calls(user)["MPI_Reduce"] == len(user.archive().messages()) == 2


def test_spawned_processes_of_open_mpi_5_are_in_their_parent_s_run(on):
    user = on("Open MPI 5")
    user.run("mpicc", "-D_GNU_SOURCE", PROGRAMS / "corners.c", *user.flags("--cflags", "--libs"))
    over_tcp = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
    user.run(*mpirun(2), "./a.out", "spawn", env=over_tcp)

    assert [row["rank"] for row in user.report(only(user.runs()))["processes"]] == [0, 0]


def test_julia(on):
    user, julia = on("MPICH 5"), installed("julia") / "bin/julia"
    command = [julia, "--startup-file=no", PROGRAMS / "ring.jl", installed("mpich5") / "lib/libmpi"]

    check_ring(user, user.run(*mpirun(2), "unitrace", "run", *command))


def test_intel_s_layer_for_eight_byte_integers(on):
    user = on("Intel MPI")
    (user.directory / "wide.f90").write_text(
        "include 'mpif.h'\ninteger :: e = -1, r = -1, total = -1\ncall MPI_Init(e)\n"
        "call MPI_Comm_rank(MPI_COMM_WORLD, r, e)\n"
        "call MPI_Allreduce(r + 1, total, 1, MPI_INTEGER8, MPI_SUM, MPI_COMM_WORLD, e)\n"
        "if (e /= 0 .or. total /= 3) error stop\ncall MPI_Finalize(e)\nend"
    )
    user.run("mpifort", "-w", "-fdefault-integer-8", "wide.f90", "-lmpi_ilp64")
    user.run(*mpirun(2), "unitrace", "run", "./a.out")

    assert (
        only(p for p in user.report()["paths"] if p["name"] == "MPI_Allreduce")["bytes_sent"] == 32
    )


@pytest.mark.parametrize("vendor", ALL)
def test_every_function_that_an_mpi_has_can_be_reached(on, prefix, vendor):
    user = on(vendor)
    user.run("mpicc", PROGRAMS / "ring.c")
    folder = re.search(r"libmpi\S* => (\S+)/", user.run("ldd", "a.out").stdout)[1]
    script = f"nm -D --defined-only {folder}/libmpi{{,ch,_abi,fort,chfort,_mpifh,_usempif08}}.so.*"
    theirs = set(re.findall(r" [TW] (\w+)", user.run("bash", "-c", script, status=None).stdout))
    listing = user.run("nm", "-D", prefix / "lib/libunitrace.so.0").stdout
    ours = set(re.findall(r" T (\w+)@UNITRACE_MPI", listing))
    unwrapped = re.compile(
        r"MPI_(T_.*|Wtime|Wtick|Aint_.*|.*_((c|f|f08)2(c|f|f08)|fromint|toint))$"
    )
    in_c = {name for name in theirs if re.match("MPI_[A-Z][a-z]", name) and f"P{name}" in theirs}
    in_c = {name for name in in_c if not unwrapped.match(name) and not re.search("_f(08)?$", name)}
    stems = {name.lower() for name in in_c}
    endings = re.compile(r"(_cptr)?(_f08(ts)?(_large)?)?__?$")
    in_fortran = {name for name in theirs if name[-1] == "_" and endings.sub("", name) in stems}

    assert len(in_c) > 300 and (in_c | in_fortran) - ours == set()


def test_functions_that_are_newer_than_the_module_are_named(user):
    switch_to(user, "Open MPI 5")
    user.run("mpicc", PROGRAMS / "mpi4.c", *user.flags("--libs"))
    result = user.run(*mpirun(2), "./a.out", "exchanges")

    assert [w.split()[0] for w in warnings(result)] == ["MPI_Isendrecv", "MPI_Isendrecv_replace"]
    assert "unitrace add-mpi" in warnings(result)[0] and mpi_calls(user)["MPI_Wait"] == 4


@pytest.mark.parametrize("fault", ["missing", "of another build"])
def test_without_its_module_a_program_runs_and_is_told_the_fix(user, prefix, fault):
    copy = User(shutil.copytree(prefix, user.directory / "copy", symlinks=True), user.directory)
    for module in copy.prefix.glob("lib/unitrace/mpi/*.so"):
        module.unlink()
        if fault != "missing":
            (user.directory / "old.c").write_text('const char *unitrace_mpi_module = "old";')
            user.run("cc", "-shared", "-fPIC", "old.c", "-o", module)
    user.run("mpicc", PROGRAMS / "ring.c")
    result = copy.run(*mpirun(2), "unitrace", "run", "./a.out")

    assert result.stdout == "sum 1\n" and "unitrace add-mpi" in only(warnings(result))
    assert ("another unitrace" in result.stderr) == (fault != "missing")


@pytest.mark.parametrize("vendor", ["nowhere/mpicc", "/bin/true", "/usr"])
def test_add_mpi_refuses_what_is_no_mpi(user, prefix, vendor):
    before = sorted(prefix.glob("lib/unitrace/mpi/*"))
    result = user.run("unitrace", "add-mpi", vendor, status=None)

    assert result.returncode != 0 and vendor in only(said(result))
    assert sorted(prefix.glob("lib/unitrace/mpi/*")) == before


@pytest.mark.parametrize("vendor", [*DEBIAN, *list(CONDA)[:1]])
def test_recover_under_each_launcher_takes_that_launcher_s_mpi(on, program, vendor):
    user = on(vendor)
    user.run("mpicc", PROGRAMS / "ring.c", *user.flags("--libs"))
    user.run(*mpirun(2), "./a.out", FINALIZE="later")
    log = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loaded"}
    result = user.run(*mpirun(2), "unitrace", "recover", env=log)

    library = re.search(r"libmpi\S* => (\S+)", user.run("ldd", "a.out").stdout)[1]
    logs = [file.read_text() for file in user.directory.glob("loaded.*")]
    assert sum("unitrace/mpi/" in text and library.split("/")[-1] in text for text in logs) == 2
    assert warnings(result) == [] and len(user.archive().messages()) == 2
