/* Folds a call tree into TAU's timer rows: one for each name, and one for each tail of a path. */
#ifndef UT_TAU_TIMERS_H
#define UT_TAU_TIMERS_H

#include "tool/export/location_tree.h"
#include "tool/export/tau/regions.h"

struct ut_tau_folding {
    const struct ut_tau_regions *regions;
    uint32_t callpath_depth; /* below 2 there are no path rows */
    bool hides_root;
};

/* A zeroed struct has no rows. */
struct ut_tau_timers {
    const struct ut_location_tree *tree;
    struct ut_catalog names; /* of the rows */
    struct UT_VECTOR(struct row) rows;
    struct ut_tau_shares *shares; /* by node */
};

/* False if memory has run out. Free the timers in either case. */
bool ut_tau_timers_fold(struct ut_tau_timers *timers, const struct ut_location_tree *tree,
                        const struct ut_tau_folding *folding);
void ut_tau_timers_free(struct ut_tau_timers *timers);

/* Appends a line for each row, with the tree's present values divided by `unit`. */
void ut_tau_timers_put(struct ut_bytes *target, struct ut_tau_timers *timers, unsigned unit);

#endif
