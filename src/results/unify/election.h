/* Chooses one rank for each task that several ranks offer to do. */
#ifndef UT_ELECTION_H
#define UT_ELECTION_H

#include "results/unify/tree.h"

struct ut_candidacy {
    uint64_t task;     /* not 0 */
    uint32_t priority; /* the highest wins; among equals, the lowest rank */
    bool has_won;
};

/* Collective. It takes one round if no rank has a candidacy. False if memory has run out. */
bool ut_elect(const struct ut_transport *transport, struct ut_candidacy *own, size_t count);

#endif
