#include "tool/analysis/intervals.h"

#include "tool/analysis/owners.h"

#include <math.h>

enum { SHORTEST_INTERVAL_NS = 20000000 };

/* Two phases differ in this share of their time, and each has this share of all time. */
#define CLEAR_DIFFERENCE 0.35
#define LEAST_PHASE 0.04

/* Of one function or call. */
struct series {
    uint32_t path; /* its longest */
    double ns[UT_MOST_INTERVALS], score;
};

struct work {
    struct ut_run_intervals *intervals;
    const struct ut_profile *profile;
    const struct ut_time_split *time;
    const uint32_t *owners, *calls;
    struct UT_VECTOR(struct series) series;
    struct ut_map places; /* see key_of */
};

static void lay_out(struct ut_run_intervals *intervals, const struct ut_profile *profile)
{
    uint64_t from_ns = UINT64_MAX, to_ns = 0;

    UT_FOR_EACH(location, profile->locations) {
        struct ut_timeseries_extent extent = ut_timeseries_extent_of(location->timeseries);

        if (extent.to_ns > 0 && ut_thread_counts(location->kind, location->flags)) {
            from_ns = UT_MIN(from_ns, extent.from_ns);
            to_ns = UT_MAX(to_ns, extent.to_ns);
        }
    }
    if (to_ns == 0)
        return;
    intervals->count = UT_MIN((to_ns - from_ns) / SHORTEST_INTERVAL_NS + 1, UT_MOST_INTERVALS);
    for (size_t i = 0; i < intervals->count; i++) {
        intervals->items[i].from_ns = from_ns + ut_scaled(to_ns - from_ns, i, intervals->count);
        intervals->items[i].to_ns = from_ns + ut_scaled(to_ns - from_ns, i + 1, intervals->count);
    }
}

static void add_split(struct ut_run_interval *interval, const struct ut_timeseries_row *row,
                      double part, enum ut_activity activity, const struct ut_location *location)
{
    double ns = part * (double)row->ns, asleep_ns = part * (double)row->asleep_ns;
    double no_core_ns = part * (double)row->no_core_ns, *of = interval->of;

    interval->all_ns += ns;
    if (activity == UT_IN_PROGRAM) {
        of[UT_SLEEPING] += asleep_ns;
        of[UT_WITHOUT_CORE] += no_core_ns;
        of[location->flags & UT_LOCATION_IS_WATCHED ? UT_COMPUTING : UT_UNSEEN] +=
            ns - asleep_ns - no_core_ns;
    } else if (activity == UT_IN_IO) {
        of[UT_WITHOUT_CORE] += no_core_ns;
        of[UT_FILE_IO] += ns - no_core_ns;
    } else {
        of[activity == UT_IN_THREAD_CALL                               ? UT_THREAD_WAITING
           : activity == UT_IN_MPI || activity == UT_IN_UNRECORDED_MPI ? UT_MPI_UNSPLIT
                                                                       : UT_MPI_STARTUP] += ns;
    }
}

/* A function is one series wherever it is called from, and a wrapped call one for each site. */
static struct series *series_of(struct work *work, uint32_t path)
{
    const struct ut_path *paths = work->profile->paths.items;
    uint32_t owner = work->owners[path];
    bool is_call = work->time->paths[owner].activity != UT_IN_PROGRAM;
    uint64_t key = UT_PAIR(is_call + 1, is_call ? work->calls[owner] : paths[owner].region);
    uint32_t index =
        UT_INDEX_IN(&work->series, &work->places, key, (struct series){ .path = owner });
    struct series *series = &work->series.items[index];

    if (paths[owner].sums.inclusive_ns > paths[series->path].sums.inclusive_ns)
        series->path = owner;
    return series;
}

static void add_bin(struct work *work, const struct ut_location *location,
                    struct ut_timeseries_bin bin)
{
    struct ut_run_intervals *intervals = work->intervals;
    size_t first = 0;

    while (first < intervals->count && intervals->items[first].to_ns <= bin.from_ns)
        first++;
    for (struct ut_timeseries_row row; ut_timeseries_next_row(&bin, &row);) {
        bool is_idle = row.path == location->root && location->flags & UT_LOCATION_IS_WORKER;
        enum ut_activity activity =
            is_idle ? UT_IN_THREAD_CALL : work->time->paths[row.path].activity;
        struct series *series =
            is_idle || activity == UT_IN_MPI_INIT || activity == UT_IN_MPI_FINALIZE
                ? NULL
                : series_of(work, row.path);

        for (size_t i = first; i < intervals->count && intervals->items[i].from_ns < bin.to_ns;
             i++) {
            struct ut_run_interval *interval = &intervals->items[i];
            double part = ut_bin_part(&bin, interval->from_ns, interval->to_ns);

            add_split(interval, &row, part, activity, location);
            if (series)
                series->ns[i] += part * (double)row.ns;
        }
    }
}

