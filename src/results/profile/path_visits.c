#include "results/profile/path_visits.h"

#include "base/amounts.h"
#include "base/compiler.h"

#include <stdlib.h>
#include <string.h>

/* Of two nodes, with both ends of their stalls. */
struct points {
    struct ut_loop_point items[2 * (UT_LOOP_POINTS + 2 * UT_LOOP_STALLS + 1)];
    size_t count;
};

static uint64_t interpolated(const struct ut_loop_point *points, size_t count, uint64_t ticks)
{
    size_t next = 0;

    while (next < count && points[next].ticks <= ticks)
        next++;
    if (next == 0 || next == count)
        return next == 0 ? 0 : points[count - 1].visit;

    struct ut_loop_point from = points[next - 1], to = points[next];

    return from.visit + ut_scaled(to.visit - from.visit, ticks - from.ticks, to.ticks - from.ticks);
}

uint64_t ut_visits_by(const struct ut_path_visits *visits, uint64_t ticks)
{
    return interpolated(visits->loop.points, visits->loop.point_count, ticks);
}

uint64_t ut_visits_overlap(const struct ut_path_visits *one, const struct ut_path_visits *other)
{
    return ut_minus(UT_MIN(ut_last_visit(one).ticks, ut_last_visit(other).ticks),
                    UT_MAX(ut_first_visit(one).ticks, ut_first_visit(other).ticks));
}

static uint64_t pace_between(struct ut_loop_point from, struct ut_loop_point to)
{
    return (to.ticks - from.ticks) / (to.visit - from.visit);
}

static int by_time(const void *one, const void *other)
{
    return UT_COMPARE(((const struct ut_loop_point *)one)->ticks,
                      ((const struct ut_loop_point *)other)->ticks);
}

static void put_in_order(struct points *points)
{
    struct ut_loop_point *items = points->items;
    size_t kept = 1;

    qsort(items, points->count, sizeof *items, by_time);
    for (size_t i = 1; i < points->count; i++) {
        if (items[i].visit > items[kept - 1].visit && items[i].ticks > items[kept - 1].ticks)
            items[kept++] = items[i];
    }
    points->count = kept;
}

/* The visits before the first point are taken to be as quick as the quickest soon after it. */
static uint64_t estimated_start(const struct ut_spool_loop *loop)
{
    enum { SOON = 5 };
    uint64_t pace = UINT64_MAX;

    for (size_t i = 1; i < UT_MIN(loop->point_count, SOON); i++)
        pace = UT_MIN(pace, pace_between(loop->points[i - 1], loop->points[i]));
    return ut_minus(loop->points[0].ticks, ut_scaled(pace, loop->points[0].visit - 1, 1));
}

/* Adds both ends of the stalls to the points that were seen, and the first visit of a node that has
 * begun after the other. */
static void list_points(struct points *points, const struct ut_path_visits *visits,
                        uint64_t other_start)
{
    const struct ut_spool_loop *loop = &visits->loop;

    points->count = loop->point_count;
    memcpy(points->items, loop->points, points->count * sizeof *points->items);
    if (loop->point_count > 1 && loop->points[0].visit > 1 &&
        loop->points[0].ticks > other_start + 1)
        points->items[points->count++] =
            (struct ut_loop_point){ 1, UT_MAX(estimated_start(loop), other_start + 1) };
    for (const struct ut_loop_stall *stall = loop->stalls; stall < loop->stalls + UT_LOOP_STALLS;
         stall++) {
        if (stall->start.visit == 0 || stall->start.visit >= ut_last_visit(visits).visit)
            continue;
        points->items[points->count++] = stall->start;
        points->items[points->count++] =
            (struct ut_loop_point){ stall->start.visit + 1,
                                    UT_MIN(stall->start.ticks + stall->ticks, stall->end) };
    }
    put_in_order(points);
}

/* The stall of a node in which the time between two visits of the path stands out; or NULL. */
static const struct ut_loop_stall *stall_around(const struct ut_spool_loop *loop, uint64_t from,
                                                uint64_t to)
{
    for (const struct ut_loop_stall *stall = loop->stalls; stall < loop->stalls + UT_LOOP_STALLS;
         stall++) {
        if (stall->start.visit > 0 && stall->start.ticks <= from && to <= stall->end &&
            ut_minus(to - from, stall->usual_ticks) > stall->usual_ticks / 2)
            return stall;
    }
    return NULL;
}

