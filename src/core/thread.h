/* A recorded thread, and the steps that every event is made of. This is the hot path: it takes no
 * lock, makes no system call and allocates nothing, except in the functions that it calls when
 * something is new or full. */
#ifndef UT_THREAD_H
#define UT_THREAD_H

#include "base/lock.h"
#include "base/map.h"
#include "code/objects.h"
#include "core/calltree.h"
#include "core/clock.h"
#include "core/journal.h"
#include "runtime/process.h"

/* Why a thread's events cannot take the short way. */
enum ut_detour {
    UT_DETOUR_PAUSED = 1 << 0,
    UT_DETOUR_POLLING = 1 << 1, /* a series of empty polls is open in the journal */
    UT_DETOUR_ENDED = 1 << 2,   /* the thread has ended or run out of memory */
    UT_DETOUR_METERED = 1 << 3, /* PAPI counts on it */
};

struct ut_poll_series {
    uint32_t region;
    uint64_t first, last; /* ticks */
    uint64_t idle_since;  /* likewise: there has been nothing but empty polls, in any series */
};

/* What a name that was given at some address turned out to be. The text there may have changed. */
struct ut_known_name {
    const char *stored; /* NULL while the slot is free */
    uint32_t region;
};

/* The node to which a wrapped call from some place has led. */
struct ut_known_call {
    const void *returns_to;
    const struct ut_wrapped *function; /* NULL while the slot is free */
    struct ut_spool_node *node;
};

enum { UT_KNOWN_NAME_BITS = 8, UT_KNOWN_CALL_BITS = 8 };

/* What code addresses have turned out to be, as of an epoch. */
struct ut_known_code {
    unsigned epoch;
    struct ut_map functions; /* address -> struct ut_function */
    struct ut_map calls;     /* see sites.h */
    struct ut_map callers;   /* return address -> whether it is in a library of MPI's */
    struct ut_map frames;    /* address -> union ut_frame_summary */
    struct ut_loaded last_object;
};

/* See functions.h. The pointers are NULL until the first such function. */
struct ut_open_functions {
    struct ut_activation *top, *limit, *first;
    struct ut_activation *bottom; /* stands for the stack that the thread is on */
    uint64_t hidden;              /* the open ones past a limit, which have no activation */
    uintptr_t hidden_base;        /* of the outermost of those */
    const void *hidden_site;
    struct ut_spool_node *overflow;
    struct ut_map by_region; /* struct ut_function */
    struct ut_function *spare;
    uint32_t spare_count;
};

/* See throttle.h. */
struct ut_throttle {
    uint64_t jiffy;        /* the newest that the thread has seen, or 0 */
    uint64_t jiffy_end;    /* ticks by which that one is over */
    struct ut_map periods; /* node -> its visits since their last review */
};

/* Addresses that are known to belong to one stack. */
struct ut_stack_range {
    uintptr_t lowest, size;
};

UT_INLINE bool ut_stack_range_has(struct ut_stack_range range, uintptr_t address)
{
    return address - range.lowest <= range.size;
}

/* See fibres.h. */
struct ut_fibres {
    uintptr_t root;     /* of the fibre's stack that the thread is on; 0 on its own */
    uintptr_t own_root; /* 0 until the first swapcontext */
    struct ut_stack_range own_stack;
    size_t own_depth; /* of the path that is open on its own stack */
};

/* Where in OpenMP's nesting a thread is. */
struct ut_scope_of_team {
    const void *place; /* of the parallel region; NULL outside all */
    bool is_recorded;
    uint32_t number;                   /* the thread's, in the team */
    uint64_t task;                     /* the explicit one that it runs, or 0 */
    struct ut_spool_node *above_tasks; /* where the outermost running one began, or NULL */
};

/* See constructs.h. */
struct ut_open_constructs {
    struct ut_open_construct *stack;
    uint32_t depth, capacity;
    struct ut_scope_of_team scope;
    uint32_t generation;               /* of the newest task that it has created */
    struct ut_fork *forks, *innermost; /* one for each depth so far; the open one, or NULL */
    struct ut_map forking_paths;       /* node -> its definition|its workers' region */
};

