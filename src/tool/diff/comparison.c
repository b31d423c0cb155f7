#include "tool/diff/comparison.h"

#include "tool/analysis/owners.h"

#include <math.h>

/* A growth below either of these is noise, however short the path was. */
#define PART_OF_RUN 0.05
#define LEAST_NS 1e6

static uint64_t hash_of(const char *text)
{
    return ut_hash_bytes(0, text, strlen(text));
}

/* A program may have been renamed; a site without a function is only an address. */
static uint64_t key_of(const struct ut_profile *profile, const struct ut_path *path,
                       uint32_t parent)
{
    const struct ut_region *region = &profile->regions.items[path->region];
    const struct ut_site *site = ut_profile_site(profile, path->site);
    bool has_function = site && strcmp(site->function, site->place) != 0;

    if (path->parent == UT_NO_PARENT && ut_root_order(region->name) == 0)
        return 1;
    return ut_key_of(ut_key_of(parent, hash_of(region->name)),
                     has_function ? hash_of(site->function) : 0);
}

static uint32_t change_for(struct ut_comparison *comparison, struct ut_map *by_key, uint64_t key,
                           uint32_t parent)
{
    struct ut_change fresh = { parent,
                               { { .path = UT_NO_PARENT }, { .path = UT_NO_PARENT } },
                               parent == UT_NO_PARENT && key == 1 };

    return UT_INDEX_IN(&comparison->changes, by_key, key, fresh);
}

/* In MPI_Finalize, what a rank takes longer than the quickest is waiting for the others. */
static uint64_t compared_ns(const struct ut_profile *profile, const struct ut_path *path)
{
    if (!ut_region_ends_mpi(&profile->regions.items[path->region]))
        return path->sums.exclusive_ns;

    uint64_t least_ns = profile->region_sums.items[path->region].min_ns;

    return (uint64_t)fmax(
        fmin((double)path->sums.exclusive_ns - (double)least_ns * (double)path->sums.visits,
             0x1p63),
        0);
}

static bool is_watched(const struct ut_profile *profile)
{
    UT_FOR_EACH(location, profile->locations) {
        if (location->flags & (UT_LOCATION_IS_WATCHED | UT_LOCATION_IS_SAMPLED))
            return true;
    }
    return false;
}

/* An address changes with each build. If only one run was watched, the other is likely to come from
 * settings that leave out stacks and I/O as well. */
static bool stays_with_caller(const struct ut_region *region, bool shows_frames, int watched_runs)
{
    if (ut_region_is_frame(region))
        return !shows_frames || watched_runs == 1 ||
               (watched_runs > 0 && ut_region_is_unnamed(region));
    return UT_CLASS_PARADIGM(region->region_class) == UT_PARADIGM_IO && watched_runs == 1;
}

static void add_side(struct ut_comparison *comparison, struct ut_map *by_key, enum ut_side side)
{
    const struct ut_profile *profile = comparison->profiles[side];
    uint32_t *changes = UT_NEW(uint32_t, profile->paths.count);
    double ranks = UT_MAX(profile->selected_ranks, 1);
    int watched_runs =
        is_watched(comparison->profiles[UT_BEFORE]) + is_watched(comparison->profiles[UT_AFTER]);

    for (uint32_t i = 0; i < profile->paths.count; i++) {
        const struct ut_path *path = &profile->paths.items[i];
        uint32_t parent = path->parent == UT_NO_PARENT ? UT_NO_PARENT : changes[path->parent];

        changes[i] = UT_NO_PARENT;
        if (ut_sums_are_empty(&path->sums) ||
            (path->parent != UT_NO_PARENT && parent == UT_NO_PARENT) ||
            ut_region_starts_mpi(&profile->regions.items[path->region]))
            continue;
        if (parent != UT_NO_PARENT && stays_with_caller(&profile->regions.items[path->region],
                                                        comparison->shows_frames, watched_runs)) {
            changes[i] = parent;
            comparison->changes.items[parent].of[side].exclusive_ns +=
                (double)path->sums.exclusive_ns / ranks;
            continue;
        }
        changes[i] = change_for(comparison, by_key, key_of(profile, path, parent), parent);

        struct ut_change *change = &comparison->changes.items[changes[i]];

        change->of[side].path = UT_MIN(change->of[side].path, i);
        change->of[side].visits += (double)path->sums.visits / ranks;
        change->of[side].exclusive_ns += (double)compared_ns(profile, path) / ranks;
        change->of[side].other_threads_ns += (double)path->sums.other_threads_ns / ranks;
    }
    comparison->threads_per_rank[side] = profile->selected_threads / ranks;
    free(changes);
}

static double main_thread_ns(const struct ut_change *change, enum ut_side side)
{
    return fmax(change->of[side].inclusive_ns - change->of[side].other_threads_ns, 0);
}

void ut_compare(struct ut_comparison *comparison)
{
    struct ut_map by_key = { 0 };

    add_side(comparison, &by_key, UT_BEFORE);
    add_side(comparison, &by_key, UT_AFTER);
    ut_map_free(&by_key);
    for (size_t i = comparison->changes.count; i-- > 0;) {
        struct ut_change *change = &comparison->changes.items[(uint32_t)i];

        for (int side = 0; side < UT_SIDES; side++) {
            double ns = change->of[side].inclusive_ns += change->of[side].exclusive_ns;

            if (change->parent != UT_NO_PARENT)
                comparison->changes.items[change->parent].of[side].inclusive_ns += ns;
            if (change->is_whole_run) {
                comparison->whole_ns[side] = main_thread_ns(change, side);
                comparison->summed_whole_ns[side] = ns;
            }
        }
    }
}

/* Sums over threads can grow although a run ends sooner, and most of all if it has more threads. */
static bool counts_all_threads(const struct ut_comparison *comparison,
                               const struct ut_change *change)
{
    return !change->is_whole_run &&
           comparison->threads_per_rank[UT_BEFORE] == comparison->threads_per_rank[UT_AFTER];
}

double ut_change_checked_ns(const struct ut_comparison *comparison, const struct ut_change *change,
                            enum ut_side side)
{
    return counts_all_threads(comparison, change) ? change->of[side].inclusive_ns
                                                  : main_thread_ns(change, side);
}

bool ut_change_exceeds(const struct ut_comparison *comparison, const struct ut_change *change,
                       double part)
{
    const double *whole_ns =
        counts_all_threads(comparison, change) ? comparison->summed_whole_ns : comparison->whole_ns;
    double before = ut_change_checked_ns(comparison, change, UT_BEFORE);
    double growth = ut_change_checked_ns(comparison, change, UT_AFTER) - before;

    return growth > part * before && growth >= LEAST_NS &&
           growth > fmin(part, PART_OF_RUN) * whole_ns[UT_BEFORE];
}