static void keep_if_longer(struct ut_loop_stall *stalls, struct ut_loop_stall stall)
{
    struct ut_loop_stall *shortest = stalls;

    for (size_t i = 1; i < UT_LOOP_STALLS; i++)
        shortest = ut_stall_excess(&stalls[i]) < ut_stall_excess(shortest) ? &stalls[i] : shortest;
    if (ut_stall_excess(&stall) > ut_stall_excess(shortest))
        *shortest = stall;
}

/* While one copy is not entered, another may be. So a stall of the path lies between two of its
 * visits that follow each other. No node has seen the one in which a copy takes over for good. */
static void find_stalls(struct ut_loop_stall *stalls, const struct points *all,
                        const struct ut_path_visits *sum, const struct ut_path_visits *copy)
{
    enum { FAR_LONGER = 3 };

    for (size_t i = 1; i < all->count; i++) {
        struct ut_loop_point from = all->items[i - 1], to = all->items[i];
        bool is_of_copy = ut_visits_by(copy, from.ticks) > ut_visits_by(copy, from.ticks - 1);
        const struct ut_path_visits *begun = is_of_copy ? copy : sum;
        const struct ut_loop_stall *seen = stall_around(&begun->loop, from.ticks, to.ticks);
        uint64_t ticks = to.ticks - from.ticks;

        if (to.visit != from.visit + 1)
            continue;
        seen = seen ? seen : stall_around(&(is_of_copy ? sum : copy)->loop, from.ticks, to.ticks);

        uint64_t usual = seen    ? seen->usual_ticks
                         : i > 1 ? pace_between(all->items[i - 2], from)
                                 : ticks;
        bool is_inside = seen && seen->start.ticks == from.ticks && seen->ticks / 2 < ticks
                             ? seen->is_inside
                             : begun->longest_ticks > ticks / 2;
        uint64_t end = seen && seen->ticks == ticks ? seen->end : to.ticks;

        if (seen || ticks / FAR_LONGER > usual)
            keep_if_longer(stalls, (struct ut_loop_stall){ from, end, ticks, usual, is_inside });
    }
}

/* Takes out the points whose neighbours are closest. */
static void thin_out(struct points *points)
{
    struct ut_loop_point *items = points->items;

    while (points->count > UT_LOOP_POINTS) {
        size_t gone = 1;

        for (size_t i = 2; i + 1 < points->count; i++) {
            if (items[i + 1].ticks - items[i - 1].ticks <
                items[gone + 1].ticks - items[gone - 1].ticks)
                gone = i;
        }
        memmove(&items[gone], &items[gone + 1], (--points->count - gone) * sizeof *items);
    }
}

void ut_visits_add(struct ut_path_visits *sum, const struct ut_path_visits *copy)
{
    struct ut_loop_stall stalls[UT_LOOP_STALLS] = { 0 };
    struct points own[2], all = { .count = 0 };

    list_points(&own[0], sum, ut_first_visit(copy).ticks);
    list_points(&own[1], copy, ut_first_visit(sum).ticks);
    for (size_t k = 0; k < 2; k++) {
        for (size_t i = 0; i < own[k].count; i++) {
            struct ut_loop_point point = own[k].items[i];

            point.visit += interpolated(own[1 - k].items, own[1 - k].count, point.ticks);
            all.items[all.count++] = point;
        }
    }
    put_in_order(&all);
    find_stalls(stalls, &all, sum, copy);
    thin_out(&all);
    memcpy(sum->loop.stalls, stalls, sizeof stalls);
    memcpy(sum->loop.points, all.items, all.count * sizeof *all.items);
    sum->loop.point_count = (uint16_t)all.count;
    sum->loop.was_paused |= copy->loop.was_paused;
    sum->count += copy->count;
    sum->ticks += copy->ticks;
    sum->longest_ticks = UT_MAX(sum->longest_ticks, copy->longest_ticks);
}
