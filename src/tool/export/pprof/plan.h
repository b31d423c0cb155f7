/* What a profile's samples for pprof will hold. */
#ifndef UT_PPROF_PLAN_H
#define UT_PPROF_PLAN_H

#include "tool/export/deep_stacks.h"

/* pprof's values are integers, so they count units of 10 to the exponent. */
struct ut_pprof_metric {
    uint32_t id;
    int exponent;
    long double factor; /* the inverse of that unit */
};

struct ut_pprof_metrics UT_VECTOR(struct ut_pprof_metric);

struct ut_pprof_plan {
    struct ut_pprof_metrics metrics; /* of those that were recorded */
    struct ut_deep_stacks deep;
    bool keeps_locations; /* or else each path has one sample, with its sums */
};

/* False if memory has run out. Free the plan in either case. */
bool ut_pprof_plan_make(struct ut_pprof_plan *plan, const struct ut_profile *profile);
void ut_pprof_plan_free(struct ut_pprof_plan *plan);

/* In the metric's units; 0 for an amount that is not finite. */
int64_t ut_pprof_value(const struct ut_pprof_metric *metric, long double amount);

#endif
