/* What the files of this folder know of one thread.
 *
 * The kernel writes a thread's samples and context switches into a ring. They belong to the call
 * path that is current, so the thread takes them in before its next event. If it makes none, the
 * heartbeat's thread does that for it. Either one holds the lock. */
#ifndef UT_SAMPLER_H
#define UT_SAMPLER_H

#include "core/meter.h"
#include "core/source.h"
#include "ring.h"
#include "spool/timeseries.h"

enum ut_off_core { UT_ON_CORE, UT_PREEMPTED, UT_BLOCKED };

/* The kernel's totals for a thread. */
struct ut_scheduler_reading {
    uint64_t at_ns, running_ns, ready_ns;
};

/* See off_core.c. */
struct ut_off_core_account {
    enum ut_off_core state; /* by the ring's last record */
    uint64_t since_ns;      /* up to which that state has been accounted for */
    uint32_t blockings;     /* since the last tick */
    struct ut_scheduler_reading reading;
    int64_t owed_no_core_ns, owed_asleep_ns; /* in the readings, and not yet on any path */
    enum ut_off_core seen; /* without a ring: what the last reading has found, until it is taken */
    uint64_t unlogged_no_core_ns, unlogged_asleep_ns;
    uint64_t writer_ns, writing_ticks; /* how far stalls.c has accounted for those totals */
};

/* See sleeps.c. */
struct ut_sleep {
    struct ut_spool_samples *block; /* NULL unless the thread is in a call that sleeps */
    uint64_t accounted_ns;
    _Atomic uint64_t asked_ns; /* set once the call has returned, if it has slept its full time */
    unsigned wakings_left;     /* that the ring may show before the call must have returned */
};

/* See samples.c. */
struct ut_sample_account {
    struct ut_unwinder *unwinder;
    unsigned epoch;       /* of the codes */
    struct ut_map codes;  /* hash of a stack -> code */
    struct ut_map blocks; /* node + 1|code -> struct ut_spool_samples */
    uint32_t last_code;
    uint64_t ran_ns; /* on a core since the last sample */
    bool has_any;    /* of the thread that has the location now */
    bool awaits_fault;
};

/* See fault_probe.h. */
struct ut_fault_probe {
    bool is_open;
    int ring_fd;
    int fd; /* -1 until the first stack is asked for */
};

enum { UT_MOST_RECENT = 96 };

/* See recent.h. */
struct ut_recent {
    size_t count;
    struct ut_bin_entry entries[UT_MOST_RECENT];
};

struct ut_sampler {
    struct ut_lock lock;
    struct ut_thread *thread;
    _Atomic pid_t tid; /* 0 while no thread has the location */
    struct ut_ring ring;
    struct ut_ring retired;     /* the thread may still be looking at its head */
    uint64_t ring_due_ns;       /* when to try for a ring; UINT64_MAX for never */
    uint64_t poked_ns;          /* when the thread was last told of a reading */
    atomic_int timer;           /* the kernel's number plus 1, or 0; see signals.h */
    char *signal_stack;         /* likewise; or NULL */
    uint64_t now_ns, now_ticks; /* one instant, while news are taken in */
    struct ut_off_core_account off_core;
    struct ut_sleep sleep;
    struct ut_sample_account samples;
    struct ut_fault_probe probe;
    struct ut_recent recent;
};

extern UT_HIDDEN struct ut_source ut_sampling_source;
extern UT_HIDDEN atomic_bool ut_sampling_is_on;

UT_INLINE struct ut_sampler *ut_sampler_of(const struct ut_thread *thread)
{
    return ut_source_state(&ut_sampling_source, thread);
}

/* The clock of the rings, in nanoseconds. */
uint64_t ut_sampler_clock(void);

/* The rest needs the lock, and a thread that is not in an event. */

/* Takes in all that the thread's ring and readings have. */
void ut_sampler_take_news(struct ut_sampler *sampler);

/* A time of the news that are being taken in, in ticks. */
uint64_t ut_sampler_ticks(const struct ut_sampler *sampler, uint64_t ns);

/* Adds a record about another time than now to the trace. */
void ut_sampler_log(struct ut_sampler *sampler, enum ut_event_type type, uint64_t ns,
                    uint64_t value);

#endif
