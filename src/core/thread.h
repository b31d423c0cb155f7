/* The state of a recorded thread. Sources keep theirs behind it; see source.h. */
#ifndef UT_THREAD_H
#define UT_THREAD_H

#include "base/lock.h"
#include "base/map.h"
#include "code/objects.h"
#include "code/unwind.h"
#include "core/calltree.h"
#include "core/clock.h"
#include "core/journal.h"
#include "core/meter.h"
#include "core/process.h"

/* Why a thread's events cannot take the fast path. */
enum ut_slow_path_flag {
    UT_THREAD_PAUSED = 1 << 0,
    UT_THREAD_POLLING = 1 << 1,  /* a series of empty polls is open in the journal */
    UT_THREAD_ENDED = 1 << 2,    /* the thread has ended or run out of memory */
    UT_THREAD_METERED = 1 << 3,  /* see meter.h */
    UT_THREAD_REPLACED = 1 << 4, /* with ENDED: its system thread goes on in a new location */
    UT_THREAD_JUMPED = 1 << 5,   /* a jump has left an event, which is not yet repaired */
    UT_THREAD_SPINNING = 1 << 6, /* its polls since the last timed one are not yet in the series */
    UT_THREAD_IN_POLLS = UT_THREAD_POLLING | UT_THREAD_SPINNING,
};

struct ut_poll_series {
    uint32_t region;
    uint64_t first, last; /* ticks */
    uint64_t tight_gap;   /* ticks; a gap up to this needs no further look */
    uint64_t idle_since;  /* ticks since which the thread has made only empty polls */
    uint64_t woken;       /* the end of the newest sleep that has directly followed a poll */
    uint64_t spun; /* ticks of spinning that gaps have not used up, before `spinning_since` */
    uint64_t spinning_since;
};

/* The polls of a tight loop that read no clock. See polls.h. */
struct ut_untimed_polls {
    uint32_t left, allowed;     /* until the next timed one; since the last */
    uint64_t jiffy;             /* of the last timed one */
    uint64_t period;            /* ticks from one poll to the next */
    uint64_t run;               /* polls since the last gap between two that was not tight */
    uint64_t timed_until;       /* ticks */
    bool has_guessed;           /* when the running poll has begun */
    struct ut_spool_node *node; /* of the last timed one */
    uint64_t duration;          /* likewise, without the reading of the clock */
    struct ut_map by_node;      /* struct ut_spool_untimed */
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
    const struct ut_spool_node *parent;
    uintptr_t place;     /* see ut_callers_place */
    uint32_t first_step; /* of the stacks that lead here; 0 if any stack will do */
    bool may_retract;
};

/* See callers.h. */
struct ut_known_stacks {
    struct ut_caller_step *steps;
    size_t count, capacity;
    uintptr_t place_mask; /* 0 if calls are not told apart by their stacks */
    struct ut_map firsts; /* region, return address and place -> first step */
    struct ut_map counts; /* region of a site -> its stacks; region with a stack -> its shapes */
    uint64_t begun_ticks, learning_ticks; /* of the present steps */
};

enum { UT_KNOWN_NAME_BITS = 8, UT_KNOWN_CALL_BITS = 8 };

/* What code addresses have turned out to be, as of an epoch. */
struct ut_known_code {
    unsigned epoch;
    struct ut_map functions; /* address -> struct ut_function */
    struct ut_map calls;     /* see sites.h */
    struct ut_map callers;   /* return address -> enum ut_caller_flag */
    struct ut_loaded last_object;
    struct ut_known_stacks stacks;
};

/* See activations.h. The pointers are NULL until the first such function. */
struct ut_activations {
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

/* See fibres.h. */
struct ut_fibres {
    uintptr_t root;     /* of the fibre's stack that the thread is on; 0 on its own */
    uintptr_t own_root; /* 0 until the first swapcontext */
    struct ut_stack_range own_stack;
    size_t own_depth; /* of the path that is open on its own stack */
};

/* Events that have found their thread busy since its newest time stamp. */
struct ut_dropped_events {
    uint64_t since, count;
};

/* Two records of one call, each as its journal position plus 1. */
struct ut_tie {
    uint64_t record, earlier; /* taking back the first takes back the second too */
};

/* See locks.h. Most locks are released before another is taken, and so never get into the map. */
struct ut_held_locks {
    const void *newest;   /* or NULL */
    uint64_t payload;     /* of its records */
    struct ut_map others; /* address -> order|depth */
    bool has_left_out;    /* the spool says that some acquires are not recorded */
};

struct ut_thread {
    /* The stack pointer while an event is recorded, else 0: keeps out signal handlers, and makes
     * finalize wait. It is one word, so that no handler finds it half set. */
    atomic_uintptr_t busy;
    unsigned char slow_path_flags;
    bool meter_is_stopped, pause_is_lifted; /* until the end of the event */
    uint64_t last;                          /* the newest time stamp given out */
    struct ut_stack_range stack;            /* the one that its last event came from */
    /* While these two differ, a source has news of the thread that belong to its current node, such
     * as samples. The kernel may write the first. See `catch_up` in source.h. */
    _Atomic(const _Atomic uint64_t *) news;
    _Atomic uint64_t news_taken;
    _Atomic(struct ut_spool_node *)
        throttled_call; /* the running one if it is timed; not current */
    struct ut_calltree tree;
    struct ut_known_code code;
    struct ut_activations functions;
    struct ut_throttle throttle;

