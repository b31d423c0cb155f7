/* The time for which a thread is asleep, or waits for a core. A ring tells when that is. The
 * scheduler's totals in /proc add the wait after each wake-up, and stand in without a ring. */
#ifndef UT_SAMPLING_OFF_CORE_H
#define UT_SAMPLING_OFF_CORE_H

#include "sampler.h"

/* These need the sampler's lock. The first is for each record, before it is taken as a sample. */
void ut_off_core_follow(struct ut_sampler *sampler, const struct ut_ring_record *record);

/* Accounts for the time up to now. Unless `logs_all`, the trace may get it later. */
void ut_off_core_settle(struct ut_sampler *sampler, bool logs_all);

/* Without a ring's switches: the thread has slept for so long, up to now. */
void ut_off_core_add_sleep(struct ut_sampler *sampler, uint64_t ns);

/* On a thread with private descriptors, without the lock. False if /proc does not tell. */
bool ut_scheduler_read(pid_t thread, struct ut_scheduler_reading *reading, enum ut_off_core *state);

/* With the lock, for such a reading. It need not own the thread. */
void ut_off_core_note(struct ut_sampler *sampler, struct ut_scheduler_reading reading,
                      enum ut_off_core state);

#endif
