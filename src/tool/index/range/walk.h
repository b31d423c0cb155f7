/* Goes through a range of one location's timeline, from the nearest bookmark on. */
#ifndef UT_INDEX_WALK_H
#define UT_INDEX_WALK_H

#include "tool/index/index.h"
#include "tool/index/store/changes.h"
#include "tool/index/store/intervals.h"

/* An open call or sampled frame, or the root. */
struct ut_walk_frame {
    uint32_t path; /* as the location's columns call it */
    enum ut_trace_role role;
    bool is_in_mpi; /* it is a call of MPI, or lies in one */
    bool is_parallel;
    bool has_children;
    uint32_t parallel_depth; /* the parallel regions around it, and itself if it is one */
    uint64_t entered_ns;     /* 0 if that was before the bookmark */
    uint32_t own;            /* for the user of the walk */
};

enum { UT_PRESENT = UT_ABSENT_UNRECORDED + 1 };

/* The first member of its user's state. Only `spend` is limited to the range. The other functions,
 * which may be NULL, also see some of what comes before and after it, and all frames are left. */
struct ut_walk {
    const struct ut_index *index;
    uint32_t location;
    struct ut_time_range range;
    /* `state` is an enum ut_absence, or UT_PRESENT. */
    void (*spend)(struct ut_walk *walk, struct ut_time_range time, uint64_t state);
    void (*enter)(struct ut_walk *walk);              /* the frame on top */
    void (*leave)(struct ut_walk *walk, uint64_t ns); /* likewise */
    void (*read)(struct ut_walk *walk, const struct ut_timeline_entry *value_or_note);

    struct UT_VECTOR(struct ut_walk_frame) frames;
    struct ut_walk_frame *top;
    struct ut_column_reader absences;
    struct ut_interval absence; /* the current one, or the next */
    uint64_t end_ns; /* of the location if the walk has come there, and else UINT64_MAX */
};

void ut_walk_run(struct ut_walk *walk);

/* The part of a time that has just ended which lies in the range. */
static inline uint64_t ut_walk_overlap(const struct ut_walk *walk, uint64_t end_ns, uint64_t ns)
{
    return ut_range_overlap(walk->range, ut_minus(end_ns, ns), end_ns);
}

#endif
