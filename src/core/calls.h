/* All that a wrapper needs to turn a call into events:
 *
 *     UT_CALL(call, &function, UT_ALWAYS);     enters the region, until the end of the block
 *     UT_RECORD(&call, SEND, comm, ...);       stamped with the time of entry
 *     result = real_function(...);
 *     ut_call_returned(&call);
 *     UT_RECORD(&call, RECV, comm, ...);       stamped with the time of return
 *
 * Every function accepts a call that is not being recorded, and none changes errno. */
#ifndef UT_CALLS_H
#define UT_CALLS_H

#include "core/activations.h"
#include "core/addresses.h"
#include "core/callbacks.h"
#include "core/callers.h"
#include "core/event.h"
#include "core/polls.h"
#include "core/texts.h"
#include "core/warn.h"

/* One static instance for each wrapped function. */
struct ut_wrapped {
    const char *name;
    uint32_t region_class;
    _Atomic uint32_t region; /* defined at the first call */
};

/* What happens to a call once its path has had UT_THROTTLE_VISITS of them. */
enum ut_throttling {
    UT_ALWAYS,    /* it is traced */
    UT_AS_POLL,   /* it joins a series, unless ut_call_keep is called; see polls.h */
    UT_AS_STREAM, /* it is timed, and not traced, unless ut_call_keep is called */
    UT_AS_LOCK,   /* it is only counted, unless ut_call_keep is called */
};

enum ut_call_state {
    UT_CALL_UNSEEN, /* recording is off, or this is part of another wrapped call */
    UT_CALL_PAUSED,
    UT_CALL_UNTIMED, /* see hot_polls.h */
    UT_CALL_THROTTLED,
    UT_CALL_SHOWN,
};

struct ut_call {
    enum ut_call_state state;
    enum ut_throttling throttling;
    uint32_t region;
    struct ut_thread *thread;
    struct ut_spool_node *node;
    uint64_t start, end; /* ticks; 0 until read */
    bool may_retract, is_traced;
    uint32_t waits; /* so far */
};

/* The region is also left when the thread is cancelled in the call or an exception crosses it. */
#define UT_CALL(call, function, throttling)                                                        \
    struct ut_call call __attribute__((cleanup(ut_call_end)));                                     \
    ut_call_begin(&(call), function, throttling, __builtin_frame_address(0))

#define UT_RECORD(call, type, id, ...)                                                             \
    ut_call_record(call, UT_EVENT_##type, id, (const uint64_t[]){ __VA_ARGS__ },                   \
                   UT_COUNT_OF(((const uint64_t[]){ __VA_ARGS__ })))

/* 0 if there is no room. */
uint32_t ut_wrapped_region(struct ut_wrapped *function);

void ut_call_begin(struct ut_call *call, struct ut_wrapped *function, enum ut_throttling throttling,
                   const void *frame);

UT_INLINE void ut_call_returned(struct ut_call *call)
{
    if (call->state != UT_CALL_UNSEEN)
        call->end = ut_clock_now();
}

/* For a call that has waited for another thread, whose last event may be only nanoseconds old. */
UT_INLINE void ut_call_was_let_through(struct ut_call *call)
{
    if (call->is_traced)
        ut_counter_fence();
    ut_call_returned(call);
}

/* May be called early; a second call does nothing. */
void ut_call_end(struct ut_call *call);

/* The call turned out to matter, so throttling must not drop it. Returns whether it is shown. */
bool ut_call_keep(struct ut_call *call);

/* The call ends something that the trace shows, so even a pause must not drop it. */
bool ut_call_insist(struct ut_call *call);

/* Begins another event of a shown call, unless anything is unusual. */
UT_INLINE struct ut_thread *ut_call_begin_event_quickly(const struct ut_call *call)
{
    struct ut_thread *thread = call->thread;

    return UT_LIKELY(thread == ut_self.thread) && UT_LIKELY(thread->tree.current == call->node) &&
                   ut_event_begin_on(thread, 0)
               ? thread
               : NULL;
}

/* Remembers where the record that has just been added lies. */
UT_INLINE void ut_call_note_record(const struct ut_call *call, struct ut_thread *thread,
                                   uint64_t record)
{
    if (call->may_retract)
        thread->retractable = record;
}

void ut_call_record_slowly(struct ut_call *call, enum ut_event_type type, uint32_t id,
                           const uint64_t *payload, unsigned payload_words);

