/* The life of the library in a process: whether it records, and when it starts and stops. */
#ifndef UT_PROCESS_H
#define UT_PROCESS_H

#include "base/compiler.h"
#include "base/fork_mark.h"
#include "code/loader_lock.h"
#include "run/settings.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* While any of these is set, events leave the hot path. */
enum ut_gate {
    UT_GATE_IDLE = 1 << 0, /* recording has not started */
    UT_GATE_PAUSED = 1 << 1,
    UT_GATE_CLOSED = 1 << 2,   /* for good: switched off, finished, a launcher or a forked child */
    UT_GATE_FINISHED = 1 << 3, /* closed because the results are written */
};

/* Whether an event shows that the process is worth recording. */
enum ut_source {
    UT_SOURCE_ANYONE,  /* a lock: every tool in a job script takes some */
    UT_SOURCE_THREAD,  /* a new thread: some tools, such as sort, make them */
    UT_SOURCE_PROGRAM, /* MPI or our API */
};

extern UT_HIDDEN atomic_uchar ut_gate;
extern UT_HIDDEN atomic_bool ut_api_was_used;
extern UT_HIDDEN struct ut_settings ut_settings; /* valid once the gate is not idle */

UT_INLINE unsigned ut_process_gate(void)
{
    return atomic_load_explicit(&ut_gate, memory_order_acquire);
}

/* Not so once the results are written, since a later region gets a warning. */
UT_INLINE bool ut_process_is_off(void)
{
    return ut_process_gate() == UT_GATE_CLOSED;
}

void ut_process_start(enum ut_source source);

/* Starts recording if it is time to. True while the spool takes events, paused or not. */
UT_INLINE bool ut_process_records(enum ut_source source)
{
    if (UT_UNLIKELY(ut_is_forked_child()) && !ut_process_is_off())
        ut_forks_stop_recording();
    if (UT_UNLIKELY(ut_process_gate() & UT_GATE_IDLE))
        ut_process_start(source);
    return !(ut_process_gate() & (UT_GATE_IDLE | UT_GATE_CLOSED));
}

/* Whether calls of this family (enum ut_wrap) go to the core at all. */
UT_INLINE bool ut_process_wraps(unsigned family)
{
    unsigned gate = ut_process_gate();

    return !(gate & UT_GATE_CLOSED) && (gate & UT_GATE_IDLE || ut_settings.wrap & family);
}

struct ut_transport;

/* Every rank calls these two, before and after MPI_Init, inside a ut_guest bracket. All get the
 * same answer; if it is false, some may lack the library, and nothing may be sent. */
void ut_process_announce(void);
bool ut_process_finds_all_ranks(uint32_t rank, uint32_t size);

/* Called by every rank after that, whatever its settings. Returns false on all of them if none
 * records; otherwise each must call ut_process_finish while the transport still works. With a
 * transport that has no functions, each rank decides for itself. */
bool ut_process_join_job(const struct ut_transport *transport);

/* Of a process that was recording. It must not touch the spool. */
bool ut_process_is_forked_child(void);

/* Stops recording, and removes all that was written. */
void ut_process_abandon(void);

/* Stops recording and writes the results. */
void ut_process_finish(void);

/* Writes this process's profile so far. */
bool ut_process_snapshot(const char *label);

/* `name` may be NULL. */
void ut_process_warn_of_late_region(const char *name);

#endif
