#include "runtime/calibration.h"

#include "base/memory.h"
#include "core/event.h"
#include "core/throttle.h"
#include "spool/writer.h"

enum { BATCHES = 8, BATCH = 125, SLOTS = 4, REGION = 1 };

/* A thread with one path, outside the spool. All batches fit into its window. */
struct stand_in {
    struct ut_thread thread;
    struct ut_spool_location location;
    struct ut_spool_node root, child, *slots[SLOTS];
    struct ut_spool_window window;
};

_Static_assert((size_t)BATCHES *BATCH * 2 * UT_LONG_EVENT_WORDS(0) < UT_JOURNAL_LIMIT / 2,
               "no flush");

static struct ut_spool_costs costs;

static UT_NOINLINE void enter(struct ut_thread *thread, bool is_timed)
{
    ut_thread_mark_busy(thread);

    struct ut_spool_node *child = ut_calltree_find(&thread->tree, REGION);

    if (is_timed)
        ut_thread_step_in(thread, child, ut_clock_now());
    else if (ut_throttle_only_counts(thread, child))
        ut_throttle_count(thread, child);
    ut_event_end_quickly(thread);
}

static UT_NOINLINE void leave(struct ut_thread *thread, bool is_timed)
{
    ut_thread_mark_busy(thread);
    if (is_timed)
        ut_thread_step_out(thread, ut_clock_now());
    else if (ut_throttle_was_brief(thread, thread->tree.current))
        ut_throttle_step_out(thread, thread->tree.current);
    ut_event_end_quickly(thread);
}

static uint64_t time_batch(struct ut_thread *thread, bool is_timed)
{
    uint64_t start = thread->journal.last = ut_clock_now();

    for (int i = 0; i < BATCH; i++) {
        enter(thread, is_timed);
        leave(thread, is_timed);
    }
    return ut_clock_now() - start;
}

static void prepare(struct stand_in *stand_in)
{
    struct ut_thread *thread = &stand_in->thread;

    stand_in->child = (struct ut_spool_node){ REGION, .parent_address = &stand_in->root };
    thread->tree = (struct ut_calltree){ &stand_in->root, stand_in->slots, .slot_mask = SLOTS - 1 };
    *ut_calltree_slot(&thread->tree, &stand_in->root, REGION) = &stand_in->child;
    thread->throttle.jiffy = ut_jiffy_now();
    thread->journal.location = &stand_in->location;
    if (ut_spool_header->mode == UT_MODE_TRACE)
        ut_journal_use_window(&thread->journal, &stand_in->window);
}

static uint64_t per_thousand(uint64_t batch_ticks, uint64_t added_to_each)
{
    return batch_ticks * UT_COSTED_VISITS / BATCH + added_to_each * UT_COSTED_VISITS;
}

void ut_calibrate(void)
{
    struct stand_in *stand_in = ut_pages_alloc(sizeof *stand_in);
    uint64_t timed = UINT64_MAX, inner = UINT64_MAX, counted = UINT64_MAX;

    if (!stand_in)
        return;
    prepare(stand_in);
    /* The quickest batch is the one that nothing has interrupted. */
    for (int i = 0; i < BATCHES; i++) {
        stand_in->child.ticks = 0;

        uint64_t with_clock = time_batch(&stand_in->thread, true);
        uint64_t without = time_batch(&stand_in->thread, false);

        timed = UT_MIN(timed, with_clock);
        inner = UT_MIN(inner, (uint64_t)stand_in->child.ticks);
        counted = UT_MIN(counted, without);
    }
    ut_pages_free(stand_in, sizeof *stand_in);

    costs = (struct ut_spool_costs){ per_thousand(timed, ut_meter.cost_ticks),
                                     per_thousand(inner, ut_meter.cost_ticks / 2),
                                     per_thousand(counted, 0) };
    ut_calibration_inherit();
}

void ut_calibration_inherit(void)
{
    if (costs.timed)
        ut_spool_add(UT_BLOCK_COSTS, &costs, sizeof costs);
}
