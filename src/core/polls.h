/* Throttled empty polls. The profile has their number and their time. In the trace, polls that
 * follow each other closely become one interval, and the others are left out.
 *
 * In a tight loop, only a poll every few microseconds reads the clock, and stands for those before
 * it. If those have taken longer than usual, that is taken for work between them. It may have been
 * a slow poll, but the coarse clock soon catches one of those, and all polls are then timed for a
 * while. */
#ifndef UT_POLLS_H
#define UT_POLLS_H

#include "core/coarse_clock.h"
#include "core/thread.h"

extern UT_HIDDEN uint64_t ut_poll_gap_ticks;

/* At the start of recording. */
void ut_polls_configure(void);

void ut_polls_add(struct ut_thread *thread, struct ut_spool_node *node, uint64_t start,
                  uint64_t end);

/* Ends the thread's series, before any other event. */
void ut_polls_end(struct ut_thread *thread);

/* For a thread whose profile is reset. */
void ut_polls_reset(struct ut_thread *thread);

/* Lets the series go on across a sleep, if that has directly followed a poll. Call it inside an
 * event, after the sleep. The trace shows the sleep in the series only if another poll follows. */
void ut_polls_excuse(struct ut_thread *thread, uint64_t start, uint64_t end);

/* The end of the last empty poll, or of the sleep after it. */
UT_INLINE uint64_t ut_polls_idle_until(const volatile struct ut_poll_series *series)
{
    uint64_t last = series->last, woken = series->woken;

    return UT_MAX(last, woken);
}

/* When a poll has begun that must be timed after all. With `may_be_slow`, nothing else is known to
 * have held it up. */
uint64_t ut_polls_guess_start(struct ut_thread *thread, uint64_t end, bool may_be_slow);

#endif
