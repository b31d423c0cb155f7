"""Programs as Debian ships them, whose results must not change under `unitrace run`."""

import gzip
import re
import shutil
from pathlib import Path

import pytest
from harness import PROGRAMS, mpirun, only, tree, visits, warnings
from inputs import water_topology, write_cavity

pytestmark = pytest.mark.usefixtures("debian_s_mpi")

RUN = ["unitrace", "run"]
LAUNCHES = {"inside": [*mpirun(4), *RUN], "around": [*RUN, *mpirun(4)]}
MELT = Path("/usr/share/lammps/examples/melt/in.melt")
LAMMPS = ["lmp", "-log", "none", "-in"]
HPCC_INPUT = "/usr/share/doc/hpcc/examples/_hpccinf.txt"


def thermodynamics(result):
    table = re.search(r"^ *Step .*?(?=^Loop time)", result.stdout, re.M | re.S).group()
    assert len(table.splitlines()) == 7
    return table


@pytest.fixture(scope="module")
def small_melt(tmp_path_factory):
    """The example with an eighth of its atoms, which makes the same calls."""
    text, changes = re.subn("0 10 0 10 0 10", "0 5 0 5 0 5", MELT.read_text())
    assert changes == 1
    path = tmp_path_factory.mktemp("lammps") / MELT.name
    path.write_text(text)
    return [*LAMMPS, path]


@pytest.mark.parametrize("launch", [*LAUNCHES, "alone"])
def test_lammps(user, small_melt, launch):
    ranks = 1 if launch == "alone" else 4
    plain = user.run(*(mpirun(4) if ranks > 1 else []), *small_melt)
    traced = user.run(*LAUNCHES.get(launch, RUN), *small_melt)

    assert thermodynamics(traced) == thermodynamics(plain) and warnings(traced) == []
    assert list(user.directory.iterdir()) == user.runs()
    archive, report = user.archive(), user.report()
    counted = visits(report)
    assert report["program"] == "lmp" and counted["MPI_Init"] == ranks
    assert counted["MPI_Allreduce"] == archive.visits_of("MPI_Allreduce") > 0
    assert len(archive.messages()) == counted["MPI_Send"] + counted["MPI_Sendrecv"]


def test_lammps_names_its_callers(user, small_melt):
    user.run(*LAUNCHES["inside"], "-o", "sites", "--callers", "site", *small_melt)
    user.run(*LAUNCHES["inside"], "-o", "stacks", "--callers", "all", *small_melt)

    # 250 steps on 4 ranks with 2 neighbours in 2 directions; 12 steps rebuild lists instead.
    sends = [path for path in user.report("sites")["paths"] if path["name"] == "MPI_Send"]
    forward = only(path for path in sends if "forward_comm" in path["site"]["function"])
    assert forward["site"]["function"] == "LAMMPS_NS::CommBrick::forward_comm(int)"
    assert forward["visits"] == (250 - 12) * 4 * 4
    callers = "Input::file() Input::execute_command() Run::command(int, char**) Verlet::run(int)"
    chain = "".join(f"/LAMMPS_NS::{name})" for name in f"{callers} ".split(") ")[:-1])
    stacks = tree(user.report("stacks"), frames=True)
    path = only(p for p in stacks if p.endswith(f"{chain}/{forward['site']['function']}/MPI_Send"))
    assert stacks[path] == forward["visits"]
    user.archive("stacks")


def test_lammps_spends_its_time_on_pair_forces(user):
    plain = user.run(*LAMMPS, MELT)
    sampled = user.run(*RUN, *LAMMPS, MELT)

    assert thermodynamics(sampled) == thermodynamics(plain) and warnings(sampled) == []
    top = max(
        user.report("--flat")["paths"],
        key=lambda path: path["exclusive_s"] * ("sampled_s" in path and not path["visits"]),
    )
    assert top["name"] == "LAMMPS_NS::PairLJCut::compute(int, int)"
    user.archive()


def hpcc_results(user):
    output = user.directory / "hpccoutf.txt"
    pattern = r"^(Success|\w+_Errors|\w+_maxErr|HPL_(?:RnormI|Anorm1|Xnorm1|N))=(.*)"
    results = dict(re.findall(pattern, output.read_text(), re.M))
    output.unlink()
    assert results["Success"] == "1" and len(results) >= 8
    return results


def test_hpcc(user):
    # The example with a smaller matrix, so that Python can read the whole archive in seconds.
    text, changes = re.subn(r"^1000( +Ns)", r"300\1", open(HPCC_INPUT).read(), flags=re.M)
    assert changes == 1
    (user.directory / "hpccinf.txt").write_text(text)
    user.run(*mpirun(4), "hpcc")
    plain = hpcc_results(user)
    traced = user.run(*LAUNCHES["around"], "hpcc")

    assert hpcc_results(user) == plain and warnings(traced) == []
    archive = user.archive()
    sent, received = archive.traffic()
    paths = user.report()["paths"]
    assert sum(sent.values()) == sum(path["bytes_sent"] for path in paths) > 0
    assert sum(received.values()) == sum(path["bytes_received"] for path in paths) > 0


def plain_and_traced(user, command, results_of, ranks=4):
    """Checks that the results agree and that the run is whole, and gives the visits."""
    plain = results_of(user.run(*mpirun(ranks), *command))
    traced = user.run(*mpirun(ranks), *RUN, *command)

    assert plain and results_of(traced) == plain and warnings(traced) == []
    archive, counted = user.archive(), visits(user.report())
    assert archive.properties["OTF2::MPI_COMMUNICATION_COMPLETE"]
    assert counted["MPI_Init"] + counted["MPI_Init_thread"] == counted["MPI_Finalize"] == ranks
    assert counted["MPI_Allreduce"] == archive.visits_of("MPI_Allreduce") > 0
    return counted


