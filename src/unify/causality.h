/* Checks the aligned clocks against the program's own messages. A measured offset can be wrong by
 * more than the quickest message takes; if moving hosts on that scale puts every message in
 * order, they are moved. Else drift was not linear, and the messages out of order are counted. */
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
struct ut_causality ut_causality_check(struct ut_unified *unified,
                                       const struct ut_transport *transport);

#endif
