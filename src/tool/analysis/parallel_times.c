/* How uneven each of OpenMP's parallel regions is, and for how long its workers are idle. */
#include "tool/analysis/owners.h"
#include "tool/analysis/pass.h"

/* A process has paid for as many cores as its teams have ever used at once. */
static void add_idle(struct ut_pass *pass, const struct ut_pass_location *main, uint64_t *votes)
{
    struct ut_analysis *analysis = pass->analysis;
    const struct ut_process_times *process = ut_process_of(pass, main);
    uint64_t span = ut_traced_span_ns(pass, &main->times);
    uint64_t workers = process->most_members - 1,
             whole = workers * ut_minus(span, process->paused_ns);
    struct ut_path_times times = { 0 };

    analysis->most_threads = UT_MAX(analysis->most_threads, process->most_members);
    analysis->workers_ns += workers * span;
    analysis->idle_ns += ut_minus(whole, process->working_ns);
    ut_read_work_times(pass->profile, main->stored, &times);
    UT_FOR_EACH(time, times)
        votes[time->path] += workers * time->ns;
    UT_VECTOR_FREE(&times);
}

static uint32_t find_idle_path(struct ut_pass *pass, const uint32_t *regions)
{
    const struct ut_profile *profile = pass->profile;
    uint64_t *votes = UT_NEW(uint64_t, profile->paths.count);
    struct ut_path_time longest = { UT_NONE, 0 };

    for (const struct ut_pass_location *location = pass->locations;
         location < pass->locations + pass->location_count; location++) {
        if (location->times.thread.kind == UT_LOCATION_MAIN && location->is_selected &&
            location->is_present && pass->analysis->selection.thread == UT_SELECT_ALL &&
            ut_process_of(pass, location)->most_members > 0)
            add_idle(pass, location, votes);
    }
    for (uint32_t i = 0; i < profile->paths.count; i++) {
        if (votes[i] > longest.ns && regions[i] == UT_NONE &&
            !ut_region_starts_or_ends_mpi(&profile->regions.items[profile->paths.items[i].region]))
            longest = (struct ut_path_time){ i, votes[i] };
    }
    free(votes);
    return longest.path;
}

void ut_find_parallel_times(struct ut_pass *pass, const uint32_t *owners)
{
    const struct ut_profile *profile = pass->profile;
    struct ut_analysis *analysis = pass->analysis;
    uint32_t *regions = ut_parallel_regions_find(profile);
    uint64_t *imbalance_ns = UT_NEW(uint64_t, profile->paths.count);

    UT_FOR_EACH(wait, analysis->waits) {
        if (ut_wait_is_at_openmp_barrier(profile, wait) && regions[wait->path] != UT_NONE)
            imbalance_ns[regions[wait->path]] += wait->ns;
    }
    UT_FOR_EACH(region, analysis->parallel_regions)
        region->imbalance_ns = imbalance_ns[region->total.path];
    analysis->idle_path = ut_cause_on(profile, owners, find_idle_path(pass, regions));
    free(imbalance_ns);
    free(regions);
}