struct ut_thread {
    /* The stack pointer while an event is recorded, else 0: keeps out signal handlers, and makes
     * finalize wait. It is one word, so that no handler finds it half set. */
    atomic_uintptr_t busy;
    unsigned char detour;
    bool meter_is_stopped;
    uint64_t last;               /* the newest time stamp given out */
    struct ut_stack_range stack; /* the one that its last event came from */
    struct ut_calltree tree;
    struct ut_journal journal;
    struct ut_known_code code;
    struct ut_open_functions functions;
    struct ut_throttle throttle;

    uint64_t retractable; /* journal position of the running MPI call's last record, plus 1; or 0 */
    struct ut_spool_waiting *waiting; /* NULL until its first blocking MPI call */
    struct ut_poll_series polls;
    uint32_t *skipped; /* the open regions that were entered during this pause */
    size_t skipped_count, skipped_capacity;
    struct ut_map held_locks;   /* address -> order|depth */
    struct ut_map counters;     /* location|id -> struct ut_spool_counter */
    struct ut_map metric_cells; /* see paths.c */
    struct ut_map transfers;    /* see transfers.c */
    struct ut_open_constructs constructs;
    struct ut_map samples; /* node + 1|code -> struct ut_spool_samples */
    struct ut_sampler *sampler;
    struct ut_meter *meter;
    uint64_t descriptors_checked; /* ticks */
    struct ut_unwinder *unwinder;
    struct ut_fibres fibres;
    uint32_t number;       /* among the threads and tasks */
    struct ut_lock in_use; /* of a task */
    uint64_t sequence;
    unsigned destructor_rounds;
    struct ut_thread *next, *next_ended;
    struct ut_known_name known_names[1 << UT_KNOWN_NAME_BITS];
    struct ut_known_call known_calls[1 << UT_KNOWN_CALL_BITS]; /* as of the code's epoch */
};

/* The innermost callback that a thread is in; all zero if there is none. See callbacks.h. */
struct ut_callback {
    const void *wrapper;        /* the frame of the wrapped call that has called it */
    const void *wrapper_return; /* where that call returns to */
    uint64_t retractable;       /* that call's last record, as in struct ut_thread */
    uintptr_t function;
    unsigned depth; /* the number of callbacks that the thread is in */
};

struct ut_self {
    struct ut_thread *thread;   /* NULL until the first event */
    struct ut_thread *home;     /* its own location while `thread` is a task; else NULL */
    const void *wrapper;        /* the frame of the wrapped call that is running, or NULL */
    const void *wrapper_return; /* where that call returns to */
    bool muted; /* its pthread and I/O calls are MPI's or our own, not the program's */
    struct ut_callback callback;
};

extern UT_HIDDEN UT_THREAD_LOCAL struct ut_self ut_self;

UT_INLINE uintptr_t ut_stack_pointer(void)
{
#ifdef __x86_64__
    uintptr_t pointer;

    __asm__("mov %%rsp, %0" : "=r"(pointer));
    return pointer;
#else
    return (uintptr_t)__builtin_frame_address(0);
#endif
}

