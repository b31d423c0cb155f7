/* The last passes over the graph: the critical path, and the replays for all gains. */
#ifndef UT_GAINS_H
#define UT_GAINS_H

#include "tool/analysis/costs.h"

/* Adds the losses, and one gain for each shortening. */
void ut_find_gains(struct ut_pass *pass, const struct ut_costs *costs,
                   struct ut_shortening *const *shortenings, size_t count);

#endif
