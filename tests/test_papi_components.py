"""PAPI's components other than the processor's, mostly with the stand-in for PAPI."""

import pytest
from harness import PROGRAMS, only, said, warnings

POWER = "nvml:::Tesla:device_0:power"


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
    builder.run(*shared, "libvendor.so", PROGRAMS / "vendor_library.c", run_path)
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

    assert {POWER, "skx_unc_imc0::UNC_M_CAS_COUNT:cpu=0", "io:::wchar"} < set(listed)
    assert "cuda:::dram__bytes" not in listed and "banner" not in listed
