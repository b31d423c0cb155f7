/* The short way into and out of a wrapped call: one that the thread has lately made from the same
 * place and path. event.c has the others. */
#ifndef UT_CALLS_H
#define UT_CALLS_H

#include "compiler/functions.h"
#include "core/callbacks.h"
#include "core/calls.h"
#include "core/polls.h"

/* UT_CALL for the few functions that programs call millions of times: the short way is inline. */
#define UT_HOT_CALL(call, function, throttling)                                                    \
    struct ut_call call __attribute__((cleanup(ut_call_end_inline)));                              \
    ut_call_begin_inline(&(call), function, throttling, __builtin_frame_address(0))

/* Likewise, for one that is nearly always a throttled poll. */
#define UT_HOT_POLL(call, function)                                                                \
    struct ut_call call __attribute__((cleanup(ut_poll_end_inline)));                              \
    ut_call_begin_inline(&(call), function, UT_AS_POLL, __builtin_frame_address(0))

UT_INLINE bool ut_wrapped_is_mpi(const struct ut_wrapped *function)
{
    return UT_CLASS_PARADIGM(function->region_class) == UT_PARADIGM_MPI;
}

/* Whether code with this frame is inside a wrapped call, and not in one of its callbacks. */
UT_INLINE bool ut_call_is_running(const void *frame)
{
    return ut_self.wrapper != ut_self.callback.wrapper &&
           ut_frame_is_inside(frame, ut_self.wrapper, ut_self.wrapper_return);
}

UT_INLINE bool ut_call_is_throttled(const struct ut_spool_node *node, enum ut_throttling throttling)
{
    return throttling != UT_ALWAYS && node->visits >= UT_THROTTLE_VISITS && ut_settings.throttle;
}

UT_INLINE struct ut_known_call *ut_known_call_slot(struct ut_thread *thread, const void *returns_to,
                                                   const struct ut_spool_node *parent)
{
    uint64_t key = (uintptr_t)returns_to + (uintptr_t)parent;

    return &thread->known_calls[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - UT_KNOWN_CALL_BITS)];
}

/* Closes the open thread, and returns false if the call needs the slow way. */
UT_INLINE bool ut_call_begin_quickly(struct ut_call *call, struct ut_thread *thread,
                                     const struct ut_wrapped *function,
                                     enum ut_throttling throttling, const void *frame)
{
    const void *returns_to = ut_return_address_in(frame);
    const struct ut_known_call *known =
        ut_known_call_slot(thread, returns_to, thread->tree.current);
    struct ut_spool_node *node = known->node;
    bool is_known = known->function == function && known->returns_to == returns_to &&
                    node->parent_address == thread->tree.current && ut_code_is_current(thread) &&
                    !ut_functions_were_left(thread, frame);
    bool is_throttled = is_known && ut_call_is_throttled(node, throttling);

    if (UT_UNLIKELY(!is_known || (thread->detour && !is_throttled))) {
        ut_thread_close_quickly(thread);
        return false;
    }
    ut_self.wrapper = frame;
    ut_self.wrapper_return = returns_to;
    thread->retractable = 0;
    *call = (struct ut_call){ .state = is_throttled ? UT_CALL_THROTTLED : UT_CALL_SHOWN,
                              .throttling = throttling,
                              .region = node->region,
                              .thread = thread,
                              .node = node,
                              .is_mpi = ut_wrapped_is_mpi(function),
                              .is_traced = !is_throttled && thread->journal.window };
    if (!is_throttled)
        ut_thread_step_in(thread, node, ut_clock_now());
    else if (throttling != UT_AS_LOCK)
        call->start = ut_clock_now();
    ut_thread_close_quickly(thread);
    return true;
}

void ut_call_begin_slowly(struct ut_call *call, struct ut_wrapped *function,
                          enum ut_throttling throttling, const void *frame);
void ut_call_end_slowly(struct ut_call *call);

UT_INLINE void ut_call_begin_inline(struct ut_call *call, struct ut_wrapped *function,
                                    enum ut_throttling throttling, const void *frame)
{
    struct ut_thread *thread = NULL;

    if (UT_LIKELY(!ut_self.wrapper && (!ut_self.muted || ut_wrapped_is_mpi(function))))
        thread = ut_thread_open_despite(UT_DETOUR_POLLING);
    if (UT_UNLIKELY(!thread || !ut_call_begin_quickly(call, thread, function, throttling, frame)))
        ut_call_begin_slowly(call, function, throttling, frame);
}

UT_INLINE void ut_call_forget(struct ut_call *call)
{
    ut_self.wrapper = ut_self.callback.wrapper;
    call->thread = NULL;
    call->state = UT_CALL_UNSEEN;
}

UT_INLINE void ut_call_end_inline(struct ut_call *call)
{
    struct ut_thread *thread = call->end ? ut_call_reopen_quickly(call) : NULL;

    if (UT_LIKELY(thread)) {
        ut_thread_step_out(thread, call->end);
        ut_thread_close_quickly(thread);
        ut_call_forget(call);
    } else {
        ut_call_end_slowly(call);
    }
}

UT_INLINE void ut_poll_end_inline(struct ut_call *call)
{
    struct ut_thread *thread =
        UT_LIKELY(call->state == UT_CALL_THROTTLED && call->thread == ut_self.thread)
            ? ut_thread_open_despite(UT_DETOUR_POLLING)
            : NULL;
    bool is_added = thread && ut_polls_extend(thread, call->node, call->start, call->end);

    if (UT_LIKELY(thread))
        ut_thread_close_quickly(thread);
    if (UT_LIKELY(is_added))
        ut_call_forget(call);
    else
        ut_call_end(call);
}

#endif
