/* A thread that sleeps gives no samples, so the calls that mostly sleep note their own stacks. The
 * time until they return then belongs to those. */
#include "code/next.h"
#include "core/calls.h"
#include "core/polls.h"
#include "off_core.h"
#include "samples.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct nap {
    struct ut_thread *thread; /* NULL if it is not recorded */
    uint64_t start_ns, start_ticks;
    bool had_switches; /* a ring may come or go during the call */
};

static struct ut_spool_samples *find_block(struct ut_thread *thread, const void *returns_to)
{
    const struct ut_stack *stack = ut_unwind(&thread->unwinder, UT_MOST_FRAMES);
    size_t ours = 0;

    while (stack && ours < stack->count && stack->frames[ours] != returns_to)
        ours++;

    uint32_t code = stack ? ut_samples_code(ut_sampler_of(thread), thread->unwinder,
                                            stack->frames + ours, stack->count - ours)
                          : 0;

    return ut_samples_block(ut_sampler_of(thread), code);
}

/* `blockings` is how often the call can block. A busy thread has its sampler to itself. */
static struct nap begin(const void *frame, unsigned blockings)
{
    if (blockings == 0 || !ut_sampling_is_on || !ut_self.thread || ut_self.home ||
        ut_self_is_stand_in() || ut_process_gate() || !ut_call_is_by_program(frame))
        return (struct nap){ 0 };

    int saved_errno = errno;
    /* What follows is our own work, which must not look like a gap between a poll and its sleep. */
    uint64_t start_ticks = ut_clock_now();
    struct ut_thread *thread = ut_event_begin(UT_TRIGGER_LIBC);

    if (!thread)
        return (struct nap){ 0 };
    ut_meter_stop(thread);
    ut_sampler_of(thread)->sleep =
        (struct ut_sleep){ .block = find_block(thread, ut_return_address_in(frame)),
                           .wakings_left = blockings };

    bool has_switches = ut_sampler_of(thread)->ring.has_switches;

    ut_event_end(thread);

    struct nap nap = { thread, ut_sampler_clock(), start_ticks, has_switches };

    errno = saved_errno;
    return nap;
}

static void end(const struct nap *nap)
{
    struct ut_thread *thread =
        nap->thread && nap->thread == ut_self.thread ? ut_event_begin(UT_TRIGGER_LIBC) : NULL;

    if (!thread)
        return;

    struct ut_sampler *sampler = ut_sampler_of(thread);
    struct ut_own_work work;

    if (!nap->had_switches || !sampler->ring.has_switches) {
        ut_own_work_begin(&work);
        ut_lock_take(&sampler->lock);
        ut_sampler_take_news(sampler);

        uint64_t ns = sampler->now_ns - nap->start_ns;

        ut_off_core_add_sleep(sampler, ns - UT_MIN(sampler->sleep.accounted_ns, ns));
        ut_lock_drop(&sampler->lock);
        ut_own_work_end(&work);
    }
    sampler->sleep.block = NULL;
    ut_polls_excuse(thread, nap->start_ticks, ut_clock_now());
    ut_event_end(thread);
}

/* A call that returns 0 has slept for `asked`, in nanoseconds. Only then are its pointers known to
 * be valid. */
#define SLEEP(type, name, blockings, asked, parameters, ...)                                       \
    UT_WRAPPER(type, name, UNPACKED parameters)                                                    \
    {                                                                                              \
        struct nap nap __attribute__((cleanup(end))) =                                             \
            begin(__builtin_frame_address(0), blockings);                                          \
        type result = UT_NEXT(name)(__VA_ARGS__);                                                  \
                                                                                                   \
        if (result == 0 && nap.thread && nap.thread == ut_self.thread)                             \
            ut_sampler_of(nap.thread)->sleep.asked_ns = (asked);                                   \
        return result;                                                                             \
    }

#define UNPACKED(...) __VA_ARGS__
#define TIMES const struct timespec *time, struct timespec *left
#define TIME_NS ((uint64_t)time->tv_sec * 1000000000 + (uint64_t)time->tv_nsec)
#define SETS int count, fd_set *reading, fd_set *writing, fd_set *failing

/* clang-format off */
SLEEP(int, nanosleep, 1, TIME_NS, (TIMES), time, left)
SLEEP(int, clock_nanosleep, 1, flags & TIMER_ABSTIME ? 0 : TIME_NS, (clockid_t clock, int flags, TIMES), clock, flags, time, left)
SLEEP(int, usleep, 1, microseconds * UINT64_C(1000), (useconds_t microseconds), microseconds)
SLEEP(unsigned, sleep, 1, seconds * UINT64_C(1000000000), (unsigned seconds), seconds)
SLEEP(int, poll, timeout != 0, (uint64_t)timeout * 1000000, (struct pollfd *fds, nfds_t count, int timeout), fds, count, timeout)
SLEEP(int, epoll_wait, timeout != 0, (uint64_t)timeout * 1000000, (int fd, struct epoll_event *events, int most, int timeout), fd, events, most, timeout)
SLEEP(int, select, !timeout || timeout->tv_sec || timeout->tv_usec, 0, (SETS, struct timeval *timeout), count, reading, writing, failing, timeout)
SLEEP(pid_t, wait, 1, 0, (int *status), status)
SLEEP(pid_t, waitpid, !(options & WNOHANG), 0, (pid_t pid, int *status, int options), pid, status, options)
/* It waits for the shell to start, and then for it to end. */
SLEEP(int, system, 2, 0, (const char *command), command)
/* clang-format on */
