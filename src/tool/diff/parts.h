/* The parts of a program that a gate checks, with their inclusive values in each run. A part is the
 * whole run, a call path of recorded regions, or a function over all its paths. */
#ifndef UT_DIFF_PARTS_H
#define UT_DIFF_PARTS_H

#include "tool/diff/comparison.h"
#include "tool/diff/load.h"

/* A part matters if it has this share of the whole run. */
#define UT_SHARE_THAT_MATTERS 0.05

/* Work is what a thread does outside MPI and outside its waits for other threads. Only the measure
 * `time` has all three views. */
enum ut_view {
    UT_VIEW_WORK,    /* per rank, summed over its threads */
    UT_VIEW_BUSIEST, /* the work of the thread that has the most of it */
    UT_VIEW_TOTAL,   /* with the waiting; per rank */
    UT_VIEWS
};

struct ut_part_reading {
    double views[UT_VIEWS];
    double asleep, in_files; /* parts of the work per rank */
    double waiting, delay; /* of the total: the waiting in it, and that taken out as due to load */
    double unwatched;      /* per rank; left out of the views, since no sample bears it out */
    double visits;         /* per rank */
    uint32_t busiest;      /* among the profile's locations */
};

struct ut_part {
    const struct ut_profile *profile; /* a later run that has the part, if there is one */
    uint32_t path;                    /* in that profile */
    bool is_function, is_frame;
    bool changes_kind; /* a function that is recorded on one side, and only sampled on the other */
    bool is_on_side[UT_SIDES];
    struct ut_part_reading *readings; /* by run */
};

struct ut_parts {
    const struct ut_compared_runs *runs;
    const struct ut_measure *measure;
    /* The whole run, and then the parts that matter to any of the runs. */
    struct UT_VECTOR(struct ut_part) list;
    struct ut_load *loads; /* by run */
    /* If the sides differ in this, sums over threads mean nothing. The total is then that of the
     * main threads, as it always is for the whole run. */
    double threads_per_rank[UT_SIDES];
};

/* Fills all but the first two members. */
void ut_parts_find(struct ut_parts *parts);

/* Corrects the totals by what the traces tell of the load. */
void ut_parts_use_traces(struct ut_parts *parts);
void ut_parts_free(struct ut_parts *parts);

static inline bool ut_part_is_whole_run(const struct ut_part *part)
{
    return part->path == UT_NO_PARENT;
}

/* Whether the first is called below the second. Of a function, one path stands for all. */
bool ut_part_is_within(const struct ut_part *inner, const struct ut_part *outer);

static inline bool ut_parts_have_equal_threads(const struct ut_parts *parts)
{
    return parts->threads_per_rank[UT_BEFORE] == parts->threads_per_rank[UT_AFTER];
}

#endif
