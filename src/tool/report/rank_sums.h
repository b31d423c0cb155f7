/* A report's rows for only some of its ranks. Adding them up takes time and memory only for the
 * paths that those ranks have, so it can be done for one rank after the other. */
#ifndef UT_RANK_SUMS_H
#define UT_RANK_SUMS_H

#include "tool/report/report.h"

struct ut_rank_sums {
    /* It has only rows and metric columns. The rows' parents and `row_numbers` are numbers of the
     * whole report's rows, and the selection's rank is that of the first location. */
    struct ut_report report;

    const struct ut_report *whole;
    struct ut_profile profile;         /* with the paths and regions that the locations have */
    struct ut_ids paths, regions;      /* the whole profile's numbers for those */
    uint32_t *own_paths, *own_regions; /* the inverse, plus 1; 0 for those that are absent */
};

void ut_rank_sums_open(struct ut_rank_sums *sums, const struct ut_report *whole);

/* Replaces the report. The locations are ascending indices into the whole profile's. */
void ut_rank_sums_add_up(struct ut_rank_sums *sums, const struct ut_ids *locations);

/* The sums may also be all zeros. */
void ut_rank_sums_close(struct ut_rank_sums *sums);

#endif
