/* What blocking calls wait for. It lies in the spool, so that another process can see a hang. */
#ifndef UT_WAITS_H
#define UT_WAITS_H

#include "core/calls.h"

/* NULL if there is no room. */
struct ut_spool_waiting *ut_thread_add_waiting(struct ut_thread *thread);

/* Before a call that may block: one more thing that it waits for, to be seen if it hangs. Nothing
 * is undone when the call returns: its node is then closed, or entered at another time. */
UT_INLINE void ut_call_wait_for(struct ut_call *call, struct ut_spool_wait wait)
{
    if (!ut_call_has_node(call))
        return;

    struct ut_spool_waiting *waiting = call->thread->waiting;

    if (UT_UNLIKELY(!waiting) && !(waiting = ut_thread_add_waiting(call->thread)))
        return;
    if (call->waits < UT_MAX_WAITS)
        waiting->waits[call->waits] = wait;
    atomic_store_explicit(&waiting->count, ++call->waits, memory_order_release);
    waiting->entered = call->node->entered;
}

/* Where to count a communicator's collectives; NULL if there is no room. */
struct ut_spool_tally *ut_tally_add(uint32_t comm);

#endif
