/* Whether runs are of different programs, or the repeats of one side are of different jobs. */
#include "tool/diff/runs.h"

#include "tool/analysis/owners.h"

enum { SMALLEST_PART = 20 }; /* a main function takes at least 1/20 of the time */

/* Any two programs have `main`, calls of MPI and the C library in common. */
static bool is_own_code(const struct ut_region *region, bool counts_frames)
{
    uint32_t paradigm = UT_CLASS_PARADIGM(region->region_class);

    if (strcmp(region->name, "main") == 0 || strcmp(region->name, "MAIN__") == 0)
        return false;
    if (ut_region_is_frame(region))
        return counts_frames && !ut_region_is_of_runtime(region) && !ut_region_is_unnamed(region) &&
               !ut_frame_is_of_mpi(region);
    return ut_paradigm(paradigm)->is_program_code;
}

struct overlap {
    uint32_t main_functions, shared;
};

/* How many main functions the first profile has, and how many of them occur in the other. */
static struct overlap overlap_of(const struct ut_profile *profile, const struct ut_profile *other)
{
    bool counts_frames = ut_profile_has_flag(other, UT_LOCATION_IS_SAMPLED);
    struct overlap overlap = { 0 };
    struct ut_map names = { 0 };
    uint64_t all_ns = 0;

    UT_FOR_EACH(region, other->regions)
        ut_map_slot(&names, ut_key_of_name(region->name));
    for (uint32_t i = 0; i < profile->regions.count; i++) {
        if (!ut_region_starts_or_ends_mpi(&profile->regions.items[i]))
            all_ns += profile->region_sums.items[i].exclusive_ns;
    }
    for (uint32_t i = 0; i < profile->regions.count; i++) {
        const struct ut_region *region = &profile->regions.items[i];

        if (profile->region_sums.items[i].inclusive_ns > all_ns / SMALLEST_PART &&
            is_own_code(region, counts_frames)) {
            overlap.main_functions++;
            overlap.shared += ut_map_find(&names, ut_key_of_name(region->name)) != NULL;
        }
    }
    ut_map_free(&names);
    return overlap;
}

/* A program may be renamed, and so may its only kernel. Both at once make another program. */
static bool are_unrelated(const struct ut_profile *one, const struct ut_profile *other)
{
    struct overlap a = overlap_of(one, other), b = overlap_of(other, one);

    if (a.shared + b.shared > 0)
        return false;
    return strcmp(one->program, other->program) == 0 ? a.main_functions > 1 && b.main_functions > 1
                                                     : a.main_functions + b.main_functions > 0;
}

bool ut_put_why_unrelated(struct ut_bytes *text, const struct ut_compared_runs *runs)
{
    UT_FOR_EACH(run, *runs) {
        const struct ut_compared_run *first = ut_first_run(runs, run->side);
        const struct ut_compared_run *model = run == first ? runs->items : first;

        if (run != model && are_unrelated(model->profile, run->profile))
            ut_bytes_printf(text,
                            "%s and %s are runs of different programs, %s and %s, which have none "
                            "of their main functions in common",
                            model->name, run->name, model->profile->program, run->profile->program);
        else if (run->profile->job.ranks != first->profile->job.ranks)
            ut_bytes_printf(text,
                            "the %s runs are not repeats of one job: %s has %" PRIu32
                            " rank%s, and %s has %" PRIu32,
                            ut_side_word(run->side), first->name, first->profile->job.ranks,
                            first->profile->job.ranks == 1 ? "" : "s", run->name,
                            run->profile->job.ranks);
        else
            continue;
        return true;
    }
    return false;
}
