#include "tool/analysis/iterations.h"

#include "tool/analysis/loads.h"

#include <math.h>

enum { NEARBY_STRETCHES = 5 }; /* on each side */

/* Of so many threads that are held up at different times, each delays all others. */
enum { MOST_DELAYS = 4 };

/* Of one stretch, over all threads. */
struct extremes {
    double most_working_ns, most_possible_ns, most_own_ns, least_waiting_ns;
    double held_ns, most_held_ns;
    double held_in_work_ns; /* without that of the thread with the most time of its own */
    double its_held_ns;     /* that one's */
    double limit_ns;        /* the stretch without the delays of the loop's own thread */
};

static void widen(struct extremes *all, const struct ut_load *load,
                  const struct ut_location *location)
{
    double held_ns = load->held_in_work_ns + load->held_in_waiting_ns;

    all->most_working_ns = fmax(all->most_working_ns, load->working_ns);
    all->most_possible_ns = fmax(all->most_possible_ns, load->working_ns + load->uncertain_ns);
    all->held_ns += held_ns;
    all->most_held_ns = fmax(all->most_held_ns, held_ns);
    all->held_in_work_ns += load->held_in_work_ns;
    if (ut_load_own_ns(load, location) > all->most_own_ns) {
        all->most_own_ns = ut_load_own_ns(load, location);
        all->held_in_work_ns += all->its_held_ns - load->held_in_work_ns;
        all->its_held_ns = load->held_in_work_ns;
    }
    if (location->kind == UT_LOCATION_MAIN && location->timeseries.loop.left > 0)
        all->least_waiting_ns = fmin(all->least_waiting_ns, load->waiting_ns);
}

/* The busiest thread sets the pace. Its sleep, and the waiting that every rank has, count only as
 * far as no other thread was held up meanwhile. */
static void set_net_time(struct ut_loop_stretch *stretch, const struct extremes *all)
{
    double most_ns = MOST_DELAYS * all->most_held_ns;
    double own_ns =
        fmax(all->most_working_ns, all->most_own_ns - fmin(all->held_in_work_ns, most_ns));
    double waiting_ns = fmax(all->least_waiting_ns - fmin(all->held_ns, most_ns), 0);

    stretch->net_ns = fmax(fmin(own_ns + waiting_ns, all->limit_ns), 0);
    stretch->waiting_ns = fmax(stretch->net_ns - own_ns, 0);
    stretch->least_work_ns = all->most_working_ns;
    stretch->most_work_ns = all->most_possible_ns + fmax(all->most_own_ns - own_ns, 0);
}

static void measure(const struct ut_iterations *iterations, struct ut_loop_stretch *stretches,
                    size_t count)
{
    struct extremes *extremes = UT_NEW(struct extremes, count);
    struct ut_load *loads = UT_NEW(struct ut_load, count);

    for (size_t i = 0; i < count; i++)
        extremes[i].least_waiting_ns = INFINITY;
    UT_FOR_EACH(location, iterations->profile->locations) {
        if (!ut_thread_counts(location->kind, location->flags))
            continue;
        ut_loads_measure(iterations, location, stretches, count, loads);
        for (size_t i = 0; i < count; i++) {
            widen(&extremes[i], &loads[i], location);
            if (location == iterations->location)
                extremes[i].limit_ns =
                    (double)(stretches[i].to_ns - stretches[i].from_ns) - loads[i].held_in_work_ns;
        }
    }
    for (size_t i = 0; i < count; i++)
        set_net_time(&stretches[i], &extremes[i]);
    free(extremes);
    free(loads);
}

/* A region's visit holds an iteration, and a call's visit ends one. */
static struct ut_loop_stretch stretch_between(const struct ut_loop *loop, size_t first, size_t last)
{
    const struct ut_profile_loop_point *points = loop->points;

    return (struct ut_loop_stretch){ points[first].ns, points[last].ns,
                                     points[first].visit - loop->about.is_region,
                                     .count = points[last].visit - points[first].visit };
}

