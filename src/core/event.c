#include "core/event.h"

#include "base/guest.h"
#include "base/stack.h"
#include "core/fibres.h"
#include "core/locations.h"
#include "core/pause.h"
#include "core/source.h"
#include "spool/writer.h"

/* Unwinding is slow, so of a handler's many events ever fewer pay for it. */
static bool may_unwind(struct ut_thread *thread)
{
    enum { FEW_EVENTS = 16 };
    struct ut_dropped_events *dropped = &thread->dropped;

    if (dropped->since != thread->last)
        *dropped = (struct ut_dropped_events){ .since = thread->last };
    return ++dropped->count < FEW_EVENTS || (dropped->count & (dropped->count - 1)) == 0;
}

/* Clears the busy mark of an event that a jump has left; false if that event may still go on.
 * A handler's frames lie well below what it has interrupted, or on a stack of their own. So do
 * those of a deep call after a jump, which only unwinding tells from them. */
static UT_NOINLINE bool clear_after_jump(struct ut_thread *thread)
{
    enum { LESS_THAN_A_SIGNAL_FRAME = 384 };
    bool is_near = ut_stack_pointer() + LESS_THAN_A_SIGNAL_FRAME > thread->busy;
    struct ut_guest guest;

    if (ut_muted || !(is_near || may_unwind(thread)) || ut_stack_is_for_signals())
        return false;
    ut_guest_begin(&guest); /* the next jump may come sooner than unwinding ends */

    bool was_left = is_near || ut_unwind_finds_only_calls_below(thread->busy);

    if (was_left) {
        thread->slow_path_flags |= UT_THREAD_JUMPED;
        ut_event_end_quickly(thread);
    }
    ut_guest_end(&guest);
    return was_left;
}

/* The event may have stopped between leaving a node and closing it. */
static void repair(struct ut_thread *thread)
{
    for (size_t i = 0; i <= thread->tree.slot_mask; i++) {
        struct ut_spool_node *node = thread->tree.slots[i];

        if (node && node->parent_address == thread->tree.current && ut_node_is_open(node))
            ut_node_close(node, thread->last);
    }
    ut_journal_repair(&thread->journal);
    if (ut_meter.repair)
        ut_meter.repair(thread);
    ut_spool_note_gap(UT_GAP_INTERRUPTED);
    thread->dropped.count = 0;
    thread->slow_path_flags &= ~UT_THREAD_JUMPED;
}

struct ut_thread *ut_event_begin_slowly(enum ut_trigger trigger)
{
    if (ut_self_is_stand_in() || !ut_process_records(trigger))
        return NULL;

    /* A wrapped call that is under way belongs to the old location. */
    bool is_replaced =
        ut_self.thread && ut_self.thread->slow_path_flags & UT_THREAD_REPLACED && !ut_self.wrapper;

    if ((!ut_self.thread || is_replaced) && trigger == UT_TRIGGER_LIBC &&
        !ut_locations_can_adopt_under_lock()) {
        ut_spool_note_gap(UT_GAP_THREADS | UT_GAP_LOCKS);
        return NULL;
    }

    struct ut_thread *thread = is_replaced      ? ut_locations_replace()
                               : ut_self.thread ? ut_self.thread
                                                : ut_locations_adopt();

    if (thread->slow_path_flags & UT_THREAD_ENDED)
        return NULL;
    if (atomic_load_explicit(&thread->busy, memory_order_relaxed) && !clear_after_jump(thread)) {
        ut_spool_note_gap(UT_GAP_INTERRUPTED);
        return NULL;
    }
    if (!ut_thread_claim_after_news(thread))
        return NULL;
    if (thread->slow_path_flags & UT_THREAD_JUMPED)
        repair(thread);
    if (ut_thread_is_paused(thread) != !!(ut_process_gate() & UT_GATE_PAUSED))
        ut_pause_catch_up(thread);
    if (!ut_stack_range_has(thread->stack, ut_stack_pointer()) && !ut_guest_is_open())
        ut_fibres_follow(thread);
    return thread;
}

void ut_event_end_slowly(struct ut_thread *thread)
{
    if (thread->pause_is_lifted)
        ut_pause_log(thread);
    if (thread->meter_is_stopped)
        ut_meter.restart(thread);
}
