/* Moves the ranks' waiting from the calls of MPI in which it shows to the parts that cause it. */
#ifndef UT_SCALING_WAITING_H
#define UT_SCALING_WAITING_H

#include "tool/scaling/measurement.h"

/* Of a part that is a call of MPI, in seconds. */
struct ut_call_times {
    double least;   /* on any rank */
    double no_core; /* the mean over the ranks, whether they wait or not */
};

struct ut_attribution {
    uint32_t *part_of_path;
    struct ut_call_times *calls; /* by part */
    uint32_t unnamed_part, no_core_part, early_end_part, startup_part;
};

void ut_attribute_waiting(struct ut_measurement *run, const struct ut_part_names *names,
                          const struct ut_attribution *attribution, const struct ut_report *report,
                          bool has_whole_trace);

#endif
