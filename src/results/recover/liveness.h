/* Whether the processes that wrote some spools are still there. */
#ifndef UT_LIVENESS_H
#define UT_LIVENESS_H

#include "results/recover/spool_files.h"
#include "run/liveness.h"

/* True until the next checkpoint is overdue. */
bool ut_checkpoint_is_fresh(const struct ut_spool_checkpoint *checkpoint);

/* With `waits`, it watches for a while whether a job on another machine still writes. */
bool ut_job_lives(const struct ut_spool_files *spool_files, bool waits);

uint64_t ut_time_of_day_ns(void);

/* A time on this machine, by both clocks that a spool may use. */
struct ut_instant {
    uint64_t counter, monotonic_ns;
};

struct ut_instant ut_instant_now(void);
/* In the ticks of a spool that was written on this machine. */
uint64_t ut_ticks_at(const struct ut_spool_header *header, struct ut_instant instant);

static inline uint64_t ut_ticks_now(const struct ut_spool_header *header)
{
    return ut_ticks_at(header, ut_instant_now());
}

#endif
