/* What a rank's main thread does before MPI_Init and after MPI_Finalize, by its time series. */
#ifndef UT_SCALING_STARTUP_H
#define UT_SCALING_STARTUP_H

#include "tool/report/report.h"

/* Parts of a path's exclusive time. */
struct ut_startup_times {
    uint64_t ns;                  /* in which the process only loads or exits */
    uint64_t no_core_ns;          /* a part of that */
    uint64_t work_before_init_ns; /* beside that, and with a core */
};

/* Adds to the times by path. Finds nothing if the series is missing, or too coarse. */
void ut_read_startup(const struct ut_report *report, const struct ut_location *location,
                     struct ut_startup_times *by_path);

#endif