/* Does nothing unless the call is shown. */
UT_INLINE void ut_call_record(struct ut_call *call, enum ut_event_type type, uint32_t id,
                              const uint64_t *payload, unsigned payload_words)
{
    if (!call->is_traced)
        return;

    struct ut_thread *thread = ut_call_begin_event_quickly(call);
    uint64_t copy[UT_MAX_PAYLOAD];

    if (UT_LIKELY(thread)) {
        ut_call_note_record(call, thread,
                            ut_journal_append(&thread->journal, type, id,
                                              ut_thread_stamp(thread, call->end), payload,
                                              payload_words));
        ut_event_end_quickly(thread);
    } else {
        ut_call_record_slowly(call, type, id, ut_copy_payload(copy, payload, payload_words),
                              payload_words);
    }
}

/* Follows each record of a call that makes several before it can fail, so that all are taken back
 * together. `earlier` is what this gave for the previous one, or 0 for the first. */
uint64_t ut_call_tie_record(struct ut_call *call, uint64_t earlier);

/* Takes back the last record, and those that are tied to it, because the call has failed. */
void ut_call_retract(struct ut_call *call);

/* Takes back the record of an earlier call on this thread. `record` is what the thread's
 * `retractable` was then. */
void ut_call_retract_earlier(struct ut_call *call, uint64_t record);

UT_INLINE bool ut_call_has_node(const struct ut_call *call)
{
    return UT_LIKELY(call->state == UT_CALL_SHOWN && !(ut_process_gate() & UT_GATE_CLOSED));
}

UT_INLINE void ut_call_add_bytes(struct ut_call *call, uint64_t sent, uint64_t received)
{
    if (ut_call_has_node(call)) {
        call->node->statistics.of[UT_BYTES_SENT] += sent;
        call->node->statistics.of[UT_BYTES_RECEIVED] += received;
    }
}

/* Begins another event on the call's thread. A user-level scheduler may have moved the call to
 * another thread; this gives NULL then. */
UT_INLINE struct ut_thread *ut_call_begin_event(const struct ut_call *call)
{
    return call->thread && call->thread == ut_self.thread ? ut_event_begin(UT_TRIGGER_LIBC) : NULL;
}

/* The same, but the thread's polls do not make it take the slow path. */
static inline struct ut_thread *ut_call_begin_event_of_throttled(const struct ut_call *call)
{
    return call->thread == ut_self.thread && ut_event_begin_on(call->thread, UT_THREAD_IN_POLLS)
               ? call->thread
               : ut_call_begin_event(call);
}

/* Whether a call from this frame is the program's: not ours, and not part of a wrapped call. */
UT_INLINE bool ut_call_is_by_program(const void *frame)
{
    return UT_LIKELY(!ut_muted && !ut_call_is_running(frame));
}

/* The rest is the fast path into and out of a call that the thread has lately made from the same
 * place and path. */

/* UT_CALL for the few functions that programs call millions of times: the fast path is inline. */
#define UT_HOT_CALL(call, function, throttling)                                                    \
    struct ut_call call __attribute__((cleanup(ut_call_end_inline)));                              \
    ut_call_begin_inline(&(call), function, throttling, __builtin_frame_address(0))

UT_INLINE bool ut_is_called_by_programs_only(const struct ut_wrapped *function)
{
    return ut_paradigm(UT_CLASS_PARADIGM(function->region_class))->is_called_by_programs_only;
}

UT_INLINE bool ut_call_is_throttled(const struct ut_spool_node *node, enum ut_throttling throttling)
{
    return throttling != UT_ALWAYS && node->visits >= UT_THROTTLE_VISITS && ut_settings.throttle;
}

UT_INLINE void ut_call_note_throttled(struct ut_thread *thread, struct ut_spool_node *node)
{
    atomic_store_explicit(&thread->throttled_call, node, memory_order_relaxed);
}

UT_INLINE struct ut_known_call *ut_known_call_slot(struct ut_thread *thread, const void *returns_to,
                                                   const struct ut_spool_node *parent,
                                                   uintptr_t place)
{
    uint64_t key = (uintptr_t)returns_to + (uintptr_t)parent + place;

    return ut_computed_once(
        &thread->known_calls[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - UT_KNOWN_CALL_BITS)]);
}

/* The node to which a call from this frame has led before; NULL if its site, its stack or its path
 * is new. */
