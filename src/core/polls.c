#include "core/polls.h"

#include "core/blocks.h"

/* Untimed polls last about this long in all, and are at most this many, less up to a quarter. */
enum { UNTIMED_NS = 6000, MOST_UNTIMED = 256, LEAST_UNTIMED = 4 };

/* A loop must have made this many tight polls in a row for each untimed one that follows. */
enum { TIGHT_PER_UNTIMED = 4 };

/* Slow polls that may have been missed make all be timed for this many times as long. */
enum { TIMED_PER_MISSED = 16 };

uint64_t ut_poll_gap_ticks;

static uint64_t untimed_ticks, clock_ticks;

void ut_polls_configure(void)
{
    enum { READINGS = 16 };

    ut_poll_gap_ticks = ut_clock_ticks_in(UT_POLL_GAP_NS);
    untimed_ticks = ut_poll_gap_ticks * UNTIMED_NS / UT_POLL_GAP_NS;
    clock_ticks = UINT64_MAX;
    for (int i = 0; i < 4; i++) {
        uint64_t first = ut_clock_now(), last = first;

        for (int reading = 0; reading < READINGS; reading++)
            last = ut_clock_now();
        clock_ticks = UT_MIN(clock_ticks, (last - first) / READINGS);
    }
}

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

/* A slow poll that is seen stands for as many as there are untimed ones, or for a jiffy of them. */
static void note_duration(struct ut_untimed_polls *untimed, uint64_t start, uint64_t end)
{
    uint64_t missed = (end - start) * (1 + untimed->allowed);

    if (UT_UNLIKELY(end > start + ut_poll_gap_ticks) && untimed->jiffy != 0)
        untimed->timed_until = UT_MAX(untimed->timed_until,
                                      end + TIMED_PER_MISSED * UT_MIN(missed, ut_jiffy_length()));
}

static void note_untimed(struct ut_thread *thread, const struct ut_spool_node *node, uint32_t count)
{
    struct ut_spool_untimed *stored = ut_block_find(&thread->untimed.by_node, node->index);
    struct ut_spool_untimed first = { thread->tree.location->index, node->index, count };

    if (UT_LIKELY(stored))
        stored->polls += count;
    else
        ut_block_add_to(&thread->untimed.by_node, node->index, UT_BLOCK_UNTIMED, &first,
                        sizeof first);
}

/* Makes the untimed polls a part of the series, and gives them the time of a timed one each. They
 * have ended by `until`; with `is_next_poll`, they should have lasted until then. */
static void settle(struct ut_thread *thread, uint64_t until, bool is_next_poll)
{
    struct ut_poll_series *series = &thread->polls;
    struct ut_untimed_polls *untimed = &thread->untimed;
    uint32_t count = untimed->allowed - untimed->left;
    uint64_t elapsed = UT_MAX(until, series->last) - series->last;
    uint64_t ticks = UT_MIN(count * untimed->period, elapsed);

    untimed->allowed = untimed->left = 0;
    untimed->has_guessed = false;
    thread->slow_path_flags &= ~UT_THREAD_SPINNING;
    if (count == 0)
        return;
    if (is_next_poll && elapsed > ticks + ticks / 4 + series->tight_gap) {
        untimed->run = 0;
    } else if (is_next_poll) {
        ticks = elapsed;
        untimed->period = elapsed / count;
        untimed->run += count;
    }
    ut_node_add_ticks(untimed->node, (int64_t)UT_MIN(count * untimed->duration, ticks));
    note_untimed(thread, untimed->node, count);
    series->last += ticks;
    ut_thread_stamp(thread, series->last);
}

/* A slow poll is far likelier than work before it, since the loop has had none so far. */
uint64_t ut_polls_guess_start(struct ut_thread *thread, uint64_t end, bool may_be_slow)
{
    struct ut_untimed_polls *untimed = &thread->untimed;
    uint64_t start = thread->polls.last + (untimed->allowed - untimed->left) * untimed->period;

    start = UT_MIN(UT_MAX(start, thread->last), end - untimed->duration);
    untimed->has_guessed = untimed->allowed > 0;
    if (may_be_slow)
        note_duration(untimed, start, end);
    return start;
}

