/* UT_CALL for a poll that programs make millions of times. In a tight loop it is only counted, as
 * polls.h explains:
 *
 *     UT_HOT_POLL(call, &function);
 *     result = real_function(...);
 *     if (ut_poll_returned(&call, has_found_nothing))
 *         ...                                    as after ut_call_returned
 *
 * No other function may be given the call before it has returned. */
#ifndef UT_HOT_POLLS_H
#define UT_HOT_POLLS_H

#include "core/calls.h"

#define UT_HOT_POLL(call, function)                                                                \
    struct ut_call call __attribute__((cleanup(ut_poll_end)));                                     \
    ut_poll_begin(&(call), function, __builtin_frame_address(0))

/* Makes an untimed poll that has returned a throttled one. */
void ut_poll_time_after_all(struct ut_call *call);

/* Begins an event if so. */
UT_INLINE bool ut_poll_may_go_untimed(struct ut_thread *thread)
{
    if (UT_UNLIKELY(!thread->untimed.left) || !ut_event_begin_on(thread, UT_THREAD_IN_POLLS))
        return false;
    if (UT_LIKELY(ut_jiffy_now() == thread->untimed.jiffy))
        return true;
    ut_event_end_quickly(thread);
    return false;
}

UT_INLINE void ut_poll_begin(struct ut_call *call, struct ut_wrapped *function, const void *frame)
{
    struct ut_thread *thread = ut_self.thread;
    struct ut_spool_node *node = NULL;

    if (UT_LIKELY(thread) && UT_LIKELY(!ut_self.wrapper) && UT_LIKELY(ut_stack_range_has(thread->stack, (uintptr_t)frame)) && ut_poll_may_go_untimed(thread)) {
        node = ut_known_call_node(thread, function, frame, &(bool){ false });
        ut_event_end_quickly(thread);
    }
    if (UT_UNLIKELY(!node) || UT_UNLIKELY(node->visits < UT_THROTTLE_VISITS)) {
        ut_call_begin(call, function, UT_AS_POLL, frame);
        return;
    }
    ut_self.wrapper = frame;
    ut_self.wrapper_return = ut_return_address_in(frame);
    ut_call_note_throttled(thread, node);
    call->state = UT_CALL_UNTIMED;
    call->thread = thread;
    call->node = node;
}

/* False if that is all, since the poll has stayed untimed. */
UT_INLINE bool ut_poll_returned(struct ut_call *call, bool is_empty)
{
    struct ut_thread *thread = call->thread;

    if (UT_UNLIKELY(call->state != UT_CALL_UNTIMED)) {
        ut_call_returned(call);
        return true;
    }
    if (UT_UNLIKELY(!is_empty) || UT_UNLIKELY(thread != ut_self.thread) || !ut_poll_may_go_untimed(thread)) {
        ut_poll_time_after_all(call);
        return true;
    }
    call->node->visits++;
    thread->untimed.left--;
    ut_call_note_throttled(thread, NULL);
    ut_event_end_quickly(thread);
    ut_self.wrapper = NULL;
    call->thread = NULL;
    return false;
}

UT_INLINE void ut_poll_end(struct ut_call *call)
{
    if (UT_LIKELY(!call->thread))
        return;
    if (UT_UNLIKELY(call->state == UT_CALL_UNTIMED)) /* an exception passes through it */
        ut_poll_time_after_all(call);
    ut_call_end_slowly(call);
}

#endif
