/* How a node stores the visits that are only counted. */
#ifndef UT_SPOOL_THROTTLED_H
#define UT_SPOOL_THROTTLED_H

#include "spool/format.h"

#include <stdbool.h>

/* A mark in `throttled`, above the number. Only the writer uses it; see core/throttle.h. */
#define UT_UNDER_REVIEW (UINT32_C(1) << 31)
#define UT_MOST_TIMED_VISITS (UT_UNDER_REVIEW - 2)

/* A mark in `entered` while such a visit lasts, above the latest time at which it can have begun.
 * Afterwards `entered` is 0. */
#define UT_BEING_COUNTED (UINT64_C(1) << 63)

static inline bool ut_node_is_being_counted(const struct ut_spool_node *node)
{
    return node->entered & UT_BEING_COUNTED;
}

static inline uint64_t ut_node_entered(const struct ut_spool_node *node)
{
    return node->entered & ~UT_BEING_COUNTED;
}

/* The ticks that a counted visit has at least taken by a time; 0 if there is none. */
static inline uint64_t ut_node_counted_for(const struct ut_spool_node *node, uint64_t now)
{
    uint64_t start = ut_node_entered(node);

    return ut_node_is_being_counted(node) && now > start ? now - start : 0;
}

#endif
