/* Turns one location's nodes into rows: one for each path. */
#ifndef UT_PROFILE_ROWS_H
#define UT_PROFILE_ROWS_H

#include "profile/format.h"
#include "results/unify/unify.h"

/* Appends the location's rows. `paths` holds the catalog's id for each node. Returns whether
 * the cost is known. */
bool ut_profile_make_rows(struct ut_profile_rows *rows, struct ut_profile_cost *cost,
                          const struct ut_unified *unified, const struct ut_location_view *location,
                          const uint32_t *paths, const struct ut_unified_samples *samples);

#endif
