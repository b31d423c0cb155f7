/* Throttled empty polls. Each stays timed in the profile; in the trace, polls that follow each
 * other closely become one interval, and the others are left out. */
#ifndef UT_POLLS_H
#define UT_POLLS_H

#include "core/thread.h"

extern UT_HIDDEN uint64_t ut_poll_gap_ticks;

void ut_polls_add(struct ut_thread *thread, struct ut_spool_node *node, uint64_t start,
                  uint64_t end);

/* The same for a poll that only makes the open series longer; false for any other. The thread must
 * not be metered. */
UT_INLINE bool ut_polls_extend(struct ut_thread *thread, struct ut_spool_node *node, uint64_t start,
                               uint64_t end)
{
    struct ut_poll_series *series = &thread->polls;

    if (UT_UNLIKELY(!(thread->detour & UT_DETOUR_POLLING) || thread->last != series->last ||
                    start - series->last > ut_poll_gap_ticks || end < start ||
                    (thread->journal.window && !node->throttled)))
        return false;
    ut_node_open(node, start);
    ut_node_close(node, end);
    thread->last = series->last = end;
    return true;
}

/* Must precede any other event in the journal. */
UT_INLINE void ut_polls_end(struct ut_thread *thread)
{
    if (UT_UNLIKELY(thread->detour & UT_DETOUR_POLLING)) {
        thread->detour &= ~UT_DETOUR_POLLING;
        ut_meter_log(thread);
        ut_journal_append(&thread->journal, UT_EVENT_LEAVE, thread->polls.region,
                          thread->polls.last, NULL, 0);
    }
}

#endif
