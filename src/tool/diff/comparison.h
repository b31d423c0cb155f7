/* Two profiles side by side. A path is the same in both if its regions have the same names and its
 * calls come from the same functions, since lines move when code is changed. */
#ifndef UT_COMPARISON_H
#define UT_COMPARISON_H

#include "base/must.h"
#include "profile/reader.h"

enum ut_side { UT_BEFORE, UT_AFTER, UT_SIDES };

/* Times and visits are means over the ranks. Starting and ending MPI are left out, also from their
 * callers' times: they vary from run to run, whatever the code. */
struct ut_change {
    uint32_t parent; /* an earlier change, or UT_NO_PARENT */
    struct {
        uint32_t path;                             /* the first of that profile, or UT_NO_PARENT */
        double visits, inclusive_ns, exclusive_ns; /* summed over a rank's threads */
        double other_threads_ns; /* the inclusive time of all but the main thread */
    } of[UT_SIDES];
    bool is_whole_run;
};

struct ut_comparison {
    const struct ut_profile *profiles[UT_SIDES];
    bool shows_frames; /* if both runs have samples; otherwise their time stays with the caller */
    struct UT_VECTOR(struct ut_change) changes;
    double whole_ns[UT_SIDES], summed_whole_ns[UT_SIDES]; /* of a main thread; with its workers */
    double threads_per_rank[UT_SIDES];
};

/* Fills all but the first two members. Free the changes. */
void ut_compare(struct ut_comparison *comparison);

/* Of its exclusive time. */
static inline double ut_change_growth_ns(const struct ut_change *change)
{
    return change->of[UT_AFTER].exclusive_ns - change->of[UT_BEFORE].exclusive_ns;
}

/* The inclusive time that a limit applies to. */
double ut_change_checked_ns(const struct ut_comparison *comparison, const struct ut_change *change,
                            enum ut_side side);

/* Whether it has grown by more than that part of itself, and by enough to matter to the run. */
bool ut_change_exceeds(const struct ut_comparison *comparison, const struct ut_change *change,
                       double part);

#endif
