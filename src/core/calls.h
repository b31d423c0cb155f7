/* All that a wrapper needs to turn a call into events:
 *
 *     UT_CALL(call, &function, UT_ALWAYS);     enters the region, until the end of the block
 *     UT_RECORD(&call, SEND, comm, ...);       stamped with the time of entry
 *     result = real_function(...);
 *     ut_call_returned(&call);
 *     UT_RECORD(&call, RECV, comm, ...);       stamped with the time of return
 *
 * Every function accepts a call that is not being recorded, and none changes errno. */
#ifndef UT_EVENT_H
#define UT_EVENT_H

#include "core/definitions.h"
#include "core/thread.h"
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
    UT_AS_POLL,   /* it is timed, and joins a series in the trace, unless ut_call_keep is called */
    UT_AS_STREAM, /* it is timed, and not traced, unless ut_call_keep is called */
    UT_AS_LOCK,   /* it is only counted, unless ut_call_keep is called */
};

enum ut_call_state {
    UT_CALL_UNSEEN, /* recording is off, or this is part of another wrapped call */
    UT_CALL_PAUSED,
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
    bool is_mpi, is_traced;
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
        ut_clock_fence();
    ut_call_returned(call);
}

/* May be called early; a second call does nothing. */
void ut_call_end(struct ut_call *call);

/* The call turned out to matter, so throttling must not drop it. Returns whether it is shown. */
bool ut_call_keep(struct ut_call *call);

/* The call ends something that the trace shows, so even a pause must not drop it. */
bool ut_call_insist(struct ut_call *call);

/* Opens the thread of a shown call, unless anything is unusual. */
UT_INLINE struct ut_thread *ut_call_reopen_quickly(const struct ut_call *call)
{
    struct ut_thread *thread = call->thread;

    return UT_LIKELY(call->state == UT_CALL_SHOWN && thread == ut_self.thread &&
                     thread->tree.current == call->node)
               ? ut_thread_open_quickly()
               : NULL;
}

UT_INLINE void ut_call_log(const struct ut_call *call, struct ut_thread *thread,
                           enum ut_event_type type, uint32_t id, const uint64_t *payload,
                           unsigned payload_words)
{
    struct ut_journal *journal = &thread->journal;

    ut_journal_append(journal, type, id, ut_thread_stamp(thread, call->end), payload,
                      payload_words);
    if (call->is_mpi)
        thread->retractable =
            journal->flushed + journal->used - UT_LONG_EVENT_WORDS(payload_words) + 1;
}

void ut_call_record_slowly(struct ut_call *call, enum ut_event_type type, uint32_t id,
                           const uint64_t *payload, unsigned payload_words);

/* Does nothing unless the call is shown. */
UT_INLINE void ut_call_record(struct ut_call *call, enum ut_event_type type, uint32_t id,
                              const uint64_t *payload, unsigned payload_words)
{
    if (!call->is_traced)
        return;

    struct ut_thread *thread = ut_call_reopen_quickly(call);

    if (UT_LIKELY(thread)) {
        ut_call_log(call, thread, type, id, payload, payload_words);
        ut_thread_close_quickly(thread);
    } else {
        ut_call_record_slowly(call, type, id, payload, payload_words);
    }
}

/* Takes back the last record, because the call has failed. */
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

/* Adds what a call has done with a file, and the time that it has taken, to its path. The call has
 * returned. `counts` may be zero. */
void ut_call_count_file(struct ut_call *call, uint32_t file, struct ut_file_counts counts);

/* 0 if the handle is. */
uint32_t ut_file_of_handle(uint32_t handle);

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
struct ut_spool_tally *ut_event_add_tally(uint32_t comm);

/* Notes that records of this kind (enum ut_gap) are missing. */
void ut_event_lost(uint32_t gaps);

/* Locks. An acquire is recorded if the call is shown, and its release if the acquire was. */
bool ut_call_holds(const struct ut_call *call, const void *lock);
void ut_call_acquired(struct ut_call *call, const void *lock);
bool ut_call_releasing(struct ut_call *call, const void *lock);

/* The payloads of those records, on an open thread; 0 without memory, or if it is not held. */
uint64_t ut_locks_take(struct ut_thread *thread, const void *lock);
uint64_t ut_locks_give(struct ut_thread *thread, const void *lock);

/* Threads. The creator gets a location and its sequence number, and the new thread attaches it
 * before its first event. A thread that MPI or we create attaches NULL: it is not recorded. */
struct ut_thread *ut_call_created_thread(struct ut_call *call, uint64_t *sequence);
void ut_event_thread_started(struct ut_thread *thread);

/* While muted, the calling thread's pthread calls are not recorded. Returns the earlier state. */
bool ut_event_mute(bool muted);

#endif
