/* What the root keeps of the ranks' profiles as they pass, to tell the user about the run. */
#ifndef UT_JOB_TOTALS_H
#define UT_JOB_TOTALS_H

#include "results/unify/unify.h"

struct ut_process_totals {
    uint32_t mode, gaps;
    uint32_t last_path;  /* of the main thread of an unfinished one, plus 1; else 0 */
    uint64_t ns, mpi_ns; /* of the threads that count */
    uint64_t core;       /* stands for its host and core, if it is bound to one; else 0 */
};

struct ut_path_totals {
    uint32_t parent, region;
};

struct ut_region_totals {
    uint32_t id; /* in the catalog */
    uint32_t paradigm;
    bool throttled;
    int64_t exclusive_ns; /* on the threads that count */
};

struct ut_job_totals {
    const struct ut_catalog *catalog;
    uint32_t ranks;
    struct ut_process_totals *processes;
    struct ut_path_totals *paths;
    struct ut_region_totals *regions;
    uint64_t descendants, descendants_ns; /* their number, and their time */
    bool uses_mpi, is_silent;
    bool is_running; /* the job, so that no rank has ended anywhere */
};

/* False if memory has run out. Free it either way. */
bool ut_job_totals_start(struct ut_job_totals *totals, const struct ut_unified_rank *unified,
                         uint32_t ranks);
void ut_job_totals_add(struct ut_job_totals *totals, const struct ut_bytes *sections);
void ut_job_totals_free(struct ut_job_totals *totals);

#endif
