/* A stretch of a run's time, without its end. */
#ifndef UT_TIME_RANGE_H
#define UT_TIME_RANGE_H

#include "base/amounts.h"
#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

struct ut_time_range {
    uint64_t from_ns, to_ns;
};

static inline uint64_t ut_range_length(struct ut_time_range range)
{
    return ut_minus(range.to_ns, range.from_ns);
}

static inline bool ut_range_has(struct ut_time_range range, uint64_t ns)
{
    return ns >= range.from_ns && ns < range.to_ns;
}

/* The nearest time from its start to its end. */
static inline uint64_t ut_range_clamp(struct ut_time_range range, uint64_t ns)
{
    return UT_MIN(UT_MAX(ns, range.from_ns), range.to_ns);
}

/* How much of the time between the two others lies in it. */
static inline uint64_t ut_range_overlap(struct ut_time_range range, uint64_t from_ns,
                                        uint64_t to_ns)
{
    return ut_minus(UT_MIN(to_ns, range.to_ns), UT_MAX(from_ns, range.from_ns));
}

#endif
