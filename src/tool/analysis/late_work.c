/* The trace ends in MPI_Finalize, but the profile has what a rank does after it. */
#include "tool/analysis/pass.h"

/* A rank that shows no sign of work may only have been held up on its way out. */
enum { LEAST_NS = 500000000, LEAST_PART = 20 };

static bool has_worked(const struct ut_profile *profile, uint32_t rank)
{
    const struct ut_ending *ending = ut_profile_ending(profile, rank);

    return ending && ending->gaps & UT_GAP_LATE_WORK;
}

/* The thread's time in the profile, apart from MPI_Finalize. */
static uint64_t time_in_profile(const struct ut_profile *profile,
                                const struct ut_location *location)
{
    struct ut_location_content content;
    uint64_t root_ns = 0, finalize_ns = 0;

    ut_must(ut_location_read(location, &content) ? &content : NULL);
    UT_FOR_EACH(row, content.rows) {
        if (row->path == location->root)
            root_ns += row->inclusive_ns;
        else if (ut_region_ends_mpi(
                     &profile->regions.items[profile->paths.items[row->path].region]))
            finalize_ns += row->inclusive_ns;
    }
    ut_location_content_free(&content);
    return ut_minus(root_ns, finalize_ns);
}

uint64_t ut_late_work_ns(const struct ut_pass *pass, const struct ut_pass_location *main)
{
    const struct ut_location_times *times = &main->times;

    if (!times->has_finalized || pass->index->contents.facts.cut_ns != UINT64_MAX)
        return 0;

    uint64_t ns = ut_minus(time_in_profile(pass->profile, main->stored),
                           ut_minus(times->ended_ns, times->thread.first_ns));
    bool is_notable = ns >= LEAST_NS && ns >= (ut_index_length_ns(pass->index) + ns) / LEAST_PART;

    return is_notable || has_worked(pass->profile, times->thread.rank) ? ns : 0;
}
