#include "core/polls.h"

uint64_t ut_poll_gap_ticks;

void ut_polls_add(struct ut_thread *thread, struct ut_spool_node *node, uint64_t start,
                  uint64_t end)
{
    struct ut_poll_series *series = &thread->polls;

    ut_meter_charge(thread, node);
    if (thread->last != series->last || start > series->last + UT_GAPS_OF_IDLE * ut_poll_gap_ticks)
        series->idle_since = start;
    start = ut_thread_stamp(thread, start);
    end = ut_thread_stamp(thread, end);
    ut_node_open(node, start);
    ut_node_close(node, end);

    if (start - series->last > ut_poll_gap_ticks || thread->journal.last > series->first) {
        ut_thread_end_polls(thread);
        series->region = node->region;
        series->first = start;
    }
    series->last = end;

    /* Entered as soon as it is long enough, so that a killed job shows where it was spinning. */
    if (!(thread->slow_path_flags & UT_THREAD_POLLING) &&
        end - series->first >= ut_poll_gap_ticks) {
        ut_journal_append(&thread->journal, UT_EVENT_ENTER, series->region, series->first, NULL, 0);
        thread->slow_path_flags |= UT_THREAD_POLLING;
    }
}