UT_INLINE void ut_thread_mark_busy(struct ut_thread *thread)
{
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&thread->busy, ut_stack_pointer(), memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

/* Only if the meter was not stopped. */
UT_INLINE void ut_thread_close_quickly(struct ut_thread *thread)
{
    atomic_store_explicit(&thread->busy, 0, memory_order_release);
}

/* Marks the thread busy unless recording has ended. Finalize closes the gate and then looks at the
 * mark, so in this order one of the two sees the other, however long the thread is held up. */
UT_INLINE bool ut_thread_claim(struct ut_thread *thread)
{
    ut_thread_mark_busy(thread);
    if (UT_LIKELY(!(ut_process_gate() & UT_GATE_CLOSED)))
        return true;
    ut_thread_close_quickly(thread);
    return false;
}

/* An event is recorded between open and close. This gives NULL in every unusual case, except for
 * the detours that the caller deals with. */
UT_INLINE struct ut_thread *ut_thread_open_despite(unsigned char detours)
{
    struct ut_thread *thread = ut_self.thread;

    if (UT_UNLIKELY(!thread ||
                    (atomic_load_explicit(&thread->busy, memory_order_relaxed) |
                     (thread->detour & ~detours) | ut_process_gate()) ||
                    ut_fork_mark_is_wiped() ||
                    !ut_stack_range_has(thread->stack, ut_stack_pointer())))
        return NULL;
    return UT_LIKELY(ut_thread_claim(thread)) ? thread : NULL;
}

UT_INLINE struct ut_thread *ut_thread_open_quickly(void)
{
    return ut_thread_open_despite(0);
}

/* Deals with the unusual cases; the thread may be paused or polling. NULL: drop the event. */
struct ut_thread *ut_thread_open_slowly(enum ut_source source);

UT_INLINE struct ut_thread *ut_thread_open(enum ut_source source)
{
    struct ut_thread *thread = ut_thread_open_quickly();

    return UT_LIKELY(thread) ? thread : ut_thread_open_slowly(source);
}

/* The steps of meter.c that events take; they do nothing on a thread that is not metered. */
void ut_meter_stop_now(struct ut_thread *thread);
void ut_meter_charge_now(struct ut_thread *thread, const struct ut_spool_node *node);
void ut_meter_log_now(struct ut_thread *thread);
void ut_meter_restart(struct ut_thread *thread);

/* Comes before any work that may touch new memory. Closing the thread starts the meter again. */
UT_INLINE void ut_meter_stop(struct ut_thread *thread)
{
    if (UT_UNLIKELY(thread->detour & UT_DETOUR_METERED) && !thread->meter_is_stopped)
        ut_meter_stop_now(thread);
}

/* Gives what has been counted to a node, or to the current one if that is NULL. */
UT_INLINE void ut_meter_charge(struct ut_thread *thread, const struct ut_spool_node *node)
{
    if (UT_UNLIKELY(thread->detour & UT_DETOUR_METERED))
        ut_meter_charge_now(thread, node);
}

/* Puts the totals that have been charged into the journal, for the next enter or leave. */
UT_INLINE void ut_meter_log(struct ut_thread *thread)
{
    if (UT_UNLIKELY(thread->detour & UT_DETOUR_METERED))
        ut_meter_log_now(thread);
}

UT_INLINE void ut_thread_close(struct ut_thread *thread)
{
    if (UT_UNLIKELY(thread->meter_is_stopped))
        ut_meter_restart(thread);
    ut_thread_close_quickly(thread);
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

/* Ends a visit that was only counted, and gives it its time if it was slow. */
void ut_throttle_leave(struct ut_thread *thread, uint64_t ticks);

/* The same two for any thread and node: it may be metered, and a throttled function is not timed.
 */
UT_INLINE void ut_thread_enter(struct ut_thread *thread, struct ut_spool_node *child,
                               uint64_t ticks)
{
    ut_meter_charge(thread, NULL);
    ut_meter_log(thread);
    ut_thread_step_in(thread, child, ticks);
}

UT_INLINE void ut_thread_leave(struct ut_thread *thread, uint64_t ticks)
{
    if (UT_UNLIKELY(!ut_node_is_open(thread->tree.current))) {
        ut_throttle_leave(thread, ticks);
        return;
    }
    ut_meter_charge(thread, NULL);
    ut_meter_log(thread);
    ut_thread_step_out(thread, ticks);
}

UT_INLINE void ut_thread_log(struct ut_thread *thread, enum ut_event_type type, uint32_t id,
                             uint64_t ticks, const uint64_t *payload, unsigned payload_words)
{
    ut_meter_stop(thread);
    ut_journal_append(&thread->journal, type, id, ut_thread_stamp(thread, ticks), payload,
                      payload_words);
}

/* Whether PAPI still has its descriptors. It seldom makes a system call. */
bool ut_thread_trusts_descriptors(struct ut_thread *thread);
extern UT_HIDDEN uint64_t ut_descriptor_check_ticks;

/* Stops recording on a thread for which there is no more memory. */
void ut_thread_give_up(struct ut_thread *thread);

struct ut_spool_node *ut_thread_add_child(struct ut_thread *thread, struct ut_spool_node *parent,
                                          uint32_t region);

/* A node's child, added if new. NULL if the thread had to give up. */
UT_INLINE struct ut_spool_node *ut_thread_child_of(struct ut_thread *thread,
                                                   struct ut_spool_node *parent, uint32_t region)
{
    struct ut_spool_node *child = *ut_calltree_slot(&thread->tree, parent, region);

    return UT_LIKELY(child) ? child : ut_thread_add_child(thread, parent, region);
}

UT_INLINE struct ut_spool_node *ut_thread_child(struct ut_thread *thread, uint32_t region)
{
    return ut_thread_child_of(thread, thread->tree.current, region);
}

#endif
