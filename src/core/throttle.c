#include "core/throttle.h"

#include "base/memory.h"

/* A path's counted visits are reviewed once the coarse clock has moved this often during them. */
enum { JIFFIES_TO_REVIEW = 4 };

/* A path's visits since its last review. */
struct period {
    uint64_t first_visits, first_ticks; /* the node's, when the period began */
    uint64_t guessed_ticks;             /* a jiffy for each move of the clock during a visit */
    bool is_timed;
};

/* Without the coarse clock, no jiffy is ever the known one, and so all visits come this way. */
static void notice_jiffy(struct ut_thread *thread)
{
    struct ut_throttle *throttle = &thread->throttle;
    uint64_t length = ut_jiffy_length(), jiffy = ut_jiffy_now();

    if (jiffy == UT_NO_JIFFY) {
        throttle->jiffy_end = (ut_clock_now() / length + 1) * length;
    } else if (jiffy != throttle->jiffy) {
        throttle->jiffy = jiffy;
        throttle->jiffy_end = ut_clock_now() + length;
    }
}

static struct period *period_of(struct ut_thread *thread, const struct ut_spool_node *node)
{
    struct ut_map_slot *slot = ut_map_find(&thread->throttle.periods, (uintptr_t)node);

    if (slot)
        return slot->pointer;
    slot = ut_thread_obtain(thread, &thread->throttle.periods, (uintptr_t)node);

    struct period *period = slot ? slot->pointer = ut_arena_alloc(sizeof *period) : NULL;

    if (period)
        *period = (struct period){ node->visits - 1, (uint64_t)node->ticks, 0, false };
    return period;
}

/* The program may have reset the node meanwhile. */
static uint64_t growth(uint64_t first, uint64_t now)
{
    return now - UT_MIN(first, now);
}

static uint64_t ticks_in(const struct period *period, const struct ut_spool_node *node)
{
    return growth(period->first_ticks, (uint64_t)node->ticks) + period->guessed_ticks;
}

static void review(struct period *period, struct ut_spool_node *node, uint64_t tiny_ns)
{
    uint64_t mean = ticks_in(period, node) / UT_MAX(growth(period->first_visits, node->visits), 1);
    uint64_t tiny = ut_clock_ticks_in(tiny_ns) + ut_meter.cost_ticks;
    bool is_slow = mean >= (period->is_timed ? tiny : 2 * tiny);

    *period = (struct period){ node->visits, (uint64_t)node->ticks, 0, is_slow };
    if (!is_slow)
        node->throttled &= ~UT_UNDER_REVIEW;
}

static void note_timed_visit(struct ut_spool_node *node)
{
    node->throttled += node->throttled % UT_UNDER_REVIEW < UT_MOST_TIMED_VISITS;
}

void ut_throttle_enter(struct ut_thread *thread, struct ut_spool_node *node, uint64_t tiny_ns)
{
    struct period *period = node->throttled & UT_UNDER_REVIEW ? period_of(thread, node) : NULL;

    if (period && (!period->is_timed || node->visits - period->first_visits >= UT_THROTTLE_VISITS))
        review(period, node, tiny_ns);
    if (period && period->is_timed) {
        note_timed_visit(node);
        ut_thread_enter(thread, node, ut_clock_now());
    } else {
        notice_jiffy(thread);
        ut_throttle_count(thread, node);
    }
}

/* The trace can have the visit only if it has nothing yet that happened during it. */
static void time_afterwards(struct ut_thread *thread, struct ut_spool_node *node, uint64_t start,
                            uint64_t end)
{
    note_timed_visit(node);
    node->visits--;
    if (thread->last <= start && !ut_thread_is_paused(thread)) {
        ut_thread_enter(thread, node, start);
        ut_thread_leave(thread, end);
    } else {
        ut_node_open(node, start);
        ut_node_close(node, ut_thread_stamp(thread, end));
    }
}

void ut_throttle_leave(struct ut_thread *thread, uint64_t ticks)
{
    struct ut_spool_node *node = thread->tree.current;
    uint64_t start = ut_node_entered(node);
    bool was_counted = ut_node_is_being_counted(node);

    ut_throttle_step_out(thread, node);
    if (!was_counted)
        return;
    notice_jiffy(thread);

    struct period *period = start < thread->throttle.jiffy_end ? period_of(thread, node) : NULL;

    if (!period)
        return;
    /* A visit that has merely met the end of a jiffy may be one of millions of tiny ones. */
    if (ticks > start + ut_jiffy_length() / 4)
        time_afterwards(thread, node, start, ticks);
    period->guessed_ticks += ut_jiffy_length();
    if (ticks_in(period, node) >= JIFFIES_TO_REVIEW * ut_jiffy_length())
        node->throttled |= UT_UNDER_REVIEW;
}
