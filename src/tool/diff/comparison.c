#include "tool/diff/comparison.h"

#include "tool/analysis/owners.h"

#include <math.h>

/* A program may have been renamed; a site without a function is only an address. */
static uint64_t key_of(const struct ut_profile *profile, const struct ut_path *path,
                       uint32_t parent)
{
    const struct ut_region *region = &profile->regions.items[path->region];
    const struct ut_site *site = ut_profile_site(profile, path->site);
    bool has_function = site && strcmp(site->function, site->place) != 0;

    if (path->parent == UT_NO_PARENT && ut_root_order(region->name) == 0)
        return 1;
    return ut_key_of(ut_key_of(parent, ut_key_of_name(region->name)),
                     has_function ? ut_key_of_name(site->function) : 0);
}

static uint32_t change_for(struct ut_comparison *comparison, struct ut_map *by_key, uint64_t key,
                           uint32_t parent)
{
    struct ut_change fresh = { parent, .is_whole_run = parent == UT_NO_PARENT && key == 1 };

    return UT_INDEX_IN(&comparison->changes, by_key, key, fresh);
}

/* An address changes with each build. If only some runs were watched, the others are likely to come
 * from settings that leave out stacks and I/O as well. */
static bool stays_with_caller(const struct ut_comparison *comparison,
                              const struct ut_region *region, size_t watched_runs)
{
    bool is_mixed = watched_runs > 0 && watched_runs < comparison->runs->count;

    if (ut_region_is_frame(region))
        return !comparison->shows_frames || is_mixed ||
               (watched_runs > 0 && ut_region_is_unnamed(region));
    return UT_CLASS_PARADIGM(region->region_class) == UT_PARADIGM_IO && is_mixed;
}

/* Gives the change of each of the run's paths. */
static uint32_t *match_paths(struct ut_comparison *comparison, struct ut_map *by_key,
                             const struct ut_compared_run *run, size_t watched_runs)
{
    const struct ut_profile *profile = run->profile;
    uint32_t *changes = UT_NEW(uint32_t, profile->paths.count);
    double repeats =
        UT_MAX(profile->selected_ranks, 1) * (double)comparison->runs->on_side[run->side];

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path *path = &profile->paths.items[i];
        const struct ut_region *region = &profile->regions.items[path->region];
        uint32_t parent = path->parent == UT_NO_PARENT ? UT_NO_PARENT : changes[path->parent];

        changes[i] = UT_NO_PARENT;
        if (ut_sums_are_empty(&path->sums) ||
            (path->parent != UT_NO_PARENT && parent == UT_NO_PARENT) ||
            ut_region_starts_mpi(region))
            continue;
        if (parent != UT_NO_PARENT && stays_with_caller(comparison, region, watched_runs)) {
            changes[i] = parent;
            continue;
        }
        changes[i] = change_for(comparison, by_key, key_of(profile, path, parent), parent);

        struct ut_change_side *side = &comparison->changes.items[changes[i]].of[run->side];

        if (!side->profile) {
            side->profile = profile;
            side->path = i;
        }
        side->visits += (double)path->sums.visits / repeats;
        side->other_threads_ns += (double)path->sums.other_threads_ns / repeats;
    }
    return changes;
}

static void add_values(struct ut_comparison *comparison, const struct ut_compared_run *run,
                       const uint32_t *changes)
{
    static const struct ut_measure elapsed = { .kind = UT_MEASURE_ELAPSED };
    const struct ut_profile *profile = run->profile;
    const struct ut_metric *metric = ut_measure_metric(comparison->measure, profile);
    double ranks = UT_MAX(profile->selected_ranks, 1);
    double runs = (double)comparison->runs->on_side[run->side];
    double *values = UT_NEW(double, comparison->changes.count);
    uint8_t *uses = ut_path_uses_find(profile);

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_sums *sums = &profile->paths.items[i].sums;
        struct ut_own_values own = { sums->exclusive_ns, sums->visits, .states = sums->states,
                                     .metric = metric ? (double)metric->of_paths[i].exclusive : 0 };

        if (changes[i] == UT_NO_PARENT)
            continue;
        comparison->changes.items[changes[i]].of[run->side].exclusive_ns +=
            ut_measure_value(&elapsed, profile, i, uses[i], &own) / ranks / runs;
        values[changes[i]] +=
            ut_measure_value(comparison->measure, profile, i, uses[i], &own) / ranks;
    }
    for (size_t i = 0; i < comparison->changes.count; i++) {
        struct ut_change_side *side = &comparison->changes.items[i].of[run->side];

        side->value += values[i] / runs;
        side->mean_square += values[i] * values[i] / runs;
        comparison->whole_value[run->side] += values[i] / runs;
    }
    if (comparison->measure->kind == UT_MEASURE_COUNTER)
        comparison->whole_value[run->side] +=
            ut_measure_counter(comparison->measure, profile) / runs;
    free(uses);
    free(values);
}

void ut_compare(struct ut_comparison *comparison)
{
    const struct ut_compared_runs *runs = comparison->runs;
    size_t watched_runs = ut_runs_with_flag(runs, UT_LOCATION_IS_WATCHED | UT_LOCATION_IS_SAMPLED);
    struct ut_map by_key = { 0 };

    comparison->change_of_path = UT_NEW(uint32_t *, runs->count);
    for (size_t i = 0; i < runs->count; i++) {
        const struct ut_compared_run *run = &runs->items[i];

        comparison->change_of_path[i] = match_paths(comparison, &by_key, run, watched_runs);
        add_values(comparison, run, comparison->change_of_path[i]);
        comparison->threads_per_rank[run->side] =
            fmax(comparison->threads_per_rank[run->side],
                 run->profile->selected_threads / (double)UT_MAX(run->profile->selected_ranks, 1));
    }
    ut_map_free(&by_key);
    for (size_t i = comparison->changes.count; i-- > 0;) {
        struct ut_change *change = &comparison->changes.items[(uint32_t)i];

        for (int side = 0; side < UT_SIDES; side++) {
            double ns = change->of[side].inclusive_ns += change->of[side].exclusive_ns;

            if (change->parent != UT_NO_PARENT)
                comparison->changes.items[change->parent].of[side].inclusive_ns += ns;
            if (change->is_whole_run) {
                comparison->whole_ns[side] = fmax(ns - change->of[side].other_threads_ns, 0);
                comparison->summed_whole_ns[side] = ns;
            }
        }
    }
}

void ut_comparison_free(struct ut_comparison *comparison)
{
    for (size_t i = 0; i < comparison->runs->count; i++)
        free(comparison->change_of_path[i]);
    free(comparison->change_of_path);
    UT_VECTOR_FREE(&comparison->changes);
}
