/* When a call path was entered. A compiler may copy a call, and each copy has a node of its own, so
 * this adds up what the spool has followed of several nodes. */
#ifndef UT_PROFILE_PATH_VISITS_H
#define UT_PROFILE_PATH_VISITS_H

#include "spool/timeseries.h"

struct ut_path_visits {
    struct ut_spool_loop loop; /* it has a point or more, and both their numbers grow */
    uint64_t count;
    uint64_t ticks, longest_ticks; /* of all visits, and of one */
};

/* The visits that have begun by a time, if those between two points take equally long. */
uint64_t ut_visits_by(const struct ut_path_visits *visits, uint64_t ticks);

/* The sum keeps its own node and bursts. */
void ut_visits_add(struct ut_path_visits *sum, const struct ut_path_visits *copy);

static inline struct ut_loop_point ut_first_visit(const struct ut_path_visits *visits)
{
    return visits->loop.points[0];
}

static inline struct ut_loop_point ut_last_visit(const struct ut_path_visits *visits)
{
    return visits->loop.points[visits->loop.point_count - 1];
}

static inline uint64_t ut_visits_span(const struct ut_path_visits *visits)
{
    return ut_last_visit(visits).ticks - ut_first_visit(visits).ticks;
}

/* The ticks in which both were being entered. */
uint64_t ut_visits_overlap(const struct ut_path_visits *one, const struct ut_path_visits *other);

#endif
