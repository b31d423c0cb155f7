/* Visits of throttled functions and regions. They are counted and not timed, but a look at the
 * coarse clock on each side notices a slow one: it gets its time afterwards, and a path that has
 * turned slow is timed again. */
#ifndef UT_THROTTLE_H
#define UT_THROTTLE_H

#include "core/coarse_clock.h"
#include "core/steps.h"

/* These two make a node the current one without opening it, and its parent again. In this order,
 * a jump out of a signal handler leaves no visit that seems to go on. */
UT_INLINE void ut_throttle_count(struct ut_thread *thread, struct ut_spool_node *node)
{
    ut_node_count(node);
    thread->tree.current = node;
    atomic_signal_fence(memory_order_seq_cst);
    node->entered = UT_MAX(thread->throttle.jiffy_end, thread->last) | UT_BEING_COUNTED;
}

UT_INLINE void ut_throttle_step_out(struct ut_thread *thread, struct ut_spool_node *node)
{
    node->entered = 0;
    atomic_signal_fence(memory_order_seq_cst);
    thread->tree.current = node->parent_address;
}

/* Whether ut_throttle_count is all that entering takes. */
UT_INLINE bool ut_throttle_only_counts(const struct ut_thread *thread,
                                       const struct ut_spool_node *node)
{
    return ut_jiffy_now() == thread->throttle.jiffy && !(node->throttled & UT_UNDER_REVIEW);
}

/* Whether a counted visit has begun in this jiffy, so that ut_throttle_step_out ends it. */
UT_INLINE bool ut_throttle_was_brief(const struct ut_thread *thread,
                                     const struct ut_spool_node *node)
{
    return ut_jiffy_now() == thread->throttle.jiffy &&
           node->entered >= (thread->throttle.jiffy_end | UT_BEING_COUNTED);
}

/* Enters a throttled node in any case but a pause. It is timed again while its visits take more
 * than twice `tiny_ns` on average. To leave it, see ut_nesting_pop. */
void ut_throttle_enter(struct ut_thread *thread, struct ut_spool_node *node, uint64_t tiny_ns);

/* Ends a visit that was only counted, and gives it its time if it was slow. */
void ut_throttle_leave(struct ut_thread *thread, uint64_t ticks);

#endif
