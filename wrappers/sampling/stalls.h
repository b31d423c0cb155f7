/* The time off its core that a thread owes to the writing of the spool: it has waited in a flush,
 * or the writer's thread has had its core. That is our cost, and is neither sleep nor a lack of
 * cores. All of this needs the sampler's lock. */
#ifndef UT_SAMPLING_STALLS_H
#define UT_SAMPLING_STALLS_H

#include "sampler.h"

/* Gives our part of an interval that a ring has told of. */
uint64_t ut_stalls_take_interval(struct ut_sampler *sampler, uint64_t ns, uint64_t end_ns,
                                 bool is_preemption);

/* Without a ring: takes our parts off the growth of the scheduler's totals. */
void ut_stalls_take_totals(struct ut_sampler *sampler, int64_t *ready_ns, int64_t *asleep_ns);

/* After a ring's news: the writer's work so far has not cost this thread its core. */
void ut_stalls_settle(struct ut_sampler *sampler);

#endif
