/* What a comparison compares: one of three kinds of time, a metric of the call paths, or a counter.
 */
#ifndef UT_DIFF_MEASURE_H
#define UT_DIFF_MEASURE_H

#include "tool/diff/runs.h"

enum ut_measure_kind {
    UT_MEASURE_TIME, /* elapsed time, less the time without a core */
    UT_MEASURE_ELAPSED,
    UT_MEASURE_CPU,
    UT_MEASURE_EVENT,  /* of PAPI */
    UT_MEASURE_METRIC, /* of the program */
    UT_MEASURE_COUNTER /* it has one value for the whole run */
};

struct ut_measure {
    enum ut_measure_kind kind;
    const char *name, *unit;
    bool knows_states; /* every run has measured its time asleep and without a core */
};

/* Says why if the name is unknown, or a run lacks what the measure needs. */
bool ut_measure_choose(struct ut_measure *measure, const char *name,
                       const struct ut_compared_runs *runs);

/* The values of such a measure are nanoseconds. */
static inline bool ut_measure_is_time(const struct ut_measure *measure)
{
    return measure->kind <= UT_MEASURE_CPU;
}

/* Whether the time without a core is taken out of elapsed time. */
static inline bool ut_measure_omits_load(const struct ut_measure *measure)
{
    return measure->kind == UT_MEASURE_TIME && measure->knows_states;
}

/* What a path's own time is spent on. */
enum ut_path_use {
    UT_USE_CODE,
    UT_USE_FILES,
    UT_USE_WAITING, /* in MPI or for other threads, so its length depends on the others */
    UT_USE_FINALIZE,
    UT_USE_START /* MPI_Init and what it calls, which no measure counts */
};

/* An enum ut_path_use for each path. The caller frees it. */
uint8_t *ut_path_uses_find(const struct ut_profile *profile);

/* What one thread, or all together, have on a path without its children. */
struct ut_own_values {
    uint64_t ns, visits, sampled_ns;
    struct ut_thread_states states;
    double metric;
};

/* The measure's value for those. It is 0 for a counter. */
double ut_measure_value(const struct ut_measure *measure, const struct ut_profile *profile,
                        uint32_t path, enum ut_path_use use, const struct ut_own_values *own);

/* NULL unless the measure is an event or a metric. */
const struct ut_metric *ut_measure_metric(const struct ut_measure *measure,
                                          const struct ut_profile *profile);

/* The sum of a counter's readings per rank, or the largest reading of one of the monitor's. */
double ut_measure_counter(const struct ut_measure *measure, const struct ut_profile *profile);

#endif