    uint64_t retractable; /* journal position of the running call's last record, plus 1; or 0 */
    struct ut_tie *ties;  /* in the order of their records */
    size_t tie_count, tie_capacity;
    struct ut_spool_waiting *waiting; /* NULL until its first blocking call */
    struct ut_poll_series polls;
    struct ut_untimed_polls untimed;
    uint32_t *skipped; /* the open regions that were entered during this pause */
    size_t skipped_count, skipped_capacity;
    struct ut_held_locks locks;
    struct ut_map counters;  /* location|id -> struct ut_spool_counter */
    struct ut_map transfers; /* node|file -> struct ut_spool_transfers */
    struct ut_unwinder *unwinder;
    struct ut_fibres fibres;
    struct ut_dropped_events dropped;
    bool is_stand_in;      /* of the calibration; its events that need the slow path are dropped */
    bool lacks_start;      /* its system thread has entered regions that it does not show */
    pid_t process_id;      /* a forked child still has pointers to its parent's threads */
    uint32_t number;       /* among the threads and tasks */
    struct ut_lock in_use; /* of a task */
    uint64_t sequence;
    uintptr_t start_function; /* of a thread whose creation was seen; else 0 */
    unsigned destructor_rounds;
    struct ut_thread *next, *next_ended;
    struct ut_journal journal;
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
    struct ut_callback callback;
};

extern UT_HIDDEN UT_THREAD_LOCAL struct ut_self ut_self;

static inline bool ut_self_is_stand_in(void)
{
    return ut_self.thread && ut_self.thread->is_stand_in;
}

UT_INLINE bool ut_thread_is_paused(const struct ut_thread *thread)
{
    return UT_UNLIKELY(thread->slow_path_flags & UT_THREAD_PAUSED);
}

/* Not by memset, which a program's ThreadSanitizer would see and take for a race. */
static inline void ut_thread_forget_calls(struct ut_thread *thread)
{
    for (size_t i = 0; i < UT_COUNT_OF(thread->known_calls); i++)
        thread->known_calls[i].function = NULL;
}

/* Comes before work that may touch new memory. The end of the event starts the meter again. */
UT_INLINE void ut_meter_stop(struct ut_thread *thread)
{
    if (UT_UNLIKELY(thread->slow_path_flags & UT_THREAD_METERED) && !thread->meter_is_stopped)
        ut_meter.stop(thread);
}

UT_INLINE void ut_meter_charge(struct ut_thread *thread, const struct ut_spool_node *node)
{
    if (UT_UNLIKELY(thread->slow_path_flags & UT_THREAD_METERED))
        ut_meter.charge(thread, node);
}

UT_INLINE void ut_meter_log(struct ut_thread *thread)
{
    if (UT_UNLIKELY(thread->slow_path_flags & UT_THREAD_METERED))
        ut_meter.log(thread);
}

/* Keeps time from running backwards, as it may by a few ticks after a move to another core. */
UT_INLINE uint64_t ut_thread_stamp(struct ut_thread *thread, uint64_t ticks)
{
    return thread->last = UT_MAX(ticks, thread->last);
}

UT_INLINE void ut_thread_mark_busy(struct ut_thread *thread)
{
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&thread->busy, ut_stack_pointer(), memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

/* What `news` points at while a thread can have none. */
extern UT_HIDDEN const _Atomic uint64_t ut_no_news;

UT_INLINE bool ut_thread_has_news(const struct ut_thread *thread)
{
    return atomic_load_explicit(atomic_load_explicit(&thread->news, memory_order_relaxed),
                                memory_order_relaxed) !=
           atomic_load_explicit(&thread->news_taken, memory_order_acquire);
}

/* Ends an event that has taken only the steps of the fast path. */
UT_INLINE void ut_event_end_quickly(struct ut_thread *thread)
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
    ut_event_end_quickly(thread);
    return false;
}

/* Stops recording on a thread for which there is no more memory. */
void ut_thread_give_up(struct ut_thread *thread);

#endif
