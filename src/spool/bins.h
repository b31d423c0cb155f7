/* Keeps a time series within bounds, by joining its bins and by pooling their small entries. None
 * of this allocates or makes a system call. */
#ifndef UT_SPOOL_BINS_H
#define UT_SPOOL_BINS_H

#include "spool/timeseries.h"

/* Bins in the order of time, one after the other. */
struct ut_bins {
    const char *bytes;
    size_t size;
};

/* Takes the first bin off the list. NULL at its end, and at a bin that is damaged. */
const struct ut_bin *ut_bins_next(struct ut_bins *bins);

/* The order of the entries in a bin. */
int ut_entries_compare(const struct ut_bin_entry *one, const struct ut_bin_entry *other);

/* Adds the amounts of an entry to an equal one. */
void ut_entry_add(struct ut_bin_entry *sum, const struct ut_bin_entry *part);

/* Adds up two ordered lists in a third, and gives its length. */
size_t ut_entries_merge(struct ut_bin_entry *target, const struct ut_bin_entry *one,
                        size_t one_count, const struct ut_bin_entry *other, size_t other_count);

/* Pools small entries of one kind until at most `most` are left, and gives their number. A pool
 * goes to one of its members, with a chance in proportion to that one's time. So each kind keeps
 * its total, and each path keeps its time on average. */
size_t ut_entries_pool(struct ut_bin_entry *entries, size_t count, size_t most, uint64_t seed);

enum { UT_MOST_KEPT_STRETCHES = 12 };

/* The stalls that get bins of their own, so that their causes can be told. */
struct ut_kept_stretches {
    struct ut_loop_stall stalls[UT_MOST_KEPT_STRETCHES];
    size_t count;
};

/* Adds the stalls that stand out among a loop's, in place of shorter ones if need be. */
void ut_kept_stretches_add(struct ut_kept_stretches *kept, const struct ut_spool_loop *loop);

struct ut_bin_limits {
    uint32_t parts;        /* no joined bin is longer than one in so many of the whole */
    uint32_t most_entries; /* in a bin */
    size_t most_bytes;     /* of all bins; the other limits give way to this one */
    const struct ut_kept_stretches *kept;
};

/* Writes the joined bins, and gives their size, which is at most that of the source. The newest
 * bins stay the finest. */
size_t ut_bins_join(void *target, struct ut_bins source, struct ut_bin_limits limits);

#endif
