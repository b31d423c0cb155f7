/* A measured offset can be wrong by more than the quickest message takes. If moving hosts on that
 * scale puts every message in order, they are moved. Else drift was not linear, and the messages
 * out of order are counted. */
#ifndef UT_FIT_H
#define UT_FIT_H

#include "base/bytes.h"
#include "results/unify/timeline.h"

/* The lowest bit of the key tells a receive from its send. */
struct ut_message_end {
    uint64_t key, ns;
    uint64_t clock;
};

struct ut_message_ends UT_VECTOR(struct ut_message_end);

/* Valid on the root. */
struct ut_causality {
    uint64_t checked, reversed;
    uint64_t worst_ns;
    uint64_t one_in; /* one message in this many was checked; 0 if none could be */
};

/* Collective; false if a rank is out of memory. `ends` are sorted by key, and `timeline` is that of
 * `host`. */
bool ut_fit_clocks(const struct ut_transport *transport, const struct ut_message_ends *ends,
                   uint32_t hosts, uint32_t host, struct ut_timeline *timeline,
                   struct ut_causality *found);

#endif
