/* The thread is made by clone, unknown to the C library. After pthread_create, a serial program
 * would pay for locks in malloc, stdio and shared_ptr, and its profile would no longer be true.
 * The price is that the thread has only zeroed thread-local storage, and so can call no more than
 * an event may. */
#include "runtime/heartbeat.h"

#include "base/arch/jumps.h"
#include "base/guest.h"
#include "base/memory.h"
#include "base/syscalls.h"
#include "core/clock.h"
#include "core/source.h"
#include "spool/writer.h"

#include <linux/futex.h>
#include <locale.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

/* A sanitizer does not know the thread either. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))

static struct {
    struct ut_spool_heartbeat *stored;
    pid_t pid; /* a forked child has no thread */
    atomic_bool stops;
} heartbeat;

UNSANITIZED static void store(struct ut_clock_reading reading)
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

UNSANITIZED static uint64_t read_ns(clockid_t clock)
{
    struct timespec time = { 0 };

    UT_BARE_SYSCALL(SYS_clock_gettime, clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* As ut_clock_read_all does it, but without the C library. */
UNSANITIZED static struct ut_clock_reading read_clocks(void)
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
UNSANITIZED static int exit_status_of_main_thread(void)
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
UNSANITIZED static bool may_stay(void)
{
    enum { LINKS_WITH_TWO_THREADS = 4 }; /* a main thread that has ended still counts */
    static struct stat tasks;
    static char letter;

    if (UT_BARE_SYSCALL(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0) != 0 ||
        tasks.st_uid != (uid_t)UT_BARE_SYSCALL(SYS_geteuid))
        return false;
    if (tasks.st_nlink == LINKS_WITH_TWO_THREADS &&
        UT_BARE_SYSCALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", &letter, 1) == -ENOENT)
        UT_BARE_SYSCALL(SYS_exit_group, exit_status_of_main_thread());
    return true;
}

/* ThreadSanitizer cannot run code on a thread that it does not know. */
__attribute__((weak, visibility("default"))) void __tsan_init(void);

UNSANITIZED static uint64_t tick_sources(void)
{
    uint64_t until_next = UINT64_MAX;

    if (__tsan_init || ut_clock_is_replaced)
        return until_next;
    UT_EACH_SOURCE(source, tick) {
        uint64_t until = source->tick();

        until_next = UT_MIN(until_next, until);
    }
    return until_next;
}

/* Recording may go on after MPI_Finalize, so the thread stays while the results are written. */
UNSANITIZED static int beat(void *unused)
{
    enum { PERIOD_NS = 1000000000 };
    uint64_t due = read_ns(CLOCK_MONOTONIC_RAW) + PERIOD_NS;

    (void)unused;
    UT_BARE_SYSCALL(SYS_prctl, PR_SET_NAME, "unitrace-beat");
    if (!__tsan_init) {
        uselocale(LC_GLOBAL_LOCALE);
        ut_muted = UT_MUTED_BIT;
    }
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
    return 0;
}

static size_t distance_from_thread_pointer(const volatile void *variable)
{
    uintptr_t pointer = (uintptr_t)ut_thread_pointer(), address = (uintptr_t)variable;

    return UT_MAX(pointer, address) - UT_MIN(pointer, address);
}

/* Variables lie on one side of the thread pointer, and the C library's record of the thread on the
 * other. Most of the pages stay untouched. Gives the top of the stack, or NULL. */
static char *allocate_thread(char **thread_pointer)
{
    enum { STACK = 128 * 1024, MARGIN = 64 * 1024 };
    size_t side =
        UT_MAX(distance_from_thread_pointer(&errno), distance_from_thread_pointer(&ut_muted));

    side = UT_ROUND_UP(side + MARGIN, MARGIN);

    char *pages = ut_pages_alloc(STACK + 2 * side);

    if (!pages)
        return NULL;
    *thread_pointer = pages + STACK + side;
    ut_thread_record_prepare((void *)*thread_pointer);
    return pages + STACK;
}

/* The C library's clone under its other name, which ThreadSanitizer does not take for a fork. */
__typeof__(clone) __clone; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static bool start_thread(void)
{
    enum {
        AS_THREAD = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                    CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID
    };
    uint64_t all = UINT64_MAX, before = 0;
    char *thread_pointer = NULL, *stack_top = allocate_thread(&thread_pointer);

    if (!stack_top)
        return false;
    heartbeat.stops = false;
    heartbeat.pid = ut_sys_getpid();
    UT_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);

    int thread = __clone(beat, stack_top, AS_THREAD, NULL, &ut_heartbeat_thread, thread_pointer,
                         &ut_heartbeat_thread);

    UT_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
    return thread > 0;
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
    ut_heartbeat_thread = 0;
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
