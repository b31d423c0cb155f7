/* What samples and switches have added to a thread's blocks since its time series was last read. */
#ifndef UT_SAMPLING_RECENT_H
#define UT_SAMPLING_RECENT_H

#include "sampler.h"

enum ut_entry_kind ut_entry_kind_of(const struct ut_spool_node *node);

/* With the sampler's lock, for a block of the current path. */
void ut_recent_add(struct ut_sampler *sampler, const struct ut_spool_samples *block,
                   uint64_t cpu_ns, uint64_t asleep_ns, uint64_t no_core_ns);

/* Moves up to UT_MOST_RECENT entries, in the order of a bin, and gives their number. It gives none
 * while another thread has the sampler's lock. */
size_t ut_recent_take(struct ut_sampler *sampler, struct ut_bin_entry *entries);

#endif
