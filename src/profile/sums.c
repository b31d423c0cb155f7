#include "profile/sums.h"

#include <stdlib.h>

static const struct ut_sums nothing = { .min_ns = UINT64_MAX, .spread.min_ns = UINT64_MAX };

/* Every metric has sums for every path and region, of which the file need hold none. */
enum { SUMS_ALWAYS_ALLOWED = 1 << 23, SUMS_PER_BYTE = 2 };

bool ut_profile_has_too_many_metrics(const struct ut_profile *profile)
{
    uint64_t each = (uint64_t)profile->paths.count + profile->regions.count;
    uint64_t most = SUMS_ALWAYS_ALLOWED + SUMS_PER_BYTE * profile->mapping_size;

    return each > 0 && profile->metrics.count > most / each;
}

static bool start_metrics(struct ut_profile *profile)
{
    if (ut_profile_has_too_many_metrics(profile))
        return false;
    UT_FOR_EACH(metric, profile->metrics) {
        metric->of_paths = calloc(profile->paths.count + 1, sizeof *metric->of_paths);
        metric->of_regions = calloc(profile->regions.count + 1, sizeof *metric->of_regions);
        if (!metric->of_paths || !metric->of_regions)
            return false;
    }
    return true;
}

/* The reader has checked these rows. */
static void count_visits(struct ut_metric *metric, struct ut_cursor rows)
{
    struct ut_profile_location location;
    struct ut_profile_row row;

    ut_cursor_copy(&rows, &location, sizeof location);
    while (ut_section_row(&rows, &location, &row))
        metric->of_paths[row.path].counted_visits += row.visits;
}

bool ut_profile_add_cells(struct ut_profile *profile, struct ut_cursor *cells,
                          struct ut_cursor rows)
{
    struct ut_cursor head = rows;
    struct ut_profile_location location;

    /* The rows are gone through for each metric, so no path may have several. */
    ut_cursor_copy(&head, &location, sizeof location);
    if (location.row_count > profile->paths.count)
        return false;
    while (cells->left > 0 && !cells->failed) {
        struct ut_profile_cell cell;

        ut_cursor_copy(cells, &cell, sizeof cell);
        if (cell.metric >= profile->metrics.count || cell.path >= profile->paths.count)
            return false;

        struct ut_metric *metric = &profile->metrics.items[cell.metric];
        bool is_event = metric->type == UT_METRIC_EVENT;

        if (is_event && metric->last_location != rows.at)
            count_visits(metric, rows);
        metric->last_location = rows.at;
        metric->of_paths[cell.path].exclusive += ut_cell_value(metric, &cell);
    }
    return true;
}

static void derive_inclusive_metrics(struct ut_profile *profile)
{
    UT_FOR_EACH(metric, profile->metrics) {
        for (uint32_t i = profile->paths.count; i-- > 0;) {
            uint32_t parent = profile->paths.items[i].parent;

            metric->of_paths[i].inclusive += metric->of_paths[i].exclusive;
            if (parent != UT_NO_PARENT)
                metric->of_paths[parent].inclusive += metric->of_paths[i].inclusive;
        }
    }
}

static void add_metrics_to_region(struct ut_profile *profile, uint32_t path, bool is_outermost)
{
    UT_FOR_EACH(metric, profile->metrics) {
        struct ut_metric_sums *sums = &metric->of_regions[profile->paths.items[path].region];

        sums->exclusive += metric->of_paths[path].exclusive;
        sums->inclusive += is_outermost ? metric->of_paths[path].inclusive : 0;
        sums->counted_visits += metric->of_paths[path].counted_visits;
    }
}

bool ut_adder_start(struct ut_adder *adder, struct ut_profile *profile)
{
    adder->profile = profile;
    adder->path_shares = calloc(profile->paths.count + 1, sizeof(struct ut_share));
    adder->region_shares = calloc(profile->regions.count + 1, sizeof(struct ut_share));
    for (uint32_t i = 0; i < profile->paths.count; i++)
        profile->paths.items[i].sums = nothing;
    for (uint32_t i = 0; i < profile->regions.count; i++)
        UT_PUSH(&profile->region_sums, nothing);
    adder->has_started = adder->path_shares && adder->region_shares &&
                         !profile->region_sums.failed && start_metrics(profile);
    return adder->has_started;
}

