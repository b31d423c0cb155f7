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
#include "core/process.h"
#include "core/warn.h"

struct ut_thread;

/* One static instance for each wrapped function. */
struct ut_wrapped {
    const char *name;
    uint32_t region_class;
    _Atomic uint32_t region; /* defined at the first call */
};

/* What happens to a call once its path has had UT_THROTTLE_VISITS of them. */
enum ut_throttling {
    UT_ALWAYS,  /* it is traced */
    UT_AS_POLL, /* it is timed, and joins a series in the trace, unless ut_call_keep is called */
    UT_AS_LOCK, /* it is only counted, unless ut_call_keep is called */
};

enum { UT_THROTTLE_VISITS = 10000 };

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
    bool is_mpi;
};

/* The region is also left when the thread is cancelled in the call or an exception crosses it. */
#define UT_CALL(call, function, throttling)                                                        \
    struct ut_call call __attribute__((cleanup(ut_call_end)));                                     \
    ut_call_begin(&(call), function, throttling, __builtin_frame_address(0))

#define UT_RECORD(call, type, id, ...)                                                             \
    ut_call_record(call, UT_EVENT_##type, id, (const uint64_t[]){ __VA_ARGS__ },                   \
                   UT_COUNT_OF(((const uint64_t[]){ __VA_ARGS__ })))

void ut_call_begin(struct ut_call *call, struct ut_wrapped *function, enum ut_throttling throttling,
                   const void *frame);
void ut_call_returned(struct ut_call *call);

/* May be called early; a second call does nothing. */
void ut_call_end(struct ut_call *call);

/* The call turned out to matter, so throttling must not drop it. Returns whether it is shown. */
bool ut_call_keep(struct ut_call *call);

/* The call ends something that the trace shows, so even a pause must not drop it. */
bool ut_call_insist(struct ut_call *call);

/* Does nothing unless the call is shown. */
void ut_call_record(struct ut_call *call, enum ut_event_type type, uint32_t id,
                    const uint64_t *payload, unsigned payload_words);

/* Takes back the last record, because the call has failed. */
void ut_call_retract(struct ut_call *call);

void ut_call_add_bytes(struct ut_call *call, uint64_t sent, uint64_t received);
void ut_call_add_file_bytes(struct ut_call *call, uint64_t read, uint64_t written);

/* Notes that records of this kind (enum ut_gap) are missing. */
void ut_event_lost(uint32_t gaps);

/* From now on, wrapped calls inside this one are the program's callbacks and are recorded. */
void ut_call_admit_callbacks(struct ut_call *call);

/* Locks. An acquire is recorded if the call is shown, and its release if the acquire was. */
bool ut_call_holds(const struct ut_call *call, const void *lock);
void ut_call_acquired(struct ut_call *call, const void *lock);
bool ut_call_releasing(struct ut_call *call, const void *lock);

/* Threads. The creator gets a location and its sequence number, and the new thread attaches it
 * before its first event. A thread that MPI or we create attaches NULL: it is not recorded. */
struct ut_thread *ut_call_created_thread(struct ut_call *call, uint64_t *sequence);
void ut_event_thread_started(struct ut_thread *thread);

/* While muted, the calling thread's pthread calls are not recorded. Returns the earlier state. */
bool ut_event_mute(bool muted);

#endif