/* Roughly the time that a thread's loop has lost, to a slowdown or in one iteration. */
static double trouble_ns(const struct ut_iterations *iterations, const struct ut_location *location,
                         const struct ut_loop *loop)
{
    uint32_t last = loop->about.point_count - 1;
    struct ut_loop_stretch stretches[2 + UT_MOST_LOOP_STALLS] = {
        stretch_between(loop, 0, UT_MAX(last / 4, 1)), stretch_between(loop, 0, last)
    };
    struct ut_load loads[UT_COUNT_OF(stretches)];
    size_t count = 2 + loop->about.stall_count;
    double most_ns = 0, early_pace = 0;

    for (uint32_t i = 0; i < loop->about.stall_count; i++)
        stretches[2 + i] =
            (struct ut_loop_stretch){ loop->stalls[i].from_ns, loop->stalls[i].to_ns, .count = 1 };
    ut_loads_measure(iterations, location, stretches, count, loads);
    for (size_t i = 0; i < count; i++) {
        double ns = (double)(stretches[i].to_ns - stretches[i].from_ns) - loads[i].held_in_work_ns;

        early_pace = i == 0 ? ns / (double)stretches[i].count : early_pace;
        most_ns = fmax(most_ns, ns - early_pace * (double)stretches[i].count);
    }
    return most_ns;
}

/* Ranks that wait for each other have the same loop. Of others, the one with trouble matters. */
static void choose_loop(struct ut_iterations *iterations, struct ut_loop *chosen)
{
    double most_ns = 0;
    struct ut_loop loop;

    UT_FOR_EACH(location, iterations->profile->locations) {
        if (location->kind != UT_LOCATION_MAIN ||
            !ut_timeseries_read_loop(&location->timeseries, &loop))
            continue;

        double ns = trouble_ns(iterations, location, &loop);
        uint64_t length_ns = loop.points[loop.about.point_count - 1].ns - loop.points[0].ns;
        uint64_t chosen_ns = iterations->to_ns - iterations->from_ns;

        if (iterations->loop_count++ == 0 || length_ns / 2 > chosen_ns ||
            (ns > 2 * most_ns + (double)length_ns / 100 && length_ns > chosen_ns / 2)) {
            most_ns = ns;
            *chosen = loop;
            iterations->location = location;
            iterations->from_ns = loop.points[0].ns;
            iterations->to_ns = loop.points[loop.about.point_count - 1].ns;
        }
    }
}

static int by_pace(const void *one, const void *other)
{
    return UT_COMPARE(ut_stretch_pace(one), ut_stretch_pace(other));
}

/* The middle ones by their pace, of up to so many stretches that lie on one side of a time. */
static struct ut_loop_stretch typical_beside(const struct ut_loop_stretches *all, uint64_t ns,
                                             bool is_after)
{
    struct ut_loop_stretch near[NEARBY_STRETCHES];
    size_t count = 0;

    for (size_t i = 0; i < all->count && count < NEARBY_STRETCHES; i++) {
        const struct ut_loop_stretch *stretch = &all->items[is_after ? i : all->count - 1 - i];

        if (is_after ? stretch->from_ns >= ns : stretch->to_ns <= ns)
            near[count++] = *stretch;
    }
    qsort(near, count, sizeof *near, by_pace);
    return count > 0 ? near[(count - 1) / 2] : (struct ut_loop_stretch){ 0 };
}

static struct ut_loop_stretch in_whole_bins(const struct ut_location *location,
                                            struct ut_loop_stretch stretch)
{
    struct ut_timeseries timeseries = location->timeseries;
    struct ut_loop_stretch whole = stretch;

    for (struct ut_timeseries_bin bin; ut_timeseries_next_bin(&timeseries, &bin);) {
        if (ut_bin_part(&bin, stretch.from_ns, stretch.to_ns) > 0) {
            whole.from_ns = UT_MIN(whole.from_ns, bin.from_ns);
            whole.to_ns = UT_MAX(whole.to_ns, bin.to_ns);
        }
    }
    return whole;
}

static int most_extra_first(const void *one, const void *other)
{
    return UT_COMPARE(ut_extra_ns(other), ut_extra_ns(one));
}

/* The slower side counts, so the first of the iterations that stay slow does not stand out. */
static void add_long_iterations(struct ut_iterations *iterations, const struct ut_loop *loop)
{
    struct ut_loop_stretch stretches[2 * UT_MOST_LOOP_STALLS];
    size_t count = loop->about.stall_count;

    for (size_t i = 0; i < count; i++) {
        const struct ut_profile_stall *stall = &loop->stalls[i];

        stretches[i] =
            (struct ut_loop_stretch){ stall->from_ns, stall->to_ns, stall->iteration, .count = 1 };
        stretches[count + i] = in_whole_bins(iterations->location, stretches[i]);
    }
    measure(iterations, stretches, 2 * count);
    for (size_t i = 0; i < count; i++) {
        const struct ut_loop_stretch *own = &stretches[i], *whole = &stretches[count + i];
        struct ut_loop_stretch before = typical_beside(&iterations->stretches, own->from_ns, false);
        struct ut_loop_stretch after = typical_beside(&iterations->stretches, own->to_ns, true);
        uint64_t outside_ns = (whole->to_ns - whole->from_ns) - (own->to_ns - own->from_ns);

        *UT_APPEND(&iterations->longest) =
            (struct ut_long_iteration){ *own, fmin(own->net_ns, whole->net_ns - (double)outside_ns),
                                        by_pace(&before, &after) > 0 ? before : after };
    }
    UT_VECTOR_SORT(&iterations->longest, most_extra_first);
}