static void add_share(struct ut_share *shares, struct ut_ids *seen, uint32_t index, uint64_t ns)
{
    if (!shares[index].seen)
        UT_PUSH(seen, index);
    shares[index].seen = true;
    shares[index].ns = (int64_t)((uint64_t)shares[index].ns + ns);
}

static void add_counts(struct ut_sums *sums, const struct ut_profile_row *row)
{
    sums->visits += row->visits;
    sums->min_ns = UT_MIN(sums->min_ns, row->min_ns);
    sums->max_ns = UT_MAX(sums->max_ns, row->max_ns);
    ut_statistics_combine(&sums->statistics, &row->statistics);
    ut_thread_states_add(&sums->states, &row->states);
    sums->throttled |= row->throttled != 0;
}

void ut_adder_add_row(struct ut_adder *adder, const struct ut_profile_row *row,
                      const struct ut_location *location)
{
    bool is_of_main_thread = location->kind == UT_LOCATION_MAIN && location->process == 0;
    struct ut_path *path = &adder->profile->paths.items[row->path];

    add_counts(&path->sums, row);
    add_counts(&adder->profile->region_sums.items[path->region], row);
    path->sums.inclusive_ns += row->inclusive_ns;
    path->sums.other_threads_ns += is_of_main_thread ? 0 : row->inclusive_ns;
    path->sums.overhead_ns += row->overhead_ns;
    path->sums.sampled_ns += row->sampled_ns;
    path->sums.idle_ns += location->flags & UT_LOCATION_IS_IDLE ? row->inclusive_ns : 0;
    add_share(adder->path_shares, &adder->seen_paths, row->path, row->inclusive_ns);
    add_share(adder->region_shares, &adder->seen_regions, path->region, row->inclusive_ns);
    if (path->parent != UT_NO_PARENT)
        add_share(adder->region_shares, &adder->seen_regions,
                  adder->profile->paths.items[path->parent].region, -row->inclusive_ns);
}

void ut_adder_add_cost(struct ut_adder *adder, const struct ut_profile_cost *cost,
                       const struct ut_location *location)
{
    struct ut_cost_sums *sums = &adder->profile->cost;

    if (!sums->is_known || ut_profile_cost_ns(cost) > sums->most_ns)
        *sums = (struct ut_cost_sums){ sums->all,         ut_profile_cost_ns(cost), location->rank,
                                       location->process, location->thread,         true };
    sums->all.timed_visits += cost->timed_visits;
    sums->all.timed_ns += cost->timed_ns;
    sums->all.counted_visits += cost->counted_visits;
    sums->all.counted_ns += cost->counted_ns;
    sums->all.unwinding_ns += cost->unwinding_ns;
}

static void widen(struct ut_spread *spread, struct ut_share *share, uint32_t rank)
{
    uint64_t ns = (uint64_t)UT_MAX(share->ns, 0);

    if (spread->ranks_seen++ == 0 || ns > spread->max_ns) {
        spread->max_ns = ns;
        spread->slowest_rank = rank;
    }
    spread->min_ns = UT_MIN(spread->min_ns, ns);
    *share = (struct ut_share){ 0 };
}

void ut_adder_end_process(struct ut_adder *adder, uint32_t rank)
{
    for (size_t i = 0; i < adder->seen_paths.count; i++) {
        uint32_t path = adder->seen_paths.items[i];

        widen(&adder->profile->paths.items[path].sums.spread, &adder->path_shares[path], rank);
    }
    for (size_t i = 0; i < adder->seen_regions.count; i++) {
        uint32_t region = adder->seen_regions.items[i];

        widen(&adder->profile->region_sums.items[region].spread, &adder->region_shares[region],
              rank);
    }
    adder->seen_paths.count = adder->seen_regions.count = 0;
}

