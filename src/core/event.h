/* Every event is recorded between one begin and one end:
 *
 *     struct ut_thread *thread = ut_event_begin(UT_TRIGGER_PROGRAM);
 *
 *     if (thread) {
 *         ut_thread_log(thread, ...);      and other steps of steps.h
 *         ut_event_end(thread);
 *     }
 *
 * The pair starts recording if it is time to, gives a new thread its location, drops an event that
 * interrupts another, makes finalize wait, takes in samples, follows pauses and fibres, and undoes
 * what the steps have done to the meter and to a pause. It keeps errno. */
#ifndef UT_EVENT_H
#define UT_EVENT_H

#include "core/steps.h"

/* For the calling thread, on the stack of its last event. It is marked busy before it looks at the
 * gate, as in ut_thread_claim. */
UT_INLINE bool ut_event_begin_on(struct ut_thread *thread, unsigned char despite)
{
    if (UT_UNLIKELY(atomic_load_explicit(&thread->busy, memory_order_relaxed)) ||
        UT_UNLIKELY(thread->slow_path_flags & (unsigned char)~despite))
        return false;
    ut_thread_mark_busy(thread);
    if (ut_process_admits(UT_ADMITS_EVENTS) && UT_LIKELY(!ut_thread_has_news(thread)))
        return true;
    ut_event_end_quickly(thread);
    return false;
}

/* The fast path. It gives NULL in every unusual case, except for the slow path flags that the
 * caller deals with. */
UT_INLINE struct ut_thread *ut_event_begin_despite(unsigned char flags)
{
    struct ut_thread *thread = ut_self.thread;

    return UT_LIKELY(thread) && UT_LIKELY(ut_stack_range_has(thread->stack, ut_stack_pointer())) &&
                   ut_event_begin_on(thread, flags)
               ? thread
               : NULL;
}

UT_INLINE struct ut_thread *ut_event_begin_quickly(void)
{
    return ut_event_begin_despite(0);
}

struct ut_thread *ut_event_begin_slowly(enum ut_trigger trigger);
void ut_event_end_slowly(struct ut_thread *thread);

/* NULL if the event must be dropped. During a pause, only what has begun before may be ended. */
UT_INLINE struct ut_thread *ut_event_begin(enum ut_trigger trigger)
{
    struct ut_thread *thread = ut_event_begin_quickly();

    return UT_LIKELY(thread) ? thread : ut_event_begin_slowly(trigger);
}

UT_INLINE void ut_event_end(struct ut_thread *thread)
{
    if (UT_UNLIKELY(thread->meter_is_stopped | thread->pause_is_lifted))
        ut_event_end_slowly(thread);
    ut_event_end_quickly(thread);
}

#endif
