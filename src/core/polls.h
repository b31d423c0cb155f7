/* Throttled empty polls. Each stays timed in the profile; in the trace, polls that follow each
 * other closely become one interval, and the others are left out. */
#ifndef UT_POLLS_H
#define UT_POLLS_H

#include "core/steps.h"

extern UT_HIDDEN uint64_t ut_poll_gap_ticks;

void ut_polls_add(struct ut_thread *thread, struct ut_spool_node *node, uint64_t start,
                  uint64_t end);

/* Lets the series go on across a sleep, if that has directly followed a poll. Call it inside an
 * event, after the sleep. The trace shows the sleep in the series only if another poll follows. */
void ut_polls_excuse(struct ut_thread *thread, uint64_t start, uint64_t end);

/* The end of the last empty poll, or of the sleep after it. */
UT_INLINE uint64_t ut_polls_idle_until(const volatile struct ut_poll_series *series)
{
    uint64_t last = series->last, woken = series->woken;

    return UT_MAX(last, woken);
}

/* Like ut_polls_add, for a poll that only makes the open series longer; false for any other. The
 * thread must not be metered. */
UT_INLINE bool ut_polls_extend(struct ut_thread *thread, struct ut_spool_node *node, uint64_t start,
                               uint64_t end)
{
    struct ut_poll_series *series = &thread->polls;

    if (UT_UNLIKELY(!(thread->slow_path_flags & UT_THREAD_POLLING) ||
                    thread->last != series->last || start - series->last > series->tight_gap ||
                    end < start || (thread->journal.window && !node->throttled)))
        return false;
    ut_node_open(node, start);
    ut_node_close(node, end);
    thread->last = series->last = end;
    return true;
}

#endif
