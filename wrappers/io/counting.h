/* Calls of a throttled path that only touch a stream's buffer. They take less time than reading the
 * clock does, so they are only counted. Such a call goes to the node that the last timed call from
 * the same place had. None of these changes errno. */
#ifndef UT_IO_COUNTING_H
#define UT_IO_COUNTING_H

#include "core/calls.h"
#include "core/source.h"
#include "handles.h"

#include <stdio.h>

/* Counting neither ends a series of polls nor reads the meter. */
#define UT_IO_HARMLESS_FLAGS (UT_THREAD_IN_POLLS | UT_THREAD_METERED)

enum { UT_IO_SET_BITS = 5 };

struct ut_io_place {
    const struct ut_wrapped *function;
    const FILE *stream;
    const void *frame; /* the wrapper's */
};

struct ut_io_counters {
    struct ut_spool_node *node;
    struct ut_spool_transfers *block;
};

struct ut_io_known_place {
    struct ut_io_place place; /* all NULL while the slot is free */
    const void *returns_to;
    const struct ut_spool_node *parent;
    struct ut_io_counters counters;
    unsigned version;
};

/* The source's state in each thread. A set has two slots, so that two busy places do not keep
 * pushing each other out. The newer comes first. */
struct ut_io_known_places {
    struct ut_io_known_place sets[1 << UT_IO_SET_BITS][2];
};

extern UT_HIDDEN struct ut_source ut_io_source;

/* It changes when a stream may stand for another file, or an address for other code. */
UT_INLINE unsigned ut_io_version(void)
{
    return atomic_load_explicit(&ut_io_generation, memory_order_relaxed) +
           atomic_load_explicit(&ut_objects_epoch, memory_order_relaxed);
}

UT_INLINE struct ut_io_known_place *ut_io_set_of(const struct ut_thread *thread,
                                                 struct ut_io_place place)
{
    struct ut_io_known_places *known = ut_source_state(&ut_io_source, thread);
    uint64_t key = (uintptr_t)ut_return_address_in(place.frame) + (uintptr_t)place.stream +
                   (uintptr_t)place.frame + (uintptr_t)thread->tree.current;

    return known->sets[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - UT_IO_SET_BITS)];
}

UT_INLINE bool ut_io_is_at(const struct ut_io_known_place *known, const struct ut_thread *thread,
                           struct ut_io_place place)
{
    return UT_LIKELY(known->returns_to == ut_return_address_in(place.frame)) &&
           UT_LIKELY(known->place.stream == place.stream) &&
           UT_LIKELY(known->place.frame == place.frame) &&
           UT_LIKELY(known->place.function == place.function) &&
           UT_LIKELY(known->parent == thread->tree.current);
}

UT_INLINE struct ut_io_counters ut_io_counters_in(const struct ut_io_known_place *known,
                                                  const struct ut_thread *thread,
                                                  struct ut_io_place place)
{
    /* They are read first, so that the comparison fails if a signal handler replaces them. */
    struct ut_io_counters counters = known->counters;

    atomic_signal_fence(memory_order_seq_cst);
    return UT_LIKELY(ut_io_is_at(known, thread, place) && known->version == ut_io_version())
               ? counters
               : (struct ut_io_counters){ 0 };
}

/* The node is NULL unless calls from this place may be counted. */
UT_INLINE struct ut_io_counters ut_io_find_counters(struct ut_io_place place)
{
    const struct ut_thread *thread = ut_self.thread;

    if (UT_UNLIKELY(!thread || !(ut_settings.wrap & UT_WRAP_IO) ||
                    (thread->slow_path_flags & ~UT_IO_HARMLESS_FLAGS) | ut_process_gate() |
                        ut_muted | (uintptr_t)ut_self.wrapper))
        return (struct ut_io_counters){ 0 };

    const struct ut_io_known_place *set = ut_io_set_of(thread, place);
    struct ut_io_counters counters = ut_io_counters_in(&set[0], thread, place);

    return UT_LIKELY(counters.node) ? counters : ut_io_counters_in(&set[1], thread, place);
}

/* Whether the node tells its timed visits from its counted ones. */
UT_INLINE bool ut_io_has_counted(uint32_t throttled)
{
    return throttled != 0 && throttled != UT_STILL_TIMED;
}

UT_INLINE void ut_io_add(struct ut_io_counters counters, uint32_t flags, size_t bytes)
{
    counters.node->visits++;
    if (flags & UT_IO_WRITE) {
        counters.node->statistics.of[UT_BYTES_WRITTEN] += bytes;
        counters.block->counts.writes++;
        counters.block->counts.bytes_written += bytes;
    } else {
        counters.node->statistics.of[UT_BYTES_READ] += bytes;
        counters.block->counts.reads++;
        counters.block->counts.bytes_read += bytes;
    }
}

void ut_io_count_slowly(struct ut_io_counters counters, uint32_t flags, size_t bytes);

/* Counts a call that has returned. Flags are enum ut_io_flag. It is no event: only the thread
 * itself changes these sums, and nothing else in its spool depends on them. */
UT_INLINE void ut_io_count(struct ut_io_counters counters, uint32_t flags, size_t bytes)
{
    if (UT_LIKELY(ut_io_has_counted(counters.node->throttled) && !ut_fork_mark_is_wiped()))
        ut_io_add(counters, flags, bytes);
    else
        ut_io_count_slowly(counters, flags, bytes);
}

/* A timed call of a function whose calls may also be counted. */
struct ut_io_timed {
    struct ut_io_place place;
    unsigned version; /* from before the stream's handle was looked up */
    const struct ut_thread *thread;
    struct ut_io_counters counters; /* the wrapper sets the block once the call has returned */
    uint32_t throttled;             /* the node's, before the call */
};

UT_INLINE void ut_io_timed_begin(struct ut_io_timed *timed, const struct ut_call *call)
{
    if (call->state != UT_CALL_SHOWN && call->state != UT_CALL_THROTTLED)
        return;
    timed->thread = call->thread;
    timed->counters.node = call->node;
    timed->throttled = call->node->throttled;
}

/* Comes after ut_call_end, also if the thread is cancelled. */
void ut_io_timed_end(const struct ut_io_timed *timed);

#endif
