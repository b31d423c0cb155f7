/* Counts the messages that still arrive before they are sent, once the clocks are aligned. Real
 * drift is not linear, so only this can tell whether the alignment was good enough. */
#ifndef UT_CAUSALITY_H
#define UT_CAUSALITY_H

#include "unify/unify.h"

/* Valid on the root. */
struct ut_causality {
    uint64_t checked, reversed;
    uint64_t worst_ns;
    uint64_t one_in; /* messages was checked; 0 if none could be */
};

/* Collective. It checks nothing if a rank's trace lacks messages, since pairs would be wrong. */
struct ut_causality ut_causality_check(const struct ut_unified *unified,
                                       const struct ut_transport *transport);

#endif
