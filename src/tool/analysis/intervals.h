/* The run cut into equal intervals: how the time of all threads splits in each, and what the main
 * functions take. It needs only the profile. */
#ifndef UT_ANALYSIS_INTERVALS_H
#define UT_ANALYSIS_INTERVALS_H

#include "tool/analysis/iterations.h"

enum { UT_MOST_INTERVALS = 100, UT_MAIN_PATHS = 8 };

/* The time series does not tell waiting from transfer, so MPI's time is all in UT_MPI_UNSPLIT. */
struct ut_run_interval {
    uint64_t from_ns, to_ns;
    double all_ns, of[UT_TIME_PARTS];
    double of_paths[UT_MAIN_PATHS]; /* with all that they own */
};

struct ut_run_intervals {
    struct ut_run_interval items[UT_MOST_INTERVALS];
    size_t count; /* 0 if the profile has no time series */
    uint32_t paths[UT_MAIN_PATHS];
    size_t path_count;
};

/* `owners` and `calls` are from owners.h. The caller frees the result. */
struct ut_run_intervals *ut_intervals_make(const struct ut_profile *profile,
                                           const struct ut_time_split *time, const uint32_t *owners,
                                           const uint32_t *calls);

/* Joins neighbours that are alike, apart from their time without a core, until at most `most` are
 * left and each differs clearly from the next. */
void ut_intervals_join_alike(struct ut_run_intervals *intervals, size_t most);

#endif
