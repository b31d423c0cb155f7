"""What a program makes and frees again costs no memory for good."""

import pytest
from build_lines import build_with
from harness import PROGRAMS, mpirun, warnings

# Each count is past the point where definitions are reused or limited.
COUNTS = {
    "communicators": 2500,
    "nested_communicators": 2500,
    "tagged_communicators": 5000,
    "windows": 2500,
    "file_handles": 2000,
    "requests": 5000,
    "locks": 100_000,  # which also fills the 4 MiB that OTF2 buffers
    "libraries": 1000,
}
PLUG_IN = """#include <pthread.h>
void work(void) { pthread_cond_signal(&(pthread_cond_t)PTHREAD_COND_INITIALIZER); }
"""


@pytest.mark.parametrize("kind", COUNTS)
def test_memory_does_not_grow_with_the_number_of_things_that_were_freed(user, program, kind):
    # The archive's buffers fill up over the first megabytes of events. Only locks need a trace.
    mode = "trace" if kind == "locks" else "profile"

    if kind == "libraries":
        (user.directory / "work.c").write_text(PLUG_IN)
        user.run("cc", "-shared", "-fPIC", "work.c", "-o", "work.so")

    def peak_kib(count):
        result = user.run(*mpirun(1), program("lifetimes.c"), kind, str(count), MODE=mode)
        assert warnings(result) == []
        return int(result.stdout)

    assert peak_kib(4 * COUNTS[kind]) - peak_kib(COUNTS[kind]) < 1000


@pytest.mark.parametrize(
    "kind, most", [("overlapping_communicators", 2048 + 4), ("nested_communicators", 3 * 2048 + 2)]
)
def test_ranks_agree_on_reused_definitions(user, program, kind, most):
    user.run(*mpirun(2), program("lifetimes.c"), kind, "2100")

    archive = user.archive()
    assert len(archive.comms) <= most
    assert user.report()["warnings"] == []


def test_a_reused_definition_has_no_name(user, program):
    user.run(*mpirun(1), program("lifetimes.c"), "communicators", "2050")

    names = [comm.name for comm in user.archive().comms.values()]
    assert names[2:6] == ["", "", "of step 2", "of step 3"]


def test_locks_past_the_table_keep_ids_of_their_own(user, program):
    user.run(*mpirun(1), program("lifetimes.c"), "locks", "17000", THROTTLE="off")

    acquires = user.archive().all("ThreadAcquireLock")
    assert len({e.fields[1] for e in acquires if e.region == "pthread_mutex_timedlock"}) == 17000


@pytest.mark.parametrize("kind, count", [("threads", 1000), ("objects", 60_000)])
def test_the_hpcxx_adapter_s_memory_is_bounded(user, kind, count):
    source = PROGRAMS / "hpcxx_lifetimes.cpp"
    built = build_with(user, "hpcxx", "shared", "c++", source, "-DPROFILING_ON", "-pthread")

    few, many = (
        int(user.run(built, kind, str(n), MODE="profile", OUTPUT="run").stdout)
        for n in (count, count + 20_000)
    )
    assert many - few < 1000
    if kind == "objects":
        counters = user.report("run")["counters"]
        assert sum(counter["count"] for counter in counters) == count + 20_000
        assert "(other objects): event 40" in [counter["name"] for counter in counters]