/* The number varies, so that the timed poll is not always the same one of the loop. */
static void allow_untimed(struct ut_thread *thread)
{
    struct ut_untimed_polls *untimed = &thread->untimed;
    uint64_t run = ++untimed->run, most = UT_MIN(run / TIGHT_PER_UNTIMED, MOST_UNTIMED);

    if (most < LEAST_UNTIMED || thread->polls.last < untimed->timed_until ||
        thread->slow_path_flags & UT_THREAD_METERED)
        return;
    if (UT_UNLIKELY(untimed->jiffy == 0))
        ut_jiffy_length(); /* finds the coarse clock */
    untimed->jiffy = ut_jiffy_now();
    most = UT_MIN(most, untimed_ticks / UT_MAX(untimed->period, 1));
    if (most < LEAST_UNTIMED || untimed->jiffy == UT_NO_JIFFY)
        return;
    untimed->allowed = untimed->left =
        (uint32_t)(most - (most * (ut_hash_word(thread->polls.last) % 16) >> 6));
    thread->slow_path_flags |= UT_THREAD_SPINNING;
}

void ut_polls_end(struct ut_thread *thread)
{
    if (thread->slow_path_flags & UT_THREAD_SPINNING)
        settle(thread, ut_clock_now(), false);
    if (thread->slow_path_flags & UT_THREAD_POLLING) {
        thread->slow_path_flags &= ~UT_THREAD_POLLING;
        ut_meter_log(thread);
        ut_journal_append(&thread->journal, UT_EVENT_LEAVE, thread->polls.region,
                          thread->polls.last, NULL, 0);
    }
}

void ut_polls_reset(struct ut_thread *thread)
{
    ut_polls_end(thread);
    UT_EACH_SLOT(slot, thread->untimed.by_node)
        ((struct ut_spool_untimed *)slot->pointer)->polls = 0;
}

void ut_polls_excuse(struct ut_thread *thread, uint64_t start, uint64_t end)
{
    if (thread->slow_path_flags & UT_THREAD_SPINNING)
        settle(thread, start, false);

    uint64_t idle_until = ut_polls_idle_until(&thread->polls);
    bool follows_poll = thread->last <= idle_until || thread->last >= start;

    if (thread->polls.last && follows_poll && start <= idle_until + gap_ticks(UT_WAKE_UP_NS))
        thread->polls.woken = UT_MAX(end, thread->last);
}

void ut_polls_add(struct ut_thread *thread, struct ut_spool_node *node, uint64_t start,
                  uint64_t end)
{
    struct ut_poll_series *series = &thread->polls;
    struct ut_untimed_polls *untimed = &thread->untimed;
    bool has_period = untimed->allowed > untimed->left;

    if (!untimed->has_guessed) {
        untimed->node = node;
        untimed->duration = UT_MAX(end, start + clock_ticks) - start - clock_ticks;
        note_duration(untimed, start, end);
    }
    if (thread->slow_path_flags & UT_THREAD_SPINNING)
        settle(thread, start, true);

    uint64_t idle_until = ut_polls_idle_until(series), previous = series->last;
    bool follows_poll = thread->last <= idle_until;
    bool is_tight = thread->last == previous && start - previous <= series->tight_gap;

    ut_meter_charge(thread, node);
    if (thread->last > idle_until || start > idle_until + UT_GAPS_OF_IDLE * ut_poll_gap_ticks)
        series->idle_since = start;
    start = ut_thread_stamp(thread, start);
    end = ut_thread_stamp(thread, end);
    ut_node_open(node, start);
    ut_node_close(node, end);

    if (!goes_on(thread, start)) {
        ut_polls_end(thread);
        series->region = node->region;
        series->first = series->spinning_since = start;
        series->spun = 0;
        series->tight_gap = gap_ticks(UT_TIGHT_POLL_GAP_NS);
    }
    series->last = end;
    if (is_tight) {
        untimed->period = has_period ? untimed->period : end - previous;
        allow_untimed(thread);
    } else if (follows_poll) {
        untimed->run = 0;
    }

    /* Entered as soon as it is long enough, so that a killed job shows where it was spinning. */
    if (!(thread->slow_path_flags & UT_THREAD_POLLING) &&
        end - series->first >= ut_poll_gap_ticks) {
        ut_journal_append(&thread->journal, UT_EVENT_ENTER, series->region, series->first, NULL, 0);
        thread->slow_path_flags |= UT_THREAD_POLLING;
    }
}