static int by_elapsed_pace(const void *one, const void *other)
{
    return UT_COMPARE(ut_stretch_elapsed_pace(one), ut_stretch_elapsed_pace(other));
}

/* The stretch that holds the middle iteration in that order. */
static struct ut_loop_stretch median_of(const struct ut_loop_stretches *stretches,
                                        int (*order)(const void *, const void *))
{
    struct ut_loop_stretches sorted = { 0 };
    uint64_t count = 0, passed = 0;
    struct ut_loop_stretch median = { 0 };

    UT_FOR_EACH(stretch, *stretches) {
        *UT_APPEND(&sorted) = *stretch;
        count += stretch->count;
    }
    UT_VECTOR_SORT(&sorted, order);
    for (size_t i = 0; i < sorted.count && passed <= count / 2; passed += sorted.items[i++].count)
        median = sorted.items[i];
    UT_VECTOR_FREE(&sorted);
    return median;
}

/* 0 if the loop's thread has not called it. */
static uint64_t end_of_mpi_init(const struct ut_iterations *iterations)
{
    struct ut_timeseries timeseries = iterations->location->timeseries;
    uint64_t ns = 0;

    for (struct ut_timeseries_bin bin; ut_timeseries_next_bin(&timeseries, &bin);) {
        for (struct ut_timeseries_row row; ut_timeseries_next_row(&bin, &row);)
            ns = iterations->time->paths[row.path].activity == UT_IN_MPI_INIT ? bin.from_ns + row.ns
                                                                              : ns;
    }
    return ns;
}

/* The iterations before the first point and after the last are taken to be like their neighbours.
 */
static void extend_to_ends(struct ut_iterations *iterations)
{
    const struct ut_loop_stretch *first = iterations->stretches.items,
                                 *last = &UT_LAST(iterations->stretches);
    struct ut_timeseries_extent all = ut_timeseries_extent_of(iterations->location->timeseries);
    uint64_t before_ns = ut_scaled(first->to_ns - first->from_ns,
                                   first->first - iterations->loop.first, first->count);
    uint64_t after_ns = ut_scaled(last->to_ns - last->from_ns,
                                  iterations->loop.end - last->first - last->count, last->count);

    iterations->from_ns -= UT_MIN(
        before_ns, ut_minus(iterations->from_ns, UT_MAX(all.from_ns, end_of_mpi_init(iterations))));
    iterations->to_ns += UT_MIN(after_ns, ut_minus(all.to_ns, iterations->to_ns));
}

void ut_iterations_find(struct ut_iterations *iterations, const struct ut_profile *profile,
                        const struct ut_time_split *time)
{
    struct ut_loop loop = { 0 };

    *iterations =
        (struct ut_iterations){ profile, time, .polls = UT_NEW(bool, profile->paths.count) };
    for (uint32_t i = 0; i < profile->paths.count; i++)
        iterations->polls[i] =
            ut_region_polls_mpi(&profile->regions.items[profile->paths.items[i].region]);
    choose_loop(iterations, &loop);
    if (!iterations->location || loop.about.point_count < 2)
        return;
    iterations->loop = loop.about;
    for (uint32_t i = 1; i < loop.about.point_count; i++)
        *UT_APPEND(&iterations->stretches) = stretch_between(&loop, i - 1, i);
    measure(iterations, iterations->stretches.items, iterations->stretches.count);

    struct ut_loop_stretch elapsed = median_of(&iterations->stretches, by_elapsed_pace);
    struct ut_loop_stretch net = median_of(&iterations->stretches, by_pace);

    iterations->typical_ns = ut_stretch_elapsed_pace(&elapsed);
    iterations->typical_net_ns = ut_stretch_pace(&net);
    extend_to_ends(iterations);
    add_long_iterations(iterations, &loop);
}

void ut_iterations_free(struct ut_iterations *iterations)
{
    free(iterations->polls);
    UT_VECTOR_FREE(&iterations->stretches);
    UT_VECTOR_FREE(&iterations->longest);
}
