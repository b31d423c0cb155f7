#include "code/loader_lock.h"

#include "base/fork_mark.h"
#include "base/syscalls.h"
#include "core/clock.h"
#include "runtime/process.h"
#include "spool/writer.h"

enum { LONGEST_WAIT_NS = 1000000000 };

static atomic_uint forking, holding_off; /* threads */

/* A signal handler must not wait for the thread that it has interrupted. */
static UT_THREAD_LOCAL volatile unsigned depth;

/* The deadline starts as 0. */
static bool waits_on(uint64_t *deadline)
{
    uint64_t now = ut_clock_monotonic_ns();

    if (*deadline == 0)
        *deadline = now + LONGEST_WAIT_NS;
    ut_sys_sched_yield();
    return now < *deadline;
}

void ut_forks_hold_off(void)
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

void ut_forks_allow(void)
{
    if (depth == 1)
        holding_off--;
    depth--;
}

void ut_forks_prepare(void)
{
    unsigned own = depth++ > 0;
    uint64_t deadline = 0;

    forking++;
    while (holding_off > own && waits_on(&deadline))
        continue;
}

void ut_forks_go_on_as_parent(void)
{
    forking--;
    depth--;
}

/* It shares the spool's mappings with its parent. */
void ut_forks_stop_recording(void)
{
    ut_gate = UT_GATE_CLOSED;
    ut_spool_disown();
}

void ut_forks_go_on_as_child(void)
{
    ut_fork_mark_wipe();
    ut_forks_stop_recording();
    forking = 0;
    holding_off = --depth > 0;
}