static void count_absent_ranks(const struct ut_profile *profile, struct ut_spread *spread)
{
    if (spread->ranks_seen < profile->selected_ranks)
        spread->min_ns = 0;
}

/* Rounding to nanoseconds can make the children of a path a little longer than it is. */
static void derive_exclusive_times(struct ut_profile *profile)
{
    UT_FOR_EACH(path, profile->paths) {
        path->sums.exclusive_ns = path->sums.inclusive_ns;
        count_absent_ranks(profile, &path->sums.spread);
        profile->region_sums.items[path->region].overhead_ns += path->sums.overhead_ns;
        profile->region_sums.items[path->region].idle_ns += path->sums.idle_ns;
        if (path->parent != UT_NO_PARENT) {
            struct ut_path *parent = &profile->paths.items[path->parent];
            struct ut_sums *of_region = &profile->region_sums.items[parent->region];

            parent->sums.exclusive_ns -= UT_MIN(parent->sums.exclusive_ns, path->sums.inclusive_ns);
            of_region->overhead_ns -= UT_MIN(of_region->overhead_ns, path->sums.overhead_ns);
            of_region->idle_ns -= UT_MIN(of_region->idle_ns, path->sums.idle_ns);
        }
    }
}

/* Parents come before their children, so a backward pass finds the size of each subtree, and a
 * forward pass places each within its parent's. */
static void number_depth_first(struct ut_profile *profile)
{
    struct ut_path *paths = profile->paths.items, above_roots = { .depth = UINT32_MAX };

    for (uint32_t i = profile->paths.count; i-- > 0;) {
        struct ut_path *parent =
            paths[i].parent == UT_NO_PARENT ? &above_roots : &paths[paths[i].parent];

        parent->subtree_size += ++paths[i].subtree_size;
        paths[i].position = parent->subtree_size; /* for now, counted back from the parent's end */
    }
    UT_FOR_EACH(path, profile->paths) {
        struct ut_path *parent = path->parent == UT_NO_PARENT ? &above_roots : &paths[path->parent];

        path->position = parent->position + parent->subtree_size - path->position;
        path->depth = parent->depth + 1;
    }
}

/* A recursive region's inclusive time counts only its outermost visits. */
static bool sum_regions(struct ut_profile *profile)
{
    uint32_t *order = calloc(profile->paths.count + 1, sizeof *order);
    uint32_t *covered_until = calloc(profile->regions.count + 1, sizeof *covered_until);
    uint32_t count = order && covered_until ? profile->paths.count : 0;

    for (uint32_t i = 0; i < count; i++)
        order[profile->paths.items[i].position] = i;
    for (uint32_t place = 0; place < count; place++) {
        const struct ut_path *path = &profile->paths.items[order[place]];
        struct ut_sums *sums = &profile->region_sums.items[path->region];

        sums->exclusive_ns += path->sums.exclusive_ns;
        add_metrics_to_region(profile, order[place], place >= covered_until[path->region]);
        if (place >= covered_until[path->region]) {
            sums->inclusive_ns += path->sums.inclusive_ns;
            sums->sampled_ns += path->sums.sampled_ns;
            covered_until[path->region] = place + path->subtree_size;
        }
    }
    free(order);
    free(covered_until);
    return count == profile->paths.count;
}

bool ut_adder_finish(struct ut_adder *adder)
{
    struct ut_profile *profile = adder->profile;
    bool finished = adder->has_started && !adder->seen_paths.failed && !adder->seen_regions.failed;

    if (finished) {
        derive_exclusive_times(profile);
        derive_inclusive_metrics(profile);
        for (uint32_t i = 0; i < profile->regions.count; i++)
            count_absent_ranks(profile, &profile->region_sums.items[i].spread);
        number_depth_first(profile);
        finished = sum_regions(profile);
    }
    free(adder->path_shares);
    free(adder->region_shares);
    UT_VECTOR_FREE(&adder->seen_paths);
    UT_VECTOR_FREE(&adder->seen_regions);
    return finished;
}
