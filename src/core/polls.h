/* Throttled empty polls. Each stays timed in the profile; in the trace, polls that follow each
 * other closely become one interval, and the others are left out. */
#ifndef UT_POLLS_H
#define UT_POLLS_H

#include "core/thread.h"

/* A longer gap between two polls is work, not waiting. A shorter series is not traced. */
enum { UT_POLL_GAP_NS = 100000 };
extern UT_HIDDEN uint64_t ut_poll_gap_ticks;

void ut_polls_add(struct ut_thread *thread, struct ut_spool_node *node, uint64_t start,
                  uint64_t end);

/* Must precede any other event in the journal. */
UT_INLINE void ut_polls_end(struct ut_thread *thread)
{
    if (UT_UNLIKELY(thread->detour & UT_DETOUR_POLLING)) {
        thread->detour &= ~UT_DETOUR_POLLING;
        ut_journal_append(&thread->journal, UT_EVENT_LEAVE, thread->polls.region,
                          thread->polls.last, NULL, 0);
    }
}

#endif