SILICON = """\
&control pseudo_dir='.', outdir='.' /
&system ibrav=2, celldm(1)=10.2, nat=2, ntyp=1, ecutwfc=12 /
&electrons /
ATOMIC_SPECIES
Si 28.086 Si.UPF
ATOMIC_POSITIONS alat
Si 0 0 0
Si 0.25 0.25 0.25
K_POINTS automatic
2 2 2 1 1 1
"""


def test_quantum_espresso(user):
    potential = Path("/usr/share/doc/quantum-espresso/examples/EPW/sic/pp/Si.pz-vbc.UPF.gz")
    (user.directory / "Si.UPF").write_bytes(gzip.decompress(potential.read_bytes()))
    (user.directory / "si.in").write_text(SILICON)

    def energies(result):
        return re.findall(r"total energy +=.*", result.stdout)

    assert plain_and_traced(user, ["pw.x", "-nk", "2", "-in", "si.in"], energies)["MPI_Alltoall"]


@pytest.mark.parametrize("ranks, threads", [(4, 1), (2, 2)])
def test_gromacs(user, ranks, threads):
    user.environment.update(OMP_NUM_THREADS=str(threads))
    (user.directory / "topol.top").write_text(water_topology(216))
    (user.directory / "grompp.mdp").write_text(
        "nsteps = 40\ncoulombtype = PME\nrcoulomb = 0.7\nrvdw = 0.7\n"
        "verlet-buffer-tolerance = -1\nrlist = 0.8\n"
    )
    user.run("gmx", "grompp", "-c", "/usr/share/gromacs/top/spc216.gro", "-maxwarn", "5")

    def coordinates(_):
        return (user.directory / "confout.gro").read_text()

    command = ["gmx_mpi", "mdrun", "-ntomp", str(threads), "-reprod", "-pin", "off"]
    assert plain_and_traced(user, command, coordinates, ranks)["MPI_Sendrecv"]
    assert user.report()["openmp"]["most_threads"] == threads


@pytest.mark.parametrize("test, data", [("xdlu", "LU.dat"), ("xdqr", "QR.dat")])
def test_scalapack(user, test, data):
    tests = only(Path("/usr/lib").glob("*/scalapack/openmpi-tests"))
    text = (tests / data).read_text()
    # Further block sizes and right-hand sides would only repeat the same calls.
    repeats = r"(?i)\d(\s+number of (NB's|NRHS's|NBRHS's|blocking sizes))"
    (user.directory / data).write_text(re.sub(repeats, r"1\1", text))

    def verdicts(result):
        assert re.search(r" 0 tests completed and failed", result.stdout)
        return re.findall(r"PASSED.*|\d+ tests .*", result.stdout)

    assert plain_and_traced(user, [tests / test], verdicts)["MPI_Isend"]


def need(program, package):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed; Debian has it in {package}")


def test_openfoam(user):
    need("icoFoam", "openfoam")
    user.environment.update(WM_PROJECT_DIR="/usr/share/openfoam")
    write_cavity(user.directory, cells=8, steps=3, step_s=0.01)
    user.run("blockMesh")
    user.run("decomposePar")

    def fields(_):
        files = sorted(user.directory.glob("processor*/0.03/[Up]"))
        texts = [file.read_text() for file in files]
        assert len(texts) == 4
        for file in files:
            file.unlink()
        return texts

    assert plain_and_traced(user, ["icoFoam", "-parallel"], fields, ranks=2)["MPI_Waitall"]


HYDROGEN = """\
start hydrogen
geometry units angstrom
 H 0 0 0
 H 0 0 0.74
end
basis
 * library sto-3g
end
task scf energy
"""


def test_nwchem(user):
    need("nwchem.openmpi", "nwchem-openmpi")
    (user.directory / "hydrogen.nw").write_text(HYDROGEN)

    # Ranks take work as they become free, so the order of sums and their last digits vary.
    def energies(result):
        found = re.findall(
            r"(?:Total SCF|One-electron|Two-electron) energy = +(\S+)", result.stdout
        )
        return [round(float(energy), 7) for energy in found]

    counted = plain_and_traced(user, ["nwchem.openmpi", "hydrogen.nw"], energies, ranks=2)
    assert counted["MPI_Accumulate"]


def test_petsc(user):
    flags = user.run("pkg-config", "--cflags", "--libs", "petsc", status=None)
    if flags.returncode != 0:
        pytest.skip("PETSc is not installed; Debian has it in petsc-dev")
    user.run("mpicc", "-O2", "-g", PROGRAMS / "petsc_poisson.c", *flags.stdout.split())

    def norms(result):
        return re.findall(r"norm .*", result.stdout)

    # PETSc exchanges ghost values with persistent requests.
    assert plain_and_traced(user, ["./a.out", "-ksp_monitor"], norms, ranks=2)["MPI_Startall"]


def test_mpi4py(user):
    command = ["/usr/bin/python3", PROGRAMS / "exchange.py"]
    counted = plain_and_traced(user, command, lambda result: result.stdout, ranks=3)

    assert counted["MPI_Sendrecv_replace"] == counted["MPI_Isend"] == counted["MPI_Mrecv"] == 3
    assert list(user.directory.iterdir()) == user.runs()
