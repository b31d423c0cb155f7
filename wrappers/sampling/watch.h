/* What the heartbeat's thread does for the sampled threads: it gives them rings, reads the
 * scheduler's totals, and takes in the news of those that make no events. It has descriptors of its
 * own, so the program never sees one come or go. */
#ifndef UT_SAMPLING_WATCH_H
#define UT_SAMPLING_WATCH_H

#include "sampler.h"

/* The source's tick. */
uint64_t ut_watch_threads(void);

/* Has it look at a new thread soon. */
void ut_watch_announce_thread(void);

/* With the lock. The thread then reads the head of no ring. */
void ut_watch_retire_ring(struct ut_sampler *sampler);

#endif
