/* Finds the thread and the call path in which iterations have become longer. */
#include "tool/analysis/loads.h"
#include "tool/analysis/owners.h"

#include <math.h>

#define ALIKE 0.7        /* of the largest growth on any rank */
#define MOST 0.6         /* of a thread's growth: a path that has this much is looked into */
#define NOTABLE_PART 0.2 /* of a thread's growth */

/* Whether a thread's own loop, if it has one, has slowed down together with the main loop. */
static bool keeps_step(const struct ut_location *location,
                       const struct ut_loop_stretch stretches[2])
{
    double rates[2];
    struct ut_loop loop;

    if (!ut_timeseries_read_loop(&location->timeseries, &loop))
        return true;
    for (uint32_t i = 0; i < loop.about.stall_count; i++) {
        if (stretches[1].count == 1 && loop.stalls[i].from_ns < stretches[1].to_ns &&
            stretches[1].from_ns < loop.stalls[i].to_ns)
            return true;
    }
    for (size_t i = 0; i < 2; i++)
        rates[i] = (double)(ut_loop_visits_by(&loop, stretches[i].to_ns) -
                            ut_loop_visits_by(&loop, stretches[i].from_ns)) /
                   (double)stretches[i].count;
    return ALIKE * rates[1] <= rates[0];
}

struct rank_growth {
    bool is_known;
    double ns; /* on the thread that has the most */
};

static void note_growth(struct rank_growth *rank, double ns)
{
    *rank = (struct rank_growth){ true, rank->is_known ? fmax(rank->ns, ns) : ns };
}

static double least_of(const struct rank_growth *ranks, uint32_t count)
{
    double ns = INFINITY;

    for (uint32_t i = 0; i < count; i++)
        ns = ranks[i].is_known ? fmin(ns, ranks[i].ns) : ns;
    return ns;
}

/* The thread whose own work grows the most, unless the waiting of every rank grows more. */
static bool find_location(struct ut_growth *growth, const struct ut_iterations *iterations,
                          const struct ut_loop_stretch stretches[2])
{
    bool are_in_step = true;
    double own_ns = 0, most_ns = 0, least_waiting_ns = INFINITY;
    struct rank_growth *ranks = UT_NEW(struct rank_growth, iterations->profile->job.ranks);
    const struct ut_location *least_waiting = iterations->location;
    double before = (double)stretches[0].count, after = (double)stretches[1].count;

    growth->location = iterations->location;
    UT_FOR_EACH(location, iterations->profile->locations) {
        struct ut_load loads[2];

        if (!ut_thread_counts(location->kind, location->flags))
            continue;
        ut_loads_measure(iterations, location, stretches, 2, loads);

        double ns = ut_load_own_ns(&loads[1], location) / after -
                    ut_load_own_ns(&loads[0], location) / before;
        double waiting_ns = loads[1].waiting_ns / after - loads[0].waiting_ns / before;

        /* A main thread is named before a worker that has about as much. */
        if (ns * (location->kind == UT_LOCATION_MAIN ? 1 : ALIKE) > most_ns) {
            most_ns = ns;
            growth->location = location;
        }
        if (location->process != iterations->location->process)
            continue;
        if (location->rank < iterations->profile->job.ranks)
            note_growth(&ranks[location->rank], ns);
        if (location->kind != UT_LOCATION_MAIN)
            continue;
        own_ns = location == iterations->location ? ns : own_ns;
        are_in_step &= keeps_step(location, stretches);
        least_waiting = waiting_ns < least_waiting_ns ? location : least_waiting;
        least_waiting_ns = fmin(least_waiting_ns, waiting_ns);
    }

    double least_ns = least_of(ranks, iterations->profile->job.ranks);

    free(ranks);
    /* A rank that goes its own way only does more of its iterations meanwhile. */
    if (!are_in_step && own_ns >= ALIKE * most_ns) {
        growth->location = iterations->location;
        return false;
    }

    /* This leaves out the waiting for threads that were held up. */
    double net_waiting_ns = stretches[1].waiting_ns / after - stretches[0].waiting_ns / before;
    bool is_waiting = net_waiting_ns > most_ns;

    growth->location = is_waiting ? least_waiting : growth->location;
    growth->is_on_all_ranks =
        iterations->profile->selected_ranks > 1 && (is_waiting || least_ns >= ALIKE * most_ns);
    return is_waiting;
}

/* By path, with its callees: its time in one iteration, of waiting or of work. */
static double *times_in(const struct ut_iterations *iterations, const struct ut_location *location,
                        const struct ut_loop_stretch *stretch, bool is_waiting)
{
    const struct ut_profile *profile = iterations->profile;
    double *ns = UT_NEW(double, profile->paths.count);
    struct ut_timeseries timeseries = location->timeseries;

    for (struct ut_timeseries_bin bin; ut_timeseries_next_bin(&timeseries, &bin);) {
        double part = ut_bin_part(&bin, stretch->from_ns, stretch->to_ns) / (double)stretch->count;

        for (struct ut_timeseries_row row; ut_timeseries_next_row(&bin, &row);) {
            if (ut_path_waits(iterations, location, row.path) == is_waiting)
                ns[row.path] += part * (double)(row.ns - row.no_core_ns);
        }
    }
    for (uint32_t i = profile->paths.count; i-- > 0;) {
        if (profile->paths.items[i].parent != UT_NO_PARENT)
            ns[profile->paths.items[i].parent] += ns[i];
    }
    return ns;
}

/* That is the deepest path with most of the growth. If it encloses the whole loop, which says
 * nothing, one of its callees with a notable part is better. */
