/* The runs on the two sides of a comparison, and whether they can be compared at all. */
#ifndef UT_DIFF_RUNS_H
#define UT_DIFF_RUNS_H

#include "base/must.h"
#include "profile/reader.h"

enum ut_side { UT_BEFORE, UT_AFTER, UT_SIDES };

struct ut_compared_run {
    const char *name; /* as the user gave it */
    const struct ut_profile *profile;
    enum ut_side side;
    /* Only if the profile was made from an archive. A gap may look like a pause there. */
    bool has_gap, has_pause;
    struct ut_results *results; /* for an analysis of the trace */
};

/* The earlier runs come first, and each side has at least one. */
struct ut_compared_runs {
    struct ut_compared_run *items;
    size_t count, on_side[UT_SIDES];
};

static inline const struct ut_compared_run *ut_first_run(const struct ut_compared_runs *runs,
                                                         enum ut_side side)
{
    return &runs->items[side == UT_BEFORE ? 0 : runs->on_side[UT_BEFORE]];
}

static inline const char *ut_side_word(enum ut_side side)
{
    return side == UT_BEFORE ? "earlier" : "later";
}

/* Whether a location has any of these flags. */
static inline bool ut_profile_has_flag(const struct ut_profile *profile, uint32_t flags)
{
    UT_FOR_EACH(location, profile->locations) {
        if (location->flags & flags)
            return true;
    }
    return false;
}

static inline size_t ut_runs_with_flag(const struct ut_compared_runs *runs, uint32_t flags)
{
    size_t count = 0;

    UT_FOR_EACH(run, *runs)
        count += ut_profile_has_flag(run->profile, flags);
    return count;
}

/* These add a clause such as "rank 1 was killed" to the text, or return false if all is well. What
 * the runs of both sides do alike, such as exiting with 3, is taken to be meant. */
bool ut_put_why_incomplete(struct ut_bytes *text, const struct ut_compared_runs *runs,
                           const struct ut_compared_run *run);
bool ut_put_why_unrelated(struct ut_bytes *text, const struct ut_compared_runs *runs);

#endif
