/* What an event does to its thread, between ut_event_begin and ut_event_end. Each step first does
 * what every event must: it ends a series of polls, lifts a pause and drives the meter. A step
 * takes no lock, makes no system call and allocates nothing, unless something is new or full. */
#ifndef UT_STEPS_H
#define UT_STEPS_H

#include "core/thread.h"

/* These steps are the fast path, for a thread without slow path flags. */
UT_INLINE void ut_thread_step_in(struct ut_thread *thread, struct ut_spool_node *child,
                                 uint64_t ticks)
{
    uint64_t now = ut_thread_stamp(thread, ticks);

    thread->tree.current = child;
    ut_node_open(child, now);
    ut_journal_append(&thread->journal, UT_EVENT_ENTER, child->region, now, NULL, 0);
}

/* Gives the region. */
UT_INLINE uint32_t ut_thread_close_current(struct ut_thread *thread, uint64_t now)
{
    struct ut_spool_node *node = thread->tree.current;

    thread->tree.current = node->parent_address;
    ut_node_close(node, now);
    return node->region;
}

UT_INLINE void ut_thread_step_out(struct ut_thread *thread, uint64_t ticks)
{
    uint64_t now = ut_thread_stamp(thread, ticks);

    ut_journal_append(&thread->journal, UT_EVENT_LEAVE, ut_thread_close_current(thread, now), now,
                      NULL, 0);
}

/* Steps out of a wrapped call. */
UT_INLINE void ut_thread_return(struct ut_thread *thread, uint64_t ticks)
{
    uint64_t now = ut_thread_stamp(thread, ticks);

    ut_journal_append_return(&thread->journal, ut_thread_close_current(thread, now), now);
}

void ut_thread_enter_slowly(struct ut_thread *thread, struct ut_spool_node *child, uint64_t ticks);
void ut_thread_leave_slowly(struct ut_thread *thread, uint64_t ticks);

/* The same for any thread. The second is for a node that is timed; see also ut_nesting_pop. */
static inline void ut_thread_enter(struct ut_thread *thread, struct ut_spool_node *child,
                                   uint64_t ticks)
{
    if (UT_LIKELY(!thread->slow_path_flags))
        ut_thread_step_in(thread, child, ticks);
    else
        ut_thread_enter_slowly(thread, child, ticks);
}

static inline void ut_thread_leave(struct ut_thread *thread, uint64_t ticks)
{
    if (UT_LIKELY(!thread->slow_path_flags))
        ut_thread_step_out(thread, ticks);
    else
        ut_thread_leave_slowly(thread, ticks);
}

/* For a visit that has begun at an earlier event, where the meter was charged. */
void ut_thread_enter_late(struct ut_thread *thread, struct ut_spool_node *child, uint64_t ticks);

/* A visit that is timed, but not traced unless ut_thread_trace_entry is called during it. It is
 * then left like any other. */
void ut_thread_enter_untraced(struct ut_thread *thread, struct ut_spool_node *child,
                              uint64_t ticks);
void ut_thread_leave_untraced(struct ut_thread *thread, uint64_t ticks);
void ut_thread_trace_entry(struct ut_thread *thread);

/* Stops the current node's time and makes its parent current; and undoes that. The first gives the
 * ticks that the visit has taken so far, which the second needs. The trace shows neither. */
uint64_t ut_thread_suspend(struct ut_thread *thread, uint64_t now);
void ut_thread_resume(struct ut_thread *thread, struct ut_spool_node *node, uint64_t elapsed,
                      uint64_t now);

uint64_t ut_thread_log_slowly(struct ut_thread *thread, enum ut_event_type type, uint32_t id,
                              uint64_t ticks, const uint64_t *payload, unsigned payload_words);

/* Adds any other record to the trace. Ticks of 0 stand for the thread's last time stamp.
 * Returns what ut_journal_append does. */
UT_INLINE uint64_t ut_thread_log(struct ut_thread *thread, enum ut_event_type type, uint32_t id,
                                 uint64_t ticks, const uint64_t *payload, unsigned payload_words)
{
    return UT_LIKELY(!thread->slow_path_flags)
               ? ut_journal_append(&thread->journal, type, id, ut_thread_stamp(thread, ticks),
                                   payload, payload_words)
               : ut_thread_log_slowly(thread, type, id, ticks, payload, payload_words);
}

/* Finds or adds a key in one of the thread's own maps. NULL if memory has run out. */
struct ut_map_slot *ut_thread_obtain(struct ut_thread *thread, struct ut_map *map, uint64_t key);

struct ut_spool_node *ut_thread_add_child(struct ut_thread *thread, struct ut_spool_node *parent,
                                          uint32_t region);

/* A node's child, added if new. NULL if the thread had to give up. */
UT_INLINE struct ut_spool_node *ut_thread_child_of(struct ut_thread *thread,
                                                   struct ut_spool_node *parent, uint32_t region)
{
    struct ut_spool_node *child = *ut_calltree_slot(&thread->tree, parent, region);

    return UT_LIKELY(child) ? child : ut_thread_add_child(thread, parent, region);
}

UT_INLINE struct ut_spool_node *ut_thread_child(struct ut_thread *thread, uint32_t region)
{
    return ut_thread_child_of(thread, thread->tree.current, region);
}

#endif
