/* The totals of a counter's readings. */
#ifndef UT_COUNTERS_H
#define UT_COUNTERS_H

#include "core/steps.h"

/* Only to the totals that a thread or a track keeps for `owner`. False if it was dropped. */
bool ut_counter_add(struct ut_thread *thread, const struct ut_thread *owner, uint32_t counter,
                    double value);

void ut_counters_reset(struct ut_thread *thread);

#endif
