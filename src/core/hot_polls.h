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

/* Whether nothing has happened since the last timed poll, for a thread that is marked busy. Any
 * other event of the thread takes away the polls that it has left. */
UT_INLINE bool ut_poll_may_go_untimed(const struct ut_thread *thread)
{
    return UT_LIKELY(thread->untimed.left) && ut_process_admits(UT_ADMITS_EVENTS) &&
           UT_LIKELY(!ut_thread_has_news(thread)) &&
           UT_LIKELY(ut_jiffy_lasts(thread->untimed.jiffy));
}

UT_INLINE void ut_poll_begin(struct ut_call *call, struct ut_wrapped *function, const void *frame)
{
    struct ut_thread *thread = ut_self.thread;
    struct ut_spool_node *node = NULL;

    if (UT_LIKELY(thread) &&
        UT_LIKELY(!((uintptr_t)ut_self.wrapper |
                    atomic_load_explicit(&thread->busy, memory_order_relaxed)))) {
        ut_thread_mark_busy(thread);
        if (ut_poll_may_go_untimed(thread))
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
    if (UT_LIKELY(is_empty) && UT_LIKELY(thread == ut_self.thread)) {
        ut_thread_mark_busy(thread);
        if (ut_poll_may_go_untimed(thread)) {
            call->node->visits++;
            thread->untimed.left--;
            ut_call_note_throttled(thread, NULL);
            ut_event_end_quickly(thread);
            ut_self.wrapper = NULL;
            call->thread = NULL;
            return false;
        }
        ut_event_end_quickly(thread);
    }
    ut_poll_time_after_all(call);
    return true;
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
