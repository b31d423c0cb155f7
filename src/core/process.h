/* Whether this process records, and with which settings. */
#ifndef UT_PROCESS_H
#define UT_PROCESS_H

#include "base/fork_mark.h"
#include "core/lifecycle.h"
#include "run/settings.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* While any of these is set, events leave the hot path. */
enum ut_gate {
    UT_GATE_IDLE = 1 << 0, /* recording has not started */
    UT_GATE_PAUSED = 1 << 1,
    UT_GATE_CLOSED = 1 << 2,   /* switched off, finished, or a launcher */
    UT_GATE_FINISHED = 1 << 3, /* closed because the results are written */
    UT_GATE_FORKED = 1 << 4,   /* a forked child that has no spool of its own yet */
    UT_GATE_UNSTARTED = UT_GATE_IDLE | UT_GATE_FORKED,
};

extern UT_HIDDEN atomic_uchar ut_gate; /* only ut_gate_change writes it */
extern UT_HIDDEN atomic_bool ut_api_was_used;
extern UT_HIDDEN pid_t ut_process_id;               /* a child of vfork has its parent's */
extern UT_HIDDEN bool ut_process_is_descendant;     /* of a rank, whose run it joins */
extern UT_HIDDEN _Atomic pid_t ut_heartbeat_thread; /* or 0; the C library does not know it */
extern UT_HIDDEN _Atomic pid_t ut_writer_thread;    /* of the journal; likewise */
extern UT_HIDDEN struct ut_settings ut_settings;    /* valid once the gate is not idle */

UT_INLINE unsigned ut_process_gate(void)
{
    return atomic_load_explicit(&ut_gate, memory_order_acquire);
}

/* Clears some bits of the gate, and then sets some. */
void ut_gate_change(unsigned cleared, unsigned set);

static inline void ut_gate_set(unsigned gate)
{
    ut_gate_change(UINT8_MAX, gate);
}

/* Whether events may take the fast path: the gate is 0, and this is no forked child that has yet
 * to notice. With an enum ut_wrap, that family must be wrapped too. */
enum { UT_ADMITS_EVENTS = 1 << 7 };

UT_INLINE bool ut_process_admits(unsigned what)
{
    return UT_LIKELY(atomic_load_explicit(&ut_fork_mark.admitted, memory_order_acquire) & what);
}

/* Not so once the results are written, since a later region gets a warning. */
UT_INLINE bool ut_process_is_off(void)
{
    return ut_process_gate() == UT_GATE_CLOSED;
}

/* Starts recording if it is time to. True while the spool takes events, paused or not. */
UT_INLINE bool ut_process_records(enum ut_trigger trigger)
{
    if (UT_UNLIKELY(ut_is_forked_child() || ut_process_gate() & UT_GATE_UNSTARTED))
        ut_lifecycle.start(trigger);
    return !(ut_process_gate() & (UT_GATE_UNSTARTED | UT_GATE_CLOSED));
}

/* Whether calls of this family (enum ut_wrap) go to the core at all. */
UT_INLINE bool ut_process_wraps(unsigned family)
{
    if (ut_process_admits(family))
        return true;

    unsigned gate = ut_process_gate();

    return !(gate & UT_GATE_CLOSED) && (gate & UT_GATE_IDLE || ut_settings.wrap & family);
}

static inline unsigned ut_count_bare_threads(void)
{
    return (unsigned)(ut_heartbeat_thread != 0) + (ut_writer_thread != 0);
}

/* What the heartbeat's thread sleeps on, and the function that ends its sleep. */
extern UT_HIDDEN _Atomic uint32_t ut_heartbeat_wakes;
void ut_heartbeat_wake(void);

/* Whether this is a child that may share its parent's memory, as after vfork. */
bool ut_process_may_share_memory(void);

/* Notes that records of these kinds (enum ut_gap) are missing, unless nothing is recorded. */
void ut_note_gap(uint32_t gaps);

#endif
