/* Sends the calling thread a signal after each period of its own CPU time, so never while it
 * sleeps. Neither kind of timer keeps a descriptor. Call these inside a ut_guest bracket. */
#ifndef UT_SAMPLING_TIMERS_H
#define UT_SAMPLING_TIMERS_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct ut_timer {
    _Atomic(void *) event; /* a mapping that keeps a perf event alive; or NULL */
    atomic_int posix;      /* the kernel's timer plus 1; or 0 */
};

/* False with errno. */
bool ut_timer_start(struct ut_timer *timer, uint64_t period_ns);

/* A cheap timer that fires only once, and no sooner than the kernel's next tick. */
bool ut_timer_start_once(struct ut_timer *timer, uint64_t after_ns);

/* From any thread, any number of times. */
void ut_timer_stop(struct ut_timer *timer);

/* How many periods a signal stands for; 0 if it is not a timer's. */
uint32_t ut_timer_periods(const siginfo_t *info);

#endif
