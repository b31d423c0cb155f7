#include "core/thread.h"

#include "base/descriptors.h"
#include "base/guest.h"
#include "base/stack.h"
#include "core/fibres.h"
#include "core/locations.h"
#include "core/pause.h"
#include "papi/thread_meter.h"
#include "spool/writer.h"

UT_THREAD_LOCAL struct ut_self ut_self;
uint64_t ut_descriptor_check_ticks;

/* A handler's frames lie well below what it has interrupted, or on a stack of their own. */
static bool was_left_by_jump(const struct ut_thread *thread)
{
    enum { LESS_THAN_A_SIGNAL_FRAME = 384 };

    return !ut_self.muted && ut_stack_pointer() + LESS_THAN_A_SIGNAL_FRAME > thread->busy &&
           !ut_stack_is_for_signals();
}

/* The event may have stopped between leaving a node and closing it. */
static void repair(struct ut_thread *thread)
{
    for (size_t i = 0; i <= thread->tree.slot_mask; i++) {
        struct ut_spool_node *node = thread->tree.slots[i];

        if (node && node->parent_address == thread->tree.current && ut_node_is_open(node))
            ut_node_close(node, thread->last);
    }
    ut_meter_repair(thread);
    ut_spool_note_gap(UT_GAP_INTERRUPTED);
}

struct ut_thread *ut_thread_open_slowly(enum ut_source source)
{
    if (!ut_process_records(source))
        return NULL;
    if (!ut_self.thread && source == UT_SOURCE_ANYONE && !ut_locations_can_adopt_under_lock()) {
        ut_spool_note_gap(UT_GAP_THREADS | UT_GAP_LOCKS);
        return NULL;
    }

    struct ut_thread *thread = ut_self.thread ? ut_self.thread : ut_locations_adopt();

    if (thread->detour & UT_DETOUR_ENDED)
        return NULL;

    bool is_busy = atomic_load_explicit(&thread->busy, memory_order_relaxed);

    if (is_busy && !was_left_by_jump(thread)) {
        ut_spool_note_gap(UT_GAP_INTERRUPTED);
        return NULL;
    }
    if (!ut_thread_claim(thread))
        return NULL;
    if (is_busy)
        repair(thread);
    if (!(thread->detour & UT_DETOUR_PAUSED) != !(ut_process_gate() & UT_GATE_PAUSED))
        ut_pause_catch_up(thread);
    if (!ut_stack_range_has(thread->stack, ut_stack_pointer()) && ut_guest_depth == 0)
        ut_fibres_follow(thread);
    return thread;
}

void ut_thread_give_up(struct ut_thread *thread)
{
    thread->detour |= UT_DETOUR_ENDED;
    ut_spool_note_gap(UT_GAP_NO_MEMORY | UT_GAP_MESSAGES | UT_GAP_THREADS | UT_GAP_LOCKS);
}

struct ut_spool_node *ut_thread_add_child(struct ut_thread *thread, struct ut_spool_node *parent,
                                          uint32_t region)
{
    ut_meter_stop(thread);

    struct ut_spool_node *child = ut_calltree_add(&thread->tree, parent, region);

    if (!child)
        ut_thread_give_up(thread);
    return child;
}

bool ut_thread_trusts_descriptors(struct ut_thread *thread)
{
    uint64_t now = ut_clock_now();

    if (now - thread->descriptors_checked < ut_descriptor_check_ticks)
        return true;
    thread->descriptors_checked = ut_descriptors_are_intact() ? now : 0;
    return thread->descriptors_checked != 0;
}
