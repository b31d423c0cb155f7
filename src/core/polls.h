/* Throttled empty polls. Each stays timed in the profile; in the trace, polls that follow each
 * other closely become one interval, and the others are left out. */
#ifndef UT_POLLS_H
#define UT_POLLS_H

#include "core/steps.h"

extern UT_HIDDEN uint64_t ut_poll_gap_ticks;

void ut_polls_add(struct ut_thread *thread, struct ut_spool_node *node, uint64_t start,
                  uint64_t end);

/* The same for a poll that only makes the open series longer; false for any other. The thread must
 * not be metered. */
UT_INLINE bool ut_polls_extend(struct ut_thread *thread, struct ut_spool_node *node, uint64_t start,
                               uint64_t end)
{
    struct ut_poll_series *series = &thread->polls;

    if (UT_UNLIKELY(!(thread->slow_path_flags & UT_THREAD_POLLING) ||
                    thread->last != series->last || start - series->last > ut_poll_gap_ticks ||
                    end < start || (thread->journal.window && !node->throttled)))
        return false;
    ut_node_open(node, start);
    ut_node_close(node, end);
    thread->last = series->last = end;
    return true;
}

#endif
