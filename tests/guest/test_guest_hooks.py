"""An event may come from inside another library's hook, and so must not call what can be hooked."""

import re

import pytest
from harness import PROGRAMS, TRANSPORTS, mpirun, visits, warnings
from steps import WAYS, check_steps, started

# They work on memory alone, and no tool has a reason to take a lock in them.
HARMLESS = re.compile(
    r"(__)?(mem|str)[a-z_]+|(__)?v?snprintf(_chk)?|sig(empty|fill|add|del)set|sigismember"
    r"|__errno_location|getauxval|basename|_dl_find_object|pthread_setcancelstate"
    r"|pthread_setspecific|unitrace_\w+|__(a|ub)san_\w+"
)
SETTINGS = {
    "default": {},
    "everything": {"CALLERS": "all", "WRAP": "pthread,io", "SAMPLE": 1000, "CLOCK": "monotonic"},
    "small": {"MAX_SIZE": "1M"},
    "metrics": {"METRICS": "perf::PAGE-FAULTS"},
}


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
def test_events_call_nothing_that_can_be_hooked(user, program, settings):
    options = ["-shared", "-fPIC", "-D_GNU_SOURCE", "-DPLUG_IN", *user.flags("--cflags")]
    user.run("cc", *options, PROGRAMS / "imports_used.c", "-o", "plug_in.so")
    result = user.run(program("imports_used.c", "-finstrument-functions"), **settings)

    called = set(result.stdout.split())
    assert {"strlen", "vsnprintf"} <= {re.sub("^__|_chk$", "", name) for name in called}
    assert {name for name in called if not HARMLESS.fullmatch(name)} == set()
    # With PAPI, a thread that was not seen before is not taken up at its first lock.
    first_locks = 0 if "METRICS" in settings else 1
    assert visits(user.report("--flat"))["pthread_rwlock_wrlock"] == 2 * 5000 + first_locks


@pytest.mark.parametrize("clock", ["auto", "monotonic"])
def test_hooks_that_take_a_lock(user, program, clock):
    result = user.run(program("locking_hooks.c"), status=42, CLOCK=clock)

    check_steps(user, result, "relinked")
    assert warnings(result) == []
    assert 0.1 <= user.report()["wall_s"] <= result.seconds


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("flags", [[], ["-DLATE_KEY"]], ids=["early key", "late key"])
def test_the_first_event_is_a_lock_of_the_allocator(user, program, way, flags):
    words = started(program, way, "-DALLOCATOR", *flags, source="locking_hooks.c")
    result = user.run(*words, status=42)

    # A thread that was not seen before cannot be taken up at a lock if that needs calloc.
    is_seen = way == "relinked" or not flags
    assert visits(user.report())["pthread_rwlock_wrlock"] == (6000 if is_seen else 3000)
    assert result.stdout == "6000\n"


def test_papi_does_not_start_under_a_lock_of_the_allocator(user, program, stand_in):
    command = program("locking_hooks.c", "-DALLOCATOR")
    result = user.run(command, status=42, METRICS="PAPI_TOT_INS", env=stand_in)

    assert result.stdout == "6000\n"
    assert "PAPI_TOT_INS" in user.report("--thread=1")["paths"][0]["metrics"]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("callers", ["site", "all"])
def test_freeing_a_buffer_under_ucx(user, program, debian_s_mpi, way, callers):
    words = started(program, way, source="large_buffers.c")
    result = user.run(*mpirun(2), *words, env=TRANSPORTS["ucx"], CALLERS=callers)

    counted = visits(user.report())
    assert counted["MPI_Bcast"] == 10 and warnings(result) == []
    assert [name for name in counted if name.startswith("pthread_")] == []
    user.archive()


def test_a_kernel_that_refuses_membarrier(user, program):
    """Finalize then waits for two timer interrupts, which do the same."""
    refusal = ["-e", "trace=membarrier,nanosleep", "-e", "inject=membarrier:error=ENOSYS"]
    result = user.run("strace", "-o", "calls", *refusal, program("locking_hooks.c"), status=42)

    check_steps(user, result, "relinked")
    assert "nanosleep({tv_sec=0, tv_nsec=20000000}" in (user.directory / "calls").read_text()
