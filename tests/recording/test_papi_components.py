"""PAPI's components other than the processor's, mostly with the stand-in for PAPI."""

import csv
import io
import re

import _otf2
import pytest
from archive import OFF_CORE_METRICS
from cube_files import read_cube
from harness import PROGRAMS, by_path, each_with, mpirun, only, rank_for_each, said, warnings
from jobs import on_host
from tau_profiles import read_profile

# The stand-in's sums, with what each counts for a byte of host_events.c.
ENERGY = "rapl:::PACKAGE_ENERGY:PACKAGE0"  # 1000
UNCORE = "skx_unc_imc0::UNC_M_CAS_COUNT:cpu=0"  # 3
SECONDS = "pcp:::kernel.all.cpu.user"  # 0.125
WRAPPING = "powercap:::ENERGY_UJ:ZONE0"  # 1, up to 100
OF_PROCESS = "io:::wchar"  # 1
# Its sensors.
POWER, TEMPERATURE = "nvml:::Tesla:device_0:power", "nvml:::Tesla:device_0:temperature"
LIMIT = "rapl:::THERMAL_SPEC:PACKAGE0"


@pytest.fixture
def components(user, stand_in):
    """The environment in which the stand-in has all its components."""
    (user.directory / "hosts").mkdir()
    return {**stand_in, "STAND_IN_HOSTS": str(user.directory / "hosts")}


@pytest.fixture(scope="module")
def vendor_libraries(new_user):
    builder = new_user()
    (builder.directory / "private").mkdir()
    (builder.directory / "empty.c").write_text("")
    (builder.directory / "fatal.c").write_text(
        "__attribute__((constructor)) static void start(void) { __builtin_trap(); }"
    )
    shared = ["cc", "-shared", "-fPIC", "-pthread", "-o"]
    for name in ("private/libdriver.so", "librocm_smi64.so", "libnvidia-ml.so", "libcuda.so"):
        builder.run(*shared, name, "empty.c")
    builder.run(*shared, "libcuda_stand_in.so", "fatal.c")
    run_path = "-Wl,--enable-new-dtags,-rpath,$ORIGIN/private"
    fortified = ["-O2", "-D_FORTIFY_SOURCE=2", "-D_GNU_SOURCE"]
    builder.run(*shared, "libvendor.so", PROGRAMS / "vendor_library.c", run_path, *fortified)
    return builder.directory


@pytest.fixture
def gpu_node(components, vendor_libraries):
    path = f"{components['LD_LIBRARY_PATH']}:{vendor_libraries}"
    return {**components, "LD_LIBRARY_PATH": path, "OF_THE_PROGRAM": "kept"}


@pytest.mark.parametrize("event", ["PAPI_NO_SUCH", "rocm_smi:::NUMDevices", "nvml:::power"])
def test_the_real_papi_beside_empty_libraries_of_gpus(user, program, vendor_libraries, event):
    env = {"LD_LIBRARY_PATH": str(vendor_libraries)}
    result = user.run(program("regions.c"), "nested", METRICS=event, env=env)

    assert only(warnings(result)).startswith(f"{event} is not counted: PAPI knows no such event")


def test_the_list_of_the_real_papi_beside_them(user, vendor_libraries):
    result = user.run("unitrace", "counters", env={"LD_LIBRARY_PATH": str(vendor_libraries)})

    assert "events count here" in said(result)[0]


def test_a_vendor_s_library_starts_and_leaves_the_program_alone(user, program, gpu_node):
    result = user.run(program("beside_vendor.c"), METRICS=POWER, env=gpu_node)

    assert warnings(result) == [] and "vendor: started" in result.stderr
    assert result.stdout == "kept, new key, same libraries\n"


def test_only_the_components_of_the_wanted_events_start(user, program, gpu_node):
    names = "PAPI_TOT_INS,cuda:::dram__bytes"
    result = user.run(program("beside_vendor.c"), METRICS=names, env=gpu_node)

    assert only(warnings(result)).startswith("cuda:::dram__bytes is not counted: its component")
    assert "vendor: " not in result.stderr
    assert [metric["name"] for metric in user.report()["metrics"]] == ["PAPI_TOT_INS"]


