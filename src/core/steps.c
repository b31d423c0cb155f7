#include "core/steps.h"

#include "core/polls.h"
#include "spool/writer.h"

/* The elapsed ticks of a suspended visit that is only counted. */
#define NOT_TIMED UINT64_MAX

/* What was begun before a pause must be seen to end. The trace then resumes until the end of the
 * event, so that each pause in it starts and ends at one depth. */
UT_INLINE void prepare_record(struct ut_thread *thread, uint64_t ticks)
{
    if (UT_LIKELY(!thread->slow_path_flags))
        return;
    ut_meter_stop(thread);
    ut_polls_end(thread);
    if (ut_thread_is_paused(thread) && !thread->pause_is_lifted) {
        ut_journal_append(&thread->journal, UT_EVENT_RESUME, 0, ut_thread_stamp(thread, ticks),
                          NULL, 0);
        thread->pause_is_lifted = true;
    }
}

UT_INLINE void prepare_change_of_path(struct ut_thread *thread, uint64_t ticks)
{
    prepare_record(thread, ticks);
    ut_meter_charge(thread, NULL);
    ut_meter_log(thread);
}

void ut_thread_enter_slowly(struct ut_thread *thread, struct ut_spool_node *child, uint64_t ticks)
{
    prepare_change_of_path(thread, ticks);
    ut_thread_step_in(thread, child, ticks);
}

void ut_thread_leave_slowly(struct ut_thread *thread, uint64_t ticks)
{
    prepare_change_of_path(thread, ticks);
    ut_thread_step_out(thread, ticks);
}

void ut_thread_enter_late(struct ut_thread *thread, struct ut_spool_node *child, uint64_t ticks)
{
    prepare_record(thread, ticks);
    ut_meter_log(thread);
    ut_thread_step_in(thread, child, ticks);
}

static void prepare_untraced_change(struct ut_thread *thread)
{
    ut_polls_end(thread);
    ut_meter_charge(thread, NULL);
}

void ut_thread_enter_untraced(struct ut_thread *thread, struct ut_spool_node *child, uint64_t ticks)
{
    prepare_untraced_change(thread);
    thread->tree.current = child;
    ut_node_open(child, ut_thread_stamp(thread, ticks));
    if (UT_UNLIKELY(!child->throttled)) {
        child->throttled = UT_STILL_TIMED;
        ut_spool_note_gap(UT_GAP_THROTTLED);
    }
}

void ut_thread_leave_untraced(struct ut_thread *thread, uint64_t ticks)
{
    struct ut_spool_node *node = thread->tree.current;

    prepare_untraced_change(thread);
    thread->tree.current = node->parent_address;
    ut_node_close(node, ut_thread_stamp(thread, ticks));
}

void ut_thread_trace_entry(struct ut_thread *thread)
{
    const struct ut_spool_node *node = thread->tree.current;

    prepare_record(thread, 0);
    ut_meter_log(thread);
    ut_journal_append(&thread->journal, UT_EVENT_ENTER, node->region,
                      UT_MAX(node->entered, thread->journal.last), NULL, 0);
}

uint64_t ut_thread_suspend(struct ut_thread *thread, uint64_t now)
{
    struct ut_spool_node *node = thread->tree.current;
    bool is_timed = ut_node_is_open(node);

    prepare_untraced_change(thread);
    if (is_timed)
        ut_node_add_ticks(node, (int64_t)now);
    thread->tree.current = node->parent_address;
    return is_timed ? now - node->entered : NOT_TIMED;
}

void ut_thread_resume(struct ut_thread *thread, struct ut_spool_node *node, uint64_t elapsed,
                      uint64_t now)
{
    thread->tree.current = node;
    if (elapsed != NOT_TIMED) {
        node->entered = now - elapsed;
        ut_node_add_ticks(node, -(int64_t)now);
    }
}

uint64_t ut_thread_log_slowly(struct ut_thread *thread, enum ut_event_type type, uint32_t id,
                              uint64_t ticks, const uint64_t *payload, unsigned payload_words)
{
    prepare_record(thread, ticks);
    return ut_journal_append(&thread->journal, type, id, ut_thread_stamp(thread, ticks), payload,
                             payload_words);
}

struct ut_map_slot *ut_thread_obtain(struct ut_thread *thread, struct ut_map *map, uint64_t key)
{
    struct ut_map_slot *slot = ut_map_find(map, key);

    if (UT_LIKELY(slot))
        return slot;
    ut_meter_stop(thread);
    return ut_map_obtain(map, key);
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
