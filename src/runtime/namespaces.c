/* unshare and setns refuse some namespaces to a process with several threads. A refusal changes
 * nothing, so the call is made again without the library's own threads. */
#include "base/guest.h"
#include "base/syscalls.h"
#include "code/next.h"
#include "core/process.h"
#include "core/warn.h"
#include "monitor/monitor.h"
#include "runtime/heartbeat.h"

#include <stdarg.h>
#include <time.h>

/* setns gives the second for a time namespace. */
static bool may_be_about_threads(long result)
{
    return result == -1 && (errno == EINVAL || errno == EUSERS);
}

/* Without /proc, it is worth a try. */
static bool program_has_one_thread(void)
{
    enum { LINKS_WITHOUT_THREADS = 2 };
    unsigned ours = ut_count_bare_threads() + ut_monitor_has_thread();
    struct stat tasks;

    return ut_sys_stat("/proc/self/task", &tasks) != 0 ||
           tasks.st_nlink <= LINKS_WITHOUT_THREADS + 1 + ours;
}

/* A thread counts until the kernel has released it, which is later than pthread_join returns. The
 * monitor may first have to finish a checkpoint. */
static bool await_release(pid_t thread)
{
    enum { PAUSE_NS = 1000000, MOST_PAUSES = 30000 };

    for (int i = 0;
         thread && i < MOST_PAUSES && UT_SYSCALL(SYS_tgkill, ut_sys_getpid(), thread, 0) == 0; i++)
        UT_SYSCALL(SYS_nanosleep, &(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
    return thread != 0;
}

/* A process whose children go to another PID namespace can start no thread. */
static void restart_threads(bool had_heartbeat, bool had_monitor)
{
    struct ut_guest guest;

    ut_guest_begin(&guest);
    if (had_heartbeat && !ut_heartbeat_start())
        ut_note("no thread could start after the program had changed its namespaces, so after a "
                "kill its time ends with its last event");
    if (had_monitor && !ut_monitor_resume())
        ut_warn("no thread could start after the program had changed its namespaces, so there are "
                "no more checkpoints, samples of the monitor or news of hangs");
    ut_guest_end(&guest);
}

/* The end of the bracket asks for pending signals. That takes the lock under which the kernel
 * releases a thread, so the release is then complete. */
static long repeat_alone(long number, long first, long second, int errno_before)
{
    struct ut_guest guest;

    ut_guest_begin(&guest);

    bool is_alone = program_has_one_thread();
    bool had_monitor = is_alone && await_release(ut_monitor_pause());
    pid_t writer = is_alone ? ut_writer_thread : 0;
    bool had_heartbeat = is_alone && await_release(ut_heartbeat_stop());

    await_release(writer);
    ut_guest_end(&guest);
    if (!had_monitor && !had_heartbeat)
        return -1;
    errno = errno_before;

    long result = UT_SYSCALL(number, first, second);

    if (!(ut_process_gate() & UT_GATE_CLOSED))
        restart_threads(had_heartbeat, had_monitor);
    return result;
}

UT_WRAPPER(int, unshare, int flags)
{
    int errno_before = errno, result = UT_NEXT(unshare)(flags);

    return may_be_about_threads(result) ? (int)repeat_alone(SYS_unshare, flags, 0, errno_before)
                                        : result;
}

UT_WRAPPER(int, setns, int fd, int type)
{
    int errno_before = errno, result = UT_NEXT(setns)(fd, type);

    return may_be_about_threads(result) ? (int)repeat_alone(SYS_setns, fd, type, errno_before)
                                        : result;
}

#if UT_ARCH_HAS_BARE_SYSCALL /* elsewhere UT_SYSCALL would come here */

/* Like the C library's, it takes six arguments however many were given. */
UT_WRAPPER(long, syscall, long number, ...)
{
    __typeof__(&ut_wrapper_syscall) next = (__typeof__(next))next_syscall;
    long words[6];
    va_list list;

    va_start(list, number);
    for (size_t i = 0; i < UT_COUNT_OF(words); i++)
        words[i] = va_arg(list, long);
    va_end(list);

    /* An allocator may call this as it starts, when the next definition cannot be looked up yet. */
    int errno_before = errno;
    long result =
        next ? next(number, words[0], words[1], words[2], words[3], words[4], words[5])
             : UT_SYSCALL(number, words[0], words[1], words[2], words[3], words[4], words[5]);

    return (number == SYS_unshare || number == SYS_setns) && may_be_about_threads(result)
               ? repeat_alone(number, words[0], words[1], errno_before)
               : result;
}

#endif
