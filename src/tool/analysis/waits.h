/* Sums the waiting in a graph by call path. */
#ifndef UT_WAITS_H
#define UT_WAITS_H

#include "tool/analysis/delays.h"

struct ut_wait_sums {
    struct ut_map numbers;
    struct ut_map waiters; /* wait + 1|rank -> the time that the rank has waited */
    struct ut_map peers;   /* wait + 1|location -> the time that the location was waited for */
    int64_t *no_core_ns;   /* by path: in calls of MPI, without a core and not waiting */
};

/* Adds the analysis's waits, in no order, and what they mean for the locations' times. It may run
 * while the graph is being written. */
void ut_find_waits(struct ut_pass *pass, struct ut_wait_sums *sums, struct ut_delays *delays);

/* The index of a wait in the analysis, which is added if it is new. */
uint32_t ut_wait_index(struct ut_analysis *analysis, struct ut_wait_sums *sums,
                       enum ut_wait_state kind, bool is_of_threads, uint32_t path);

/* Adds what the scan has counted. */
void ut_find_totals(struct ut_pass *pass, struct ut_wait_sums *sums);
void ut_wait_sums_free(struct ut_wait_sums *sums);

#endif
