#include "code/loader_lock.h"

#include "base/syscalls.h"

#include <stdatomic.h>
#include <time.h>

enum { LONGEST_WAIT_NS = 1000000000 };

static atomic_uint forking, holding_off; /* threads */

/* A signal handler must not wait for the thread that it has interrupted. */
static UT_THREAD_LOCAL volatile unsigned depth;

/* The deadline starts as 0. */
static bool waits_on(uint64_t *deadline)
{
    struct timespec time = { 0 };

    UT_SYSCALL(SYS_clock_gettime, CLOCK_MONOTONIC_RAW, &time);

    uint64_t now = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;

    if (*deadline == 0)
        *deadline = now + LONGEST_WAIT_NS;
    ut_sys_sched_yield();
    return now < *deadline;
}

void ut_loader_use_begin(void)
{
    uint64_t deadline = 0;

    if (depth++ > 0)
        return;
    holding_off++;
    for (bool is_patient = true; forking && is_patient; holding_off++) {
        holding_off--;
        while (forking && (is_patient = waits_on(&deadline)))
            continue;
    }
}

void ut_loader_use_end(void)
{
    if (depth == 1)
        holding_off--;
    depth--;
}

void ut_loader_before_fork(void)
{
    unsigned own = depth++ > 0;
    uint64_t deadline = 0;

    forking++;
    while (holding_off > own && waits_on(&deadline))
        continue;
}

void ut_loader_after_fork_in_parent(void)
{
    forking--;
    depth--;
}

void ut_loader_after_fork_in_child(void)
{
    forking = 0;
    holding_off = --depth > 0;
}
