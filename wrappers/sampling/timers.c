#include "timers.h"

#include "base/syscalls.h"
#include "core/warn.h"
#include "signal_shim.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static size_t page_size(void)
{
    return getauxval(AT_PAGESZ);
}

/* It fires only in the program's own code, so it cannot meet a system call at all. */
static bool start_event(struct ut_timer *timer, uint64_t period_ns, pid_t thread)
{
    struct perf_event_attr wanted = { .type = PERF_TYPE_SOFTWARE,
                                      .size = sizeof wanted,
                                      .config = PERF_COUNT_SW_TASK_CLOCK,
                                      .sample_period = period_ns,
                                      .exclude_kernel = 1,
                                      .exclude_hv = 1 };
    int fd = (int)UT_SYSCALL(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

    if (fd < 0)
        return false;

    struct f_owner_ex owner = { F_OWNER_TID, thread };
    bool signals = UT_SYSCALL(SYS_fcntl, fd, F_SETOWN_EX, &owner) == 0 &&
                   UT_SYSCALL(SYS_fcntl, fd, F_SETSIG, UT_SAMPLE_SIGNAL) == 0 &&
                   UT_SYSCALL(SYS_fcntl, fd, F_SETFL, O_ASYNC) == 0;
    void *mapping =
        signals ? ut_sys_mmap(NULL, page_size(), PROT_READ, MAP_SHARED, fd, 0) : MAP_FAILED;

    ut_sys_close(fd);
    timer->event = mapping == MAP_FAILED ? NULL : mapping;
    return timer->event;
}

static bool start_posix(struct ut_timer *timer, uint64_t period_ns, pid_t thread, bool repeats)
{
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = UT_SAMPLE_SIGNAL };
    struct timespec period = { (time_t)(period_ns / 1000000000), (long)(period_ns % 1000000000) };
    struct itimerspec times = { repeats ? period : (struct timespec){ 0 }, period };
    int id = 0;

    event._sigev_un._tid = thread;
    if (UT_SYSCALL(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &id) != 0)
        return false;
    timer->posix = id + 1;
    return UT_SYSCALL(SYS_timer_settime, id, 0, &times, NULL) == 0;
}

bool ut_timer_start(struct ut_timer *timer, uint64_t period_ns)
{
    pid_t thread = ut_sys_gettid();

    if (start_event(timer, period_ns, thread))
        return true;
    if (!start_posix(timer, period_ns, thread, true))
        return false;
    ut_note("the kernel allows no perf event, so samples come at most at the rate of its ticks");
    return true;
}

bool ut_timer_start_once(struct ut_timer *timer, uint64_t after_ns)
{
    return start_posix(timer, after_ns, ut_sys_gettid(), false);
}

void ut_timer_stop(struct ut_timer *timer)
{
    void *event = atomic_exchange(&timer->event, NULL);
    int posix = atomic_exchange(&timer->posix, 0);

    if (event)
        UT_SYSCALL(SYS_munmap, event, page_size());
    if (posix)
        UT_SYSCALL(SYS_timer_delete, posix - 1);
}

uint32_t ut_timer_periods(const siginfo_t *info)
{
    return info->si_code == SI_TIMER ? 1 + (uint32_t)info->si_overrun : info->si_code == POLL_IN;
}
