/* Visits of throttled functions and regions. They are counted and not timed, but a look at the
 * coarse clock on each side notices a slow one: it gets its time afterwards, and a path that has
 * turned slow is timed again. */
#ifndef UT_THROTTLE_H
#define UT_THROTTLE_H

#include "core/coarse_clock.h"
#include "core/thread.h"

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
 * than twice `tiny_ns` on average. To leave it, see ut_thread_leave. */
void ut_throttle_enter(struct ut_thread *thread, struct ut_spool_node *node, uint64_t tiny_ns);

/* A handle of the API that stands for a throttled region: a mark, log2 of `tiny_ns`, the region. */
enum { UT_HANDLE_REGION_BITS = 24, UT_HANDLE_MARK_SHIFT = 30, UT_THROTTLED_MARK = 2 };
_Static_assert(UT_MAX_DEFINITIONS <= 1 << UT_HANDLE_REGION_BITS, "a region fits into a handle");

static inline uint32_t ut_throttled_handle(uint32_t region, uint64_t tiny_ns)
{
    uint32_t exponent = 63 - (uint32_t)__builtin_clzll(UT_MIN(tiny_ns, UINT64_C(1) << 40) | 1);

    return (uint32_t)UT_THROTTLED_MARK << UT_HANDLE_MARK_SHIFT | exponent << UT_HANDLE_REGION_BITS |
           region;
}

static inline bool ut_handle_is_throttled(uint32_t handle)
{
    return handle >> UT_HANDLE_MARK_SHIFT == UT_THROTTLED_MARK;
}

static inline uint32_t ut_handle_region(uint32_t handle)
{
    return ut_handle_is_throttled(handle) ? handle % (1U << UT_HANDLE_REGION_BITS) : handle;
}

static inline uint64_t ut_handle_tiny_ns(uint32_t handle)
{
    return UINT64_C(1) << (handle >> UT_HANDLE_REGION_BITS) % 64;
}

#endif
