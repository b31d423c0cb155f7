/* Readings of the program's own counters. */
#ifndef UT_COUNTERS_H
#define UT_COUNTERS_H

#include "core/steps.h"

/* Only to the totals that a thread or a track keeps for `owner`. False if it was dropped. */
bool ut_counter_add(struct ut_thread *thread, const struct ut_thread *owner, uint32_t counter,
                    double value);

/* For the calling thread if `owner` is NULL. */
void ut_counter_record(const struct ut_thread *owner, uint32_t counter, double value);

/* The calling thread's own, or NULL. */
const struct ut_spool_counter *ut_counter_totals(uint32_t counter);

void ut_counters_reset(struct ut_thread *thread);

#endif
