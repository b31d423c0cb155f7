/* A replay tries several remedies side by side, each in a lane. The functions here work on two
 * lanes at a time, and take the number of those pairs as a constant. */
#ifndef UT_LANES_H
#define UT_LANES_H

#include "base/compiler.h"

#include <stdint.h>

typedef double ut_two_lanes __attribute__((vector_size(16)));

enum { UT_MOST_PAIRS = 4 };

struct ut_lanes {
    ut_two_lanes pairs[UT_MOST_PAIRS];
};

/* A point in the run: its time as recorded, and with each remedy. Only the pairs in use are stored.
 */
struct ut_point {
    double ns;
    struct ut_lanes replayed;
};

#define UT_EACH_PAIR(i) _Pragma("GCC unroll 4") for (size_t i = 0; (i) < pairs; (i)++)
#define UT_LANE(pairs, lane) ((pairs)[(lane) / 2][(lane) % 2])

/* Zero in each lane whose `condition` is not above zero. */
UT_INLINE ut_two_lanes ut_only_where(ut_two_lanes condition, ut_two_lanes values)
{
    typedef int32_t masks __attribute__((vector_size(16))); /* SSE2 compares no wider integers */

    return (ut_two_lanes)((masks)(condition > 0) & (masks)values);
}

/* GCC does not find SSE2's instruction by itself. */
UT_INLINE ut_two_lanes ut_larger_of(ut_two_lanes one, ut_two_lanes other)
{
#ifdef __SSE2__
    return __builtin_ia32_maxpd(one, other);
#else
    return (ut_two_lanes){ UT_MAX(one[0], other[0]), UT_MAX(one[1], other[1]) };
#endif
}

UT_INLINE struct ut_point *ut_point_in(void *points, size_t number, size_t pairs)
{
    return (struct ut_point *)((ut_two_lanes *)points + number * (1 + pairs));
}

UT_INLINE void ut_point_copy(struct ut_point *to, const struct ut_point *from, size_t pairs)
{
    to->ns = from->ns;
    UT_EACH_PAIR(i)
        to->replayed.pairs[i] = from->replayed.pairs[i];
}

/* Lets a point be no earlier than another, which counts as recorded at `ns`. */
UT_INLINE void ut_point_follow(struct ut_point *point, const struct ut_point *other, double ns,
                               size_t pairs)
{
    double shift = ns - other->ns;

    point->ns = UT_MAX(point->ns, ns);
    UT_EACH_PAIR(i)
        point->replayed.pairs[i] =
            ut_larger_of(point->replayed.pairs[i], other->replayed.pairs[i] + shift);
}

#endif