static uint32_t find_path(const struct ut_iterations *iterations, const double *before,
                          const double *after)
{
    const struct ut_profile *profile = iterations->profile;
    uint32_t deepest = UT_NONE, callee = UT_NONE;
    double all_ns = 0;

    for (uint32_t i = 0; i < profile->paths.count; i++)
        all_ns += profile->paths.items[i].parent == UT_NO_PARENT ? after[i] - before[i] : 0;
    for (uint32_t i = 0; all_ns > 0 && i < profile->paths.count; i++) {
        if (after[i] - before[i] >= MOST * all_ns &&
            (deepest == UT_NONE ||
             profile->paths.items[i].depth > profile->paths.items[deepest].depth))
            deepest = i;
    }
    if (deepest == UT_NONE || !ut_path_is_within(profile, iterations->loop.path, deepest))
        return deepest;
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        double least_ns =
            callee == UT_NONE ? NOTABLE_PART * all_ns : after[callee] - before[callee];

        if (profile->paths.items[i].parent == deepest && after[i] - before[i] > least_ns)
            callee = i;
    }
    return callee == UT_NONE ? deepest : callee;
}

/* Whether a function also takes notable time on paths that do not grow. Its caller then says more.
 */
static bool is_shared(const struct ut_profile *profile, uint32_t path, const double *before,
                      const double *after)
{
    double steady_ns = 0, all_ns = 0;

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path *other = &profile->paths.items[i];

        all_ns += other->parent == UT_NO_PARENT ? before[i] : 0;
        if (other->region == profile->paths.items[path].region &&
            !ut_path_is_within(profile, path, i) &&
            after[i] - before[i] < MOST * (after[path] - before[path]))
            steady_ns += before[i] + after[i];
    }
    return steady_ns > NOTABLE_PART * all_ns;
}

static uint32_t without_helpers(const struct ut_iterations *iterations, const uint32_t *owners,
                                uint32_t path, const double *before, const double *after)
{
    enum { MOST_HELPERS = 4 };
    const struct ut_profile *profile = iterations->profile;

    for (int i = 0; i < MOST_HELPERS && iterations->time->paths[path].activity == UT_IN_PROGRAM;
         i++) {
        uint32_t caller = profile->paths.items[path].parent;

        if (caller == UT_NO_PARENT ||
            ut_path_is_within(profile, iterations->loop.path, owners[caller]) ||
            !is_shared(profile, path, before, after))
            break;
        path = owners[caller];
    }
    return path;
}

static uint32_t find_cause(const struct ut_iterations *iterations, const uint32_t *owners,
                           const struct ut_location *location,
                           const struct ut_loop_stretch stretches[2], bool is_waiting)
{
    double *before_ns = times_in(iterations, location, &stretches[0], is_waiting);
    double *after_ns = times_in(iterations, location, &stretches[1], is_waiting);
    uint32_t path = find_path(iterations, before_ns, after_ns);

    if (path != UT_NONE)
        path = without_helpers(iterations, owners, owners[path], before_ns, after_ns);
    free(before_ns);
    free(after_ns);
    return path;
}

/* The thread of the same process whose work and sleep grow about as much as a thread's waiting; or
 * NULL. One that never waits itself may just sleep all the time, so only its work counts. */
static const struct ut_location *find_awaited(const struct ut_iterations *iterations,
                                              const struct ut_location *waiting,
                                              const struct ut_loop_stretch stretches[2])
{
    const struct ut_location *awaited = NULL;
    double before = (double)stretches[0].count, after = (double)stretches[1].count;
    double most_ns = (stretches[1].waiting_ns / after - stretches[0].waiting_ns / before) / 2;

    UT_FOR_EACH(location, iterations->profile->locations) {
        struct ut_load loads[2];

        if (location->rank != waiting->rank || location->process != waiting->process ||
            !ut_thread_counts(location->kind, location->flags))
            continue;
        ut_loads_measure(iterations, location, stretches, 2, loads);

        double ns = loads[1].working_ns / after - loads[0].working_ns / before;

        if (loads[0].waiting_ns + loads[1].waiting_ns > 0)
            ns += loads[1].asleep_ns / after - loads[0].asleep_ns / before;
        if (ns > most_ns) {
            most_ns = ns;
            awaited = location;
        }
    }
    return awaited;
}

struct ut_growth ut_growth_find(const struct ut_iterations *iterations, const uint32_t *owners,
                                const struct ut_loop_stretch *before,
                                const struct ut_loop_stretch *after)
{
    const struct ut_loop_stretch stretches[] = { *before, *after };
    struct ut_growth growth = { 0 };
    bool is_waiting = find_location(&growth, iterations, stretches);

    growth.path = find_cause(iterations, owners, growth.location, stretches, is_waiting);
    if (growth.path == UT_NONE ||
        iterations->time->paths[growth.path].activity != UT_IN_THREAD_CALL)
        return growth;

    /* Waiting for a thread is never the cause. */
    const struct ut_location *awaited = find_awaited(iterations, growth.location, stretches);

    return awaited ? (struct ut_growth){ awaited, .path = find_cause(iterations, owners, awaited,
                                                                     stretches, false) }
                   : (struct ut_growth){ growth.location, growth.is_on_all_ranks, UT_NONE };
}

double ut_path_ns_in(const struct ut_iterations *iterations, const struct ut_location *location,
                     uint32_t path, const struct ut_loop_stretch *stretch)
{
    double *ns = times_in(iterations, location, stretch, ut_path_waits(iterations, location, path));
    double of_path = ns[path];

    free(ns);
    return of_path;
}
