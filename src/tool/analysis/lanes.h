/* A replay tries several remedies side by side, each in a lane. The functions here work on four
 * lanes at a time, and take the number of those vectors as a constant. */
#ifndef UT_LANES_H
#define UT_LANES_H

#include "base/compiler.h"

#include <stdint.h>

enum { UT_VECTOR_LANES = 4, UT_MOST_VECTORS = 2 };

/* These are never arguments or results, since AVX would change how they are passed. */
typedef double ut_lane_vector __attribute__((vector_size(32), aligned(16)));
typedef int64_t ut_lane_masks __attribute__((vector_size(32)));

struct ut_lanes {
    ut_lane_vector vectors[UT_MOST_VECTORS];
};

/* A point in the run: its time as recorded, and with each remedy. Only the vectors in use are
 * stored.
 */
struct ut_point {
    double ns;
    struct ut_lanes replayed;
};

#define UT_EACH_VECTOR(i) _Pragma("GCC unroll 2") for (size_t i = 0; (i) < vectors; (i)++)
#define UT_LANE(vectors, lane) ((vectors)[(lane) / UT_VECTOR_LANES][(lane) % UT_VECTOR_LANES])

/* The values, with zero in each lane where the comparison is false. */
#define UT_ONLY_WHERE(comparison, values)                                                          \
    ((ut_lane_vector)((ut_lane_masks)(comparison) & (ut_lane_masks)(values)))

UT_INLINE size_t ut_point_bytes(size_t vectors)
{
    return offsetof(struct ut_point, replayed) + vectors * sizeof(ut_lane_vector);
}

UT_INLINE struct ut_point *ut_point_in(void *points, size_t number, size_t vectors)
{
    return (struct ut_point *)((char *)points + number * ut_point_bytes(vectors));
}

UT_INLINE void ut_point_copy(struct ut_point *to, const struct ut_point *from, size_t vectors)
{
    to->ns = from->ns;
    UT_EACH_VECTOR(i)
        to->replayed.vectors[i] = from->replayed.vectors[i];
}

/* Lets a point be no earlier than another, which counts as recorded at `ns`. */
UT_INLINE void ut_point_follow(struct ut_point *point, const struct ut_point *other, double ns,
                               size_t vectors)
{
    double shift = ns - other->ns;

    point->ns = UT_MAX(point->ns, ns);
    UT_EACH_VECTOR(i) {
        ut_lane_vector own = point->replayed.vectors[i],
                       shifted = other->replayed.vectors[i] + shift;
        ut_lane_masks is_later = (ut_lane_masks)(shifted > own);

        point->replayed.vectors[i] = (ut_lane_vector)((is_later & (ut_lane_masks)shifted) |
                                                      (~is_later & (ut_lane_masks)own));
    }
}

#endif
