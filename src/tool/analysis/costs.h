/* What each delay has cost, and on which of the profile's paths, frames included. */
#ifndef UT_COSTS_H
#define UT_COSTS_H

#include "tool/analysis/delays.h"

/* A delay's part on one path. */
struct ut_cost {
    uint32_t delay;
    uint32_t path; /* or UT_NONE */
    enum ut_cause_kind kind;
    float share;
};

/* What a delay has cost in one wait. */
struct ut_charge {
    uint32_t wait, delay;
    uint64_t ns;
};

struct ut_delay_costs {
    size_t first, count;   /* of its parts */
    uint64_t waiting_ns;   /* in all waits */
    uint64_t joining_ns;   /* a part of that */
    uint64_t at_end_ns;    /* in UT_WAIT_AT_END */
    uint64_t after_end_ns; /* in UT_WAIT_AFTER_END */
};

struct ut_costs {
    const struct ut_pass *pass;
    const struct ut_delays *delays;
    uint32_t *owners, *calls;  /* see owners.h */
    struct ut_delay_costs *of; /* by delay */
    struct UT_VECTOR(struct ut_cost) parts;
    struct UT_VECTOR(struct ut_charge) charges; /* by wait and delay */
};

void ut_costs_find(struct ut_costs *costs, const struct ut_pass *pass,
                   const struct ut_delays *delays);
void ut_costs_free(struct ut_costs *costs);

#endif
