/* The call trees of all runs, merged. A path is the same in two runs if its regions have the same
 * names and its calls come from the same functions, since lines move when code is changed. */
#ifndef UT_COMPARISON_H
#define UT_COMPARISON_H

#include "tool/diff/measure.h"

/* Values are means over the ranks and the runs of a side, and sums over a rank's threads. Starting
 * and ending MPI are left out, also from their callers: they vary whatever the code. */
struct ut_change {
    uint32_t parent; /* an earlier change, or UT_NO_PARENT */
    bool is_whole_run;
    struct ut_change_side {
        const struct ut_profile *profile; /* the first that has the path; NULL if none has */
        uint32_t path;                    /* in that profile */
        double visits, inclusive_ns, exclusive_ns;
        double other_threads_ns; /* the inclusive time of all but the main thread */
        double value;            /* of the measure, exclusive */
        double mean_square;      /* of the runs' values */
    } of[UT_SIDES];
};

struct ut_comparison {
    const struct ut_compared_runs *runs;
    const struct ut_measure *measure;
    bool shows_frames; /* if all runs have samples; otherwise their time stays with the caller */
    struct UT_VECTOR(struct ut_change) changes;
    uint32_t **change_of_path; /* by run and path; UT_NO_PARENT for a path that is left out */
    double whole_ns[UT_SIDES], summed_whole_ns[UT_SIDES]; /* of a main thread; with its workers */
    double whole_value[UT_SIDES];                         /* of the measure, on all threads */
    double threads_per_rank[UT_SIDES];
};

/* Fills all but the first three members. */
void ut_compare(struct ut_comparison *comparison);
void ut_comparison_free(struct ut_comparison *comparison);

static inline double ut_change_growth(const struct ut_change *change)
{
    return change->of[UT_AFTER].value - change->of[UT_BEFORE].value;
}

/* The later side, if it has the path. */
static inline const struct ut_change_side *ut_change_newest(const struct ut_change *change)
{
    return &change->of[change->of[UT_AFTER].profile ? UT_AFTER : UT_BEFORE];
}

#endif
