#include "core/polls.h"

uint64_t ut_poll_gap_ticks;

/* Reading a meter makes each gap longer. */
static uint64_t gap_ticks(uint64_t ns)
{
    return ut_poll_gap_ticks * ns / UT_POLL_GAP_NS + ut_meter.cost_ticks;
}

/* A leaky bucket: spinning fills it, and a gap drains it. */
static bool can_afford(struct ut_poll_series *series, uint64_t start)
{
    uint64_t gap = start - series->last;
    uint64_t spun = UT_MIN(series->spun + series->last - series->spinning_since,
                           UT_REMEMBERED_POLL_GAPS * ut_poll_gap_ticks);

    if (gap > ut_poll_gap_ticks || UT_SPIN_PER_GAP * gap > spun)
        return false;
    series->spun = spun - UT_SPIN_PER_GAP * gap;
    series->spinning_since = start;
    return true;
}

static bool goes_on(struct ut_thread *thread, uint64_t start)
{
    struct ut_poll_series *series = &thread->polls;

    if (thread->journal.last > series->first)
        return false;
    if (series->woken > series->last) {
        series->spinning_since = start;
        return start <= series->woken + gap_ticks(UT_WAKE_UP_NS);
    }
    return start - series->last <= series->tight_gap ||
           (thread->slow_path_flags & UT_THREAD_POLLING && can_afford(series, start));
}

void ut_polls_excuse(struct ut_thread *thread, uint64_t start, uint64_t end)
{
    uint64_t idle_until = ut_polls_idle_until(&thread->polls);
    bool follows_poll = thread->last <= idle_until || thread->last >= start;

    if (thread->polls.last && follows_poll && start <= idle_until + gap_ticks(UT_WAKE_UP_NS))
        thread->polls.woken = UT_MAX(end, thread->last);
}

void ut_polls_add(struct ut_thread *thread, struct ut_spool_node *node, uint64_t start,
                  uint64_t end)
{
    struct ut_poll_series *series = &thread->polls;
    uint64_t idle_until = ut_polls_idle_until(series);

    ut_meter_charge(thread, node);
    if (thread->last > idle_until || start > idle_until + UT_GAPS_OF_IDLE * ut_poll_gap_ticks)
        series->idle_since = start;
    start = ut_thread_stamp(thread, start);
    end = ut_thread_stamp(thread, end);
    ut_node_open(node, start);
    ut_node_close(node, end);

    if (!goes_on(thread, start)) {
        ut_thread_end_polls(thread);
        series->region = node->region;
        series->first = series->spinning_since = start;
        series->spun = 0;
        series->tight_gap = gap_ticks(UT_TIGHT_POLL_GAP_NS);
    }
    series->last = end;

    /* Entered as soon as it is long enough, so that a killed job shows where it was spinning. */
    if (!(thread->slow_path_flags & UT_THREAD_POLLING) &&
        end - series->first >= ut_poll_gap_ticks) {
        ut_journal_append(&thread->journal, UT_EVENT_ENTER, series->region, series->first, NULL, 0);
        thread->slow_path_flags |= UT_THREAD_POLLING;
    }
}
