/* Chooses a process's main loop among the nodes that its spool has followed. */
#ifndef UT_PROFILE_MAIN_LOOP_H
#define UT_PROFILE_MAIN_LOOP_H

#include "profile/timeseries.h"
#include "results/unify/unify.h"
#include "spool/timeseries.h"

/* Fills in all of the loop but its path. `chosen` gets a copy of its block. False if there is none.
 */
bool ut_main_loop_find(struct ut_loop *loop, struct ut_spool_loop *chosen,
                       const struct ut_unified *unified, const struct ut_location_view *view,
                       const uint32_t *paths);

#endif