static int highest_score_first(const void *one, const void *other)
{
    const struct series *a = one, *b = other;
    int order = UT_COMPARE(b->score, a->score);

    return order ? order : UT_COMPARE(a->path, b->path);
}

/* Squares favour a function that fills a part of the run over one that is small all along. */
static void choose_paths(struct work *work)
{
    struct ut_run_intervals *intervals = work->intervals;

    UT_FOR_EACH(series, work->series) {
        for (size_t i = 0; i < intervals->count; i++)
            series->score += series->ns[i] * series->ns[i];
    }
    UT_VECTOR_SORT(&work->series, highest_score_first);
    UT_FOR_EACH(series, work->series) {
        if (intervals->path_count == UT_MAIN_PATHS ||
            series->score <= work->series.items->score / 10000)
            break;
        for (size_t i = 0; i < intervals->count; i++)
            intervals->items[i].of_paths[intervals->path_count] = series->ns[i];
        intervals->paths[intervals->path_count++] = series->path;
    }
}

struct ut_run_intervals *ut_intervals_make(const struct ut_profile *profile,
                                           const struct ut_time_split *time, const uint32_t *owners,
                                           const uint32_t *calls)
{
    struct work work = { ut_must(calloc(1, sizeof *work.intervals)), profile, time, owners,
                         .calls = calls };

    lay_out(work.intervals, profile);
    UT_FOR_EACH(location, profile->locations) {
        struct ut_timeseries timeseries = location->timeseries;

        if (!ut_thread_counts(location->kind, location->flags))
            continue;
        for (struct ut_timeseries_bin bin; ut_timeseries_next_bin(&timeseries, &bin);)
            add_bin(&work, location, bin);
    }
    choose_paths(&work);
    UT_VECTOR_FREE(&work.series);
    ut_map_free(&work.places);
    return work.intervals;
}

/* Time without a core counts as computing, since it says nothing about the program. */
static double share_of_part(const struct ut_run_interval *interval, int part)
{
    const double *of = interval->of;
    double ns = part == UT_COMPUTING ? of[UT_COMPUTING] + of[UT_WITHOUT_CORE] + of[UT_UNSEEN]
                : part == UT_WITHOUT_CORE || part == UT_UNSEEN ? 0
                                                               : of[part];

    return ns / fmax(interval->all_ns, 1);
}

static double difference(const struct ut_run_interval *one, const struct ut_run_interval *other)
{
    double of_parts = 0, of_paths = 0;

    for (int part = 0; part < UT_TIME_PARTS; part++)
        of_parts += fabs(share_of_part(one, part) - share_of_part(other, part));
    for (size_t i = 0; i < UT_MAIN_PATHS; i++)
        of_paths += fabs(one->of_paths[i] / fmax(one->all_ns, 1) -
                         other->of_paths[i] / fmax(other->all_ns, 1));
    return fmax(of_parts, of_paths) / 2;
}

static void join_with_next(struct ut_run_intervals *intervals, size_t index)
{
    struct ut_run_interval *sum = &intervals->items[index], *next = sum + 1;

    sum->to_ns = next->to_ns;
    sum->all_ns += next->all_ns;
    for (int part = 0; part < UT_TIME_PARTS; part++)
        sum->of[part] += next->of[part];
    for (size_t i = 0; i < UT_MAIN_PATHS; i++)
        sum->of_paths[i] += next->of_paths[i];
    memmove(next, next + 1, (--intervals->count - index - 1) * sizeof *next);
}

/* The pair whose joining hides the least goes first, as in Ward's clustering. */
void ut_intervals_join_alike(struct ut_run_intervals *intervals, size_t most)
{
    struct ut_run_interval *items = intervals->items;
    double all_ns = 0;

    for (size_t i = 0; i < intervals->count; i++)
        all_ns += items[i].all_ns;
    while (intervals->count > 1) {
        size_t best = SIZE_MAX;
        double least_cost = INFINITY;

        for (size_t i = 0; i + 1 < intervals->count; i++) {
            double one_ns = items[i].all_ns, other_ns = items[i + 1].all_ns;
            double apart = difference(&items[i], &items[i + 1]);
            double cost = apart * apart * one_ns * other_ns / fmax(one_ns + other_ns, 1);

            if (cost < least_cost && (intervals->count > most || apart < CLEAR_DIFFERENCE ||
                                      fmin(one_ns, other_ns) < LEAST_PHASE * all_ns)) {
                least_cost = cost;
                best = i;
            }
        }
        if (best == SIZE_MAX)
            return;
        join_with_next(intervals, best);
    }
}