def test_the_list_has_the_events_of_all_components_within_reach(user, gpu_node):
    listed = user.run("unitrace", "counters", env=gpu_node).stdout.split()

    assert {POWER, UNCORE, OF_PROCESS} < set(listed)
    assert "cuda:::dram__bytes" not in listed and "banner" not in listed


@pytest.fixture
def job(program):
    return program("host_events.c")


def inclusive(report, event):
    """Of the root and the two regions."""
    paths = by_path(report)
    return [
        paths[name]["metrics"][event]["inclusive"] for name in ("host_events", "setup", "solve")
    ]


def starters(user):
    """How many processes have started a host's events, on each host."""
    files = sorted((user.directory / "hosts").glob("[!0-9]*.starts"))
    return [len(set(file.read_text().split())) for file in files]


def members(archive):
    return {
        archive.strings[name]: (archive.strings[unit], kind)
        for _, name, _, _, _, kind, _, _, unit in archive.definitions["MetricMember"]
        if archive.strings[name] not in OFF_CORE_METRICS
    }


def test_a_host_s_events_are_counted_once_on_each_host(user, job, components, unshare):
    """The launcher takes all ranks for one host's, so the second host elects one in MPI_Init."""
    command = rank_for_each([*unshare, *on_host(name), job] for name in ("a", "a", "b", "a", "b"))
    result = user.run(*command, METRICS=f"{ENERGY},PAPI_TOT_INS,{UNCORE}", env=components)

    report = user.report()
    assert inclusive(report, ENERGY) == [350_000, 50_000, 300_000]
    assert inclusive(report, UNCORE) == [1050, 150, 900]
    assert starters(user) == [1, 1] and warnings(result) == []
    assert "partial" not in by_path(report)["solve"]["metrics"][ENERGY]
    assert {"name": ENERGY, "unit": "nJ", "source": "papi", "scope": "host"} in report["metrics"]
    assert inclusive(user.report("--rank=2"), ENERGY) == [140_000, 20_000, 120_000]
    assert set(user.report("--rank=1")["paths"][0]["metrics"]) == {"PAPI_TOT_INS"}
    archive = user.archive()
    totals = [archive.series(ENERGY, rank)[-1:] for rank in range(5)]
    assert totals == [[210_000], [], [140_000], [], []]
    assert all(archive.series("PAPI_TOT_INS", rank) for rank in range(5))


def test_the_rank_that_asks_for_a_host_s_event_counts_it(user, job, components):
    settings = [{"MODE": "off"}, {"METRICS": ENERGY}, {"METRICS": f"{UNCORE},{ENERGY}"}]
    user.run(*each_with(settings, job, "off_main"), env=components)

    root = by_path(user.report())["host_events"]["metrics"]
    assert (root[ENERGY]["inclusive"], root[UNCORE]["inclusive"]) == (210_000, 630)
    user.archive(complete=False)


def test_ranks_that_all_take_themselves_for_the_first_count_once(user, job, components):
    first = ["env", "OMPI_COMM_WORLD_LOCAL_RANK=0", "MPI_LOCALRANKID=0"]
    user.run(*mpirun(2), *first, job, METRICS=ENERGY, env=components)

    assert starters(user) == [2]
    assert inclusive(user.report(), ENERGY) == [140_000, 20_000, 120_000]
    assert ENERGY not in user.report("--rank=1")["paths"][0].get("metrics", {})
    assert user.archive().series(ENERGY, 1) == []


def test_a_killed_job_has_counted_once(user, job, components):
    user.run(*mpirun(2), job, "killed", METRICS=ENERGY, env=components, status=None)

    assert inclusive(user.report(), ENERGY) == [140_000, 20_000, 120_000]


