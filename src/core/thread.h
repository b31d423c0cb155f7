/* A recorded thread, and the steps that every event is made of. This is the hot path: it takes no
 * lock, makes no system call and allocates nothing, except in the functions that it calls when
 * something is new or full. */
#ifndef UT_THREAD_H
#define UT_THREAD_H

#include "base/map.h"
#include "core/calltree.h"
#include "core/clock.h"
#include "core/journal.h"
#include "core/process.h"

/* Why a thread's events cannot take the short way. */
enum ut_detour {
    UT_DETOUR_PAUSED = 1 << 0,
    UT_DETOUR_POLLING = 1 << 1, /* a series of empty polls is open in the journal */
    UT_DETOUR_ENDED = 1 << 2,   /* the thread has ended or run out of memory */
};

struct ut_poll_series {
    uint32_t region;
    uint64_t first, last; /* ticks */
};

/* What a name that was given at some address turned out to be. The text there may have changed. */
struct ut_known_name {
    const char *stored; /* NULL while the slot is free */
    uint32_t region;
};

enum { UT_KNOWN_NAME_BITS = 8 };

struct ut_thread {
    /* Set while an event is recorded: keeps out signal handlers, and makes finalize wait. */
    atomic_uchar busy;
    unsigned char detour;
    uint64_t last; /* the newest time stamp given out */
    struct ut_calltree tree;
    struct ut_journal journal;

    uint64_t retractable; /* journal position of the running MPI call's last record, plus 1; or 0 */
    struct ut_poll_series polls;
    uint32_t *skipped; /* the open regions that were entered during this pause */
    size_t skipped_count, skipped_capacity;
    struct ut_map held_locks; /* address -> order|depth */
    struct ut_map counters;   /* id -> struct ut_spool_counter */
    uint64_t sequence;
    unsigned destructor_rounds;
    struct ut_thread *next, *next_ended;
    struct ut_known_name known_names[1 << UT_KNOWN_NAME_BITS];
};

struct ut_self {
    struct ut_thread *thread;   /* NULL until the first event */
    const void *wrapper;        /* the frame of the wrapped call that is running, or NULL */
    const void *wrapper_return; /* where that call returns to */
    bool muted;                 /* its pthread calls are MPI's or our own, not the program's */
};

extern UT_HIDDEN UT_THREAD_LOCAL struct ut_self ut_self;

/* An event is recorded between open and close. This gives NULL in every unusual case. */
UT_INLINE struct ut_thread *ut_thread_open_quickly(void)
{
    struct ut_thread *thread = ut_self.thread;

    if (UT_UNLIKELY(!thread || (atomic_load_explicit(&thread->busy, memory_order_relaxed) |
                                thread->detour | ut_process_gate())))
        return NULL;
    atomic_store_explicit(&thread->busy, 1, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    return thread;
}

/* Deals with the unusual cases; the thread may be paused or polling. NULL: drop the event. */
struct ut_thread *ut_thread_open_slowly(enum ut_source source);

UT_INLINE struct ut_thread *ut_thread_open(enum ut_source source)
{
    struct ut_thread *thread = ut_thread_open_quickly();

    return UT_LIKELY(thread) ? thread : ut_thread_open_slowly(source);
}

UT_INLINE void ut_thread_close(struct ut_thread *thread)
{
    atomic_store_explicit(&thread->busy, 0, memory_order_release);
}

/* Keeps time from running backwards, as it may by a few ticks after a move to another core. */
UT_INLINE uint64_t ut_thread_stamp(struct ut_thread *thread, uint64_t ticks)
{
    return thread->last = UT_MAX(ticks, thread->last);
}

UT_INLINE void ut_thread_step_in(struct ut_thread *thread, struct ut_spool_node *child,
                                 uint64_t ticks)
{
    uint64_t now = ut_thread_stamp(thread, ticks);

    thread->tree.current = child;
    ut_node_open(child, now);
    ut_journal_append(&thread->journal, UT_EVENT_ENTER, child->region, now, NULL, 0);
}

UT_INLINE void ut_thread_step_out(struct ut_thread *thread, uint64_t ticks)
{
    uint64_t now = ut_thread_stamp(thread, ticks);
    struct ut_spool_node *node = thread->tree.current;

    thread->tree.current = node->parent_address;
    ut_node_close(node, now);
    ut_journal_append(&thread->journal, UT_EVENT_LEAVE, node->region, now, NULL, 0);
}

UT_INLINE void ut_thread_log(struct ut_thread *thread, enum ut_event_type type, uint32_t id,
                             uint64_t ticks, const uint64_t *payload, unsigned payload_words)
{
    ut_journal_append(&thread->journal, type, id, ut_thread_stamp(thread, ticks), payload,
                      payload_words);
}

/* Stops recording on a thread for which there is no more memory. */
void ut_thread_give_up(struct ut_thread *thread);

/* The current node's child, added if new. NULL if the thread had to give up. */
UT_INLINE struct ut_spool_node *ut_thread_child(struct ut_thread *thread, uint32_t region)
{
    struct ut_spool_node *child = ut_calltree_find(&thread->tree, region);

    if (UT_UNLIKELY(!child) && !(child = ut_calltree_add(&thread->tree, region)))
        ut_thread_give_up(thread);
    return child;
}

#endif
