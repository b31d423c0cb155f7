"""Memory and affinity of every run, and the monitor's time series."""

import os
import re
import socket

import pytest
from harness import mpirun, only, rank_for_each, tree, warnings

STEP = 32 << 20
CPUS = sorted(os.sched_getaffinity(0))


def pinned(cpus, program):
    return rank_for_each(["taskset", "-c", str(cpu), program] for cpu in cpus)


def test_every_run_has_each_rank_s_host_affinity_and_peak_memory(user, program):
    if len(CPUS) < 2:
        pytest.skip("two ranks cannot have a processor each here")
    assert warnings(user.run(*pinned(CPUS[:2], program("growth.c")), MODE="profile")) == []

    report = user.report()
    assert [(r["rank"], r["host"], r["affinity"]) for r in report["ranks"]] == [
        (rank, socket.gethostname(), str(CPUS[rank])) for rank in (0, 1)
    ]
    low, high = (rank["peak_memory_bytes"] for rank in report["ranks"])
    assert low > STEP and high - low == pytest.approx(STEP, rel=0.1)
    assert report["peak_memory"] == {
        **{"min_bytes": low, "mean_bytes": (low + high) // 2, "max_bytes": high},
        "largest_rank": 1,
    }
    text = user.run("unitrace", "report").stdout
    assert re.search(r"peak memory: min \S+MB, mean \S+MB, max \S+MB on rank 1", text)


def test_ranks_on_the_same_core_get_a_warning(user, program):
    if len(CPUS) < 2:
        pytest.skip("no rank can have a processor of its own here")
    result = user.run(*pinned([CPUS[0], CPUS[1], CPUS[0]], program("ring.c")))

    assert only(warnings(result)).startswith("ranks 0, 2 are bound to the same core")
    assert user.report()["warnings"] == warnings(result)


@pytest.mark.parametrize("period", ["0.02", " 20 MS"])
def test_the_monitor_s_series(user, program, period):
    assert warnings(user.run(*mpirun(2), program("growth.c"), MONITOR=period)) == []

    archive, report = user.archive(), user.report()
    for rank in (0, 1):
        resident, peak = (archive.series(f"{n} memory", rank) for n in ("resident", "peak"))
        assert max(resident) - resident[-1] == pytest.approx((rank + 1) * STEP, rel=0.15)
        assert peak[-1] == pytest.approx(max(resident), rel=0.05)
        assert 3 <= len(resident) <= report["wall_s"] / 0.02 + 2
        cpu_time = archive.series("CPU time", rank)
        assert cpu_time == sorted(cpu_time) and 0 < cpu_time[-1] < 2 * report["wall_s"]
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        assert all(0 < free < memory for free in archive.series("free memory of the node", rank))
    assert archive.locations[1, 1] == "Monitor"
    assert "2 ranks, 2 threads" in user.run("unitrace", "report").stdout


def test_counter_rates_need_no_events_of_the_program(user, software_events, program):
    user.run(*mpirun(1), program("growth.c"), MONITOR=0.02, METRICS="perf::PAGE-FAULTS")

    archive, name = user.archive(), "perf::PAGE-FAULTS rate"
    samples = [event for event in archive.all("Metric") if name in event.fields]
    faults = sum(b.fields[name] * (b.time - a.time) / 1e9 for a, b in zip(samples, samples[1:]))
    counted = user.report()["paths"][0]["metrics"]["perf::PAGE-FAULTS"]["inclusive"]
    assert faults == pytest.approx(counted, rel=0.25)
    # The program had no event from its last fault until it had seen several samples pass.
    entries = {event.region: event.time for event in archive.all("Enter")}
    idle = [s for s in samples if entries["MPI_Comm_rank"] < s.time < entries["MPI_Finalize"]]
    rates = [sample.fields[name] for sample in idle]
    assert max(rates) > 0 and 0 in rates[rates.index(max(rates)) :]


@pytest.mark.threads
def test_the_monitor_keeps_no_process_alive(user):
    (user.directory / "exit.c").write_text("#include <pthread.h>\nint main() { pthread_exit(0); }")
    user.run("cc", "exit.c", *user.flags("--libs"))
    user.run("./a.out", MONITOR=1000)

    assert user.archive().series("CPU time")


def test_counters_stay_high_and_close_on_exec_while_a_thread_opens_files(
    user, software_events, program
):
    result = user.run(program("faults.c"), "opening", METRICS="perf::PAGE-FAULTS")

    assert not warnings(result)


def test_a_program_that_closes_all_descriptors_keeps_its_files(user, software_events, program):
    settings = {"METRICS": "perf::PAGE-FAULTS", "CALLERS": "all", "MONITOR": 0.001}
    result = user.run(program("faults.c"), "closing", **settings)

    assert warnings(result) and all("descriptors" in warning for warning in warnings(result))
    assert tree(user.report(), frames=True)["lock_once/pthread_mutex_lock"] == 1