def test_a_process_s_events_are_counted_once_in_each_process(user, job, components):
    result = user.run(*mpirun(2), job, METRICS=f"{OF_PROCESS},{ENERGY}", env=components)

    assert inclusive(user.report(), OF_PROCESS) == [6, 0, 6]
    assert sorted(result.stdout.splitlines()) == [f"{OF_PROCESS} 3"] * 2 + [f"{ENERGY} 140000"]


def test_a_sum_is_followed_from_the_start_and_through_wraps_without_events(user, job, components):
    user.run(job, "early", METRICS=WRAPPING, OUTPUT="early", env=components)
    user.run(job, "wraps", METRICS=WRAPPING, OUTPUT="wraps", env=components)

    assert inclusive(user.report("early"), WRAPPING) == [75, 10, 60]
    assert user.report("early")["metrics"][0]["unit"] == "uJ"
    # The range is not known, so what was counted just before each of the four wraps is lost.
    assert 100 < inclusive(user.report("wraps"), WRAPPING)[0] <= 470


def test_units_and_types_reach_the_reports_the_archive_and_the_exports(user, job, components):
    names = f"{ENERGY.lower()},{SECONDS},{POWER},{TEMPERATURE},{LIMIT}"
    user.run(*mpirun(2), job, METRICS=names, env=components)

    report = user.report()
    assert inclusive(report, SECONDS) == [17.5, 2.5, 15.0]
    assert [metric["name"] for metric in report["metrics"]] == [ENERGY, SECONDS]
    assert {c["name"]: (c["unit"], repr(c["min"]), repr(c["max"])) for c in report["counters"]} == {
        POWER: ("mW", "250001", "250001"),
        TEMPERATURE: (None, "-12", "-12"),
        LIMIT: ("W", "142.5", "142.5"),
    }
    text = " ".join(user.run("unitrace", "report").stdout.split())
    assert f"{ENERGY}, in nJ: of whole hosts" in text and re.search(r"solve 120k ", text)
    assert re.search(rf"{LIMIT} \(W\): count \d+, min 142.5, mean 142.5, max 142.5", text)
    table = csv.DictReader(io.StringIO(user.run("unitrace", "report", "--format=csv").stdout))
    assert next(table)[f"{SECONDS} inclusive"] == "17.5"

    archive = user.archive()
    assert members(archive) == {
        ENERGY: ("nJ", _otf2.TYPE_UINT64),
        SECONDS: ("s", _otf2.TYPE_DOUBLE),
        POWER: ("mW", _otf2.TYPE_INT64),
        TEMPERATURE: ("", _otf2.TYPE_INT64),
        LIMIT: ("W", _otf2.TYPE_DOUBLE),
    }
    assert archive.series(SECONDS)[-1] == 17.5 and set(archive.series(POWER)) == {250001}
    assert set(archive.series(LIMIT)) == {142.5} and archive.series(LIMIT, rank=1) == []

    for kind in ("cubex", "pprof", "tau"):
        user.run("unitrace", "export", kind, "-o", kind)
    cube = {m.title: m for m in read_cube(user.directory / "cubex").metrics.values()}
    totals = {n: (cube[n].unit, sum(map(sum, cube[n].rows.values()))) for n in (ENERGY, SECONDS)}
    assert totals == {ENERGY: ("nJ", 140_000), SECONDS: ("s", 17.5)}
    assert f"{ENERGY}/nJ" in user.run("go", "tool", "pprof", "-raw", "pprof").stdout
    tau = read_profile(only(user.directory.glob("tau/MULTI__pcp*/profile.0.0.0")))
    assert (tau.metadata["unitrace metric unit"], tau.timers["setup"].incl) == ("s", 2.5)
    assert tau.events[f"{LIMIT} (W)"].mean == 142.5


def test_the_monitor_has_the_rate_of_a_host_s_event_once(user, job, components):
    user.run(*mpirun(2), job, METRICS=ENERGY, MONITOR=0.02, env=components)

    archive = user.archive()
    assert members(archive)[f"{ENERGY} rate"] == ("nJ/s", _otf2.TYPE_DOUBLE)
    assert max(archive.series(f"{ENERGY} rate")) > 0 and not archive.series(f"{ENERGY} rate", 1)
