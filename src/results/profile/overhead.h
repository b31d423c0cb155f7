/* Estimates how much of a location's time was ours, from the costs that its process measured. */
#ifndef UT_OVERHEAD_H
#define UT_OVERHEAD_H

#include "profile/format.h"
#include "results/unify/unify.h"

struct ut_overhead {
    const struct ut_unified *unified;
    const struct ut_location_view *location;
    uint64_t unwound; /* visits */
    struct ut_profile_cost cost;
};

/* Of all visits of a node: what lies between their time stamps, and what falls to the caller. */
struct ut_node_overhead {
    uint64_t inner_ns, outer_ns;
};

/* False, and no node has any, for what is not a thread or was not measured. */
bool ut_overhead_start(struct ut_overhead *overhead, const struct ut_unified *unified,
                       const struct ut_location_view *location);
struct ut_node_overhead ut_overhead_of(const struct ut_overhead *overhead,
                                       const struct ut_spool_node *node);

#endif
