/* Pairs the program's own sends and receives, and fits the aligned clocks to them. */
#ifndef UT_CAUSALITY_H
#define UT_CAUSALITY_H

#include "results/unify/fit.h"
#include "results/unify/unify.h"

/* Collective. It checks nothing if a rank's trace lacks messages, since pairs would be wrong. */
struct ut_causality ut_causality_check(struct ut_unified_rank *rank,
                                       const struct ut_transport *transport);

#endif