UT_INLINE struct ut_spool_node *ut_known_call_node(struct ut_thread *thread,
                                                   const struct ut_wrapped *function,
                                                   const void *frame, bool *may_retract)
{
    const void *returns_to = ut_return_address_in(frame);
    const struct ut_spool_node *parent = thread->tree.current;
    uintptr_t place = ut_callers_place(thread, frame);
    const struct ut_known_call *known = ut_known_call_slot(thread, returns_to, parent, place);

    if (UT_UNLIKELY(known->function != function) || UT_UNLIKELY(known->returns_to != returns_to) ||
        UT_UNLIKELY(known->place != place) || UT_UNLIKELY(known->parent != parent) ||
        UT_UNLIKELY(!ut_code_is_current(thread)) ||
        UT_UNLIKELY(ut_activations_were_left(thread, frame)))
        return NULL;

    struct ut_spool_node *node = known->node;
    uint32_t first_step = known->first_step;

    *may_retract = known->may_retract;
    if (UT_UNLIKELY(!first_step))
        return node;

    const struct ut_caller_step *step = ut_callers_follow(thread, first_step, frame);

    return UT_UNLIKELY(step->offset != 0) ? NULL
           : UT_LIKELY(step->region == node->region)
               ? node
               : ut_calltree_find(&thread->tree, step->region);
}

/* Ends the event, and returns false if the call needs the slow path. */
UT_INLINE bool ut_call_begin_quickly(struct ut_call *call, struct ut_thread *thread,
                                     const struct ut_wrapped *function,
                                     enum ut_throttling throttling, const void *frame)
{
    struct ut_spool_node *node = ut_known_call_node(thread, function, frame, &call->may_retract);
    bool is_throttled = node && ut_call_is_throttled(node, throttling);

    if (UT_UNLIKELY(!node || (thread->slow_path_flags && !is_throttled))) {
        ut_event_end_quickly(thread);
        return false;
    }
    ut_self.wrapper = frame;
    ut_self.wrapper_return = ut_return_address_in(frame);
    thread->retractable = 0;
    ut_call_note_throttled(thread, is_throttled && throttling != UT_AS_LOCK ? node : NULL);
    call->state = is_throttled ? UT_CALL_THROTTLED : UT_CALL_SHOWN;
    call->throttling = throttling;
    call->thread = thread;
    call->node = node;
    call->start = call->end = 0;
    call->is_traced = !is_throttled && thread->journal.window;
    call->region = node->region;
    call->waits = 0;
    if (!is_throttled)
        ut_thread_step_in(thread, node, ut_clock_now());
    else if (throttling != UT_AS_LOCK)
        call->start = ut_clock_now();
    ut_event_end_quickly(thread);
    return true;
}

void ut_call_begin_slowly(struct ut_call *call, struct ut_wrapped *function,
                          enum ut_throttling throttling, const void *frame);
void ut_call_end_slowly(struct ut_call *call);

UT_INLINE void ut_call_begin_inline(struct ut_call *call, struct ut_wrapped *function,
                                    enum ut_throttling throttling, const void *frame)
{
    struct ut_thread *thread = NULL;

    if (UT_LIKELY(!ut_self.wrapper && (!ut_muted || ut_is_called_by_programs_only(function))))
        thread = ut_event_begin_despite(UT_THREAD_IN_POLLS);
    if (UT_UNLIKELY(!thread || !ut_call_begin_quickly(call, thread, function, throttling, frame)))
        ut_call_begin_slowly(call, function, throttling, frame);
}

UT_INLINE void ut_call_forget(struct ut_call *call)
{
    ut_self.wrapper = ut_self.callback.wrapper;
    call->thread = NULL;
    call->state = UT_CALL_UNSEEN;
    call->is_traced = false;
}

/* False unless the call is a throttled lock or unlock, and nothing is unusual. */
UT_INLINE bool ut_call_count_quickly(struct ut_call *call)
{
    struct ut_thread *thread = call->thread;

    if (call->state != UT_CALL_THROTTLED || call->throttling != UT_AS_LOCK ||
        thread != ut_self.thread || !call->node->throttled ||
        !ut_event_begin_on(thread, UT_THREAD_IN_POLLS))
        return false;
    call->node->visits++;
    ut_call_note_throttled(thread, NULL);
    ut_event_end_quickly(thread);
    ut_call_forget(call);
    return true;
}

UT_INLINE void ut_call_end_inline(struct ut_call *call)
{
    struct ut_thread *thread = UT_LIKELY(call->state == UT_CALL_SHOWN) && UT_LIKELY(call->end)
                                   ? ut_call_begin_event_quickly(call)
                                   : NULL;

    if (UT_LIKELY(thread)) {
        ut_thread_return(thread, call->end);
        ut_event_end_quickly(thread);
        ut_call_forget(call);
    } else if (!ut_call_count_quickly(call)) {
        ut_call_end_slowly(call);
    }
}

#endif
