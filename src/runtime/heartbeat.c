#include "runtime/heartbeat.h"

#include "base/syscalls.h"
#include "core/clock.h"
#include "core/source.h"
#include "runtime/bare_thread.h"
#include "runtime/journal_writer.h"
#include "spool/writer.h"

#include <linux/futex.h>
#include <sys/wait.h>
#include <time.h>

static struct {
    struct ut_spool_heartbeat *stored;
    pid_t pid; /* a forked child has no thread */
    atomic_bool stops;
} heartbeat;

UT_UNSANITIZED static void store(struct ut_clock_reading reading)
{
    struct ut_spool_heartbeat *stored = heartbeat.stored;
    uint64_t spare = !stored->newest;

    stored->readings[spare] = reading;
    atomic_store_explicit(&stored->newest, spare, memory_order_release);
    stored->ticks = ut_clock_is_counter ? reading.counter : reading.monotonic_ns;
}

void ut_heartbeat_beat(void)
{
    if (heartbeat.stored)
        store(ut_clock_read_all());
}

#if UT_ARCH_HAS_BARE_SYSCALL

UT_UNSANITIZED static uint64_t read_ns(clockid_t clock)
{
    struct timespec time = { 0 };

    UT_BARE_SYSCALL(SYS_clock_gettime, clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* As ut_clock_read_all does it, but without the C library. */
UT_UNSANITIZED static struct ut_clock_reading read_clocks(void)
{
    struct ut_clock_reading best = { 0 };
    uint64_t best_span = UINT64_MAX;

    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t before = ut_counter_read();
        uint64_t monotonic = read_ns(CLOCK_MONOTONIC_RAW), between = ut_counter_read();
        uint64_t real = read_ns(CLOCK_REALTIME), span = ut_counter_read() - before;

        if (span < best_span) {
            best_span = span;
            best = (struct ut_clock_reading){ before + (between - before) / 2, monotonic, real };
        }
    }
    return best;
}

/* The last field of /proc/self/stat is how the main thread has ended, as wait() would tell it. */
UT_UNSANITIZED static int exit_status_of_main_thread(void)
{
    static char text[2048];
    long fd = UT_BARE_SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/stat", O_RDONLY);
    long size = UT_BARE_SYSCALL(SYS_read, fd, text, sizeof text);
    unsigned status = 0;

    for (long i = 0; i < size && text[i] != '\n'; i++)
        status = text[i] == ' ' ? 0 : 10 * status + (unsigned)(text[i] - '0');
    return (int)(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

/* The C library tells only its own threads of setuid(), and counts only them to see which is the
 * last. Where /proc cannot tell instead, the thread must not stay. */
UT_UNSANITIZED static bool may_stay(void)
{
    enum { LINKS_WITH_TWO_THREADS = 4 }; /* a main thread that has ended still counts */
    static struct stat tasks;
    static char letter;
    bool has_writer = ut_writer_thread;

    if (UT_BARE_SYSCALL(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0) != 0 ||
        tasks.st_uid != (uid_t)UT_BARE_SYSCALL(SYS_geteuid))
        return false;
    if (tasks.st_nlink == LINKS_WITH_TWO_THREADS + (nlink_t)(has_writer && ut_writer_thread) &&
        UT_BARE_SYSCALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", &letter, 1) == -ENOENT)
        UT_BARE_SYSCALL(SYS_exit_group, exit_status_of_main_thread());
    return true;
}

UT_UNSANITIZED static uint64_t tick_sources(void)
{
    uint64_t until_next = UINT64_MAX;

    if (!__tsan_init)
        ut_journal_writer_start_if_due();
    if (__tsan_init || ut_clock_is_replaced)
        return until_next;
    UT_EACH_SOURCE(source, tick) {
        uint64_t until = source->tick();

        until_next = UT_MIN(until_next, until);
    }
    return until_next;
}

/* Recording may go on after MPI_Finalize, so the thread stays while the results are written. */
UT_UNSANITIZED static int beat(void *unused)
{
    enum { PERIOD_NS = 1000000000 };
    uint64_t due = read_ns(CLOCK_MONOTONIC_RAW) + PERIOD_NS;

    (void)unused;
    ut_bare_thread_begin("unitrace-beat");
    while (ut_gate != UT_GATE_CLOSED) {
        uint32_t wakes = ut_heartbeat_wakes;
        uint64_t now = read_ns(CLOCK_MONOTONIC_RAW);
        bool stops = heartbeat.stops, is_due = stops || now >= due;

        if (is_due && !(ut_gate & UT_GATE_CLOSED))
            store(read_clocks());
        if (stops || (is_due && !may_stay()))
            break;
        due = is_due ? now + PERIOD_NS : due;

        uint64_t until_tick = tick_sources(), rest = UT_MIN(until_tick, due - now);

        UT_BARE_SYSCALL(
            SYS_futex, &ut_heartbeat_wakes, FUTEX_WAIT_PRIVATE, wakes,
            (&(struct timespec){ (time_t)(rest / PERIOD_NS), (long)(rest % PERIOD_NS) }));
    }
    if (ut_writer_thread)
        ut_journal_writer_stop();
    return 0;
}

static bool start_thread(void)
{
    ut_journal_writer_allow();
    heartbeat.stops = false;
    heartbeat.pid = ut_sys_getpid();
    return ut_bare_thread_start(beat, &ut_heartbeat_thread);
}

#else

static bool start_thread(void)
{
    return false;
}

#endif

bool ut_heartbeat_start(void)
{
    if (!heartbeat.stored &&
        (heartbeat.stored = ut_spool_reserve(UT_BLOCK_HEARTBEAT, sizeof *heartbeat.stored)))
        ut_spool_commit();
    return heartbeat.stored && (ut_heartbeat_thread || start_thread());
}

void ut_heartbeat_fork_child(void)
{
    heartbeat.stored = NULL;
    ut_heartbeat_thread = ut_writer_thread = 0;
    ut_journal_writer_allow();
}

pid_t ut_heartbeat_stop(void)
{
    pid_t thread = heartbeat.pid == ut_sys_getpid() ? ut_heartbeat_thread : 0;

    if (thread) {
        heartbeat.stops = true;
        ut_heartbeat_wake();
    }
    return thread;
}
