/* Adds up the events of one rank into what a profile holds for each of its locations. */
#ifndef UT_TRACE_CALL_TREES_H
#define UT_TRACE_CALL_TREES_H

#include "base/must.h"
#include "tool/trace/stream.h"

/* The regions at the roots are numbered after the archive's own. Kinds of location may share a
 * root; this is true of the first kind for each. */
bool ut_kind_adds_root(uint32_t kind);

struct ut_tree_path {
    uint32_t parent, region, site;
};

/* All readings of one of the trace's metrics on one location. */
struct ut_tree_readings {
    struct ut_profile_totals totals; /* its counter is the trace's metric */
    double sum_of_squares;
    double first, last; /* of the finite values */
    bool has_fallen;
};

/* What a path has got of a thread's total, without its children. */
struct ut_tree_cell {
    uint32_t path, metric;
    double amount;
};

struct ut_call_tree {
    const struct ut_trace_location *location;
    struct ut_profile_rows rows; /* times are exclusive until the tree ends */
    struct UT_VECTOR(struct ut_tree_cell) cells;
    struct UT_VECTOR(struct ut_tree_readings) readings;

    struct UT_VECTOR(struct visit) open; /* the visits that have not been left */
    struct ut_map places;                /* 0|path + 1 -> row + 1; metric + 1|path -> cell + 1 */
    struct ut_map by_metric;             /* metric + 1 -> readings + 1 */
    uint64_t last_ns;
    uint32_t next_team; /* plus 1: the team that has begun, until its parallel region is entered */
};

/* A zeroed struct with a trace is ready. The paths are those of all ranks so far. */
struct ut_call_trees {
    struct ut_trace *trace;
    struct UT_VECTOR(struct ut_tree_path) paths; /* parents come first */
    struct ut_map by_key;                        /* -> path + 1 */

    struct ut_call_tree *trees; /* of the current rank, by thread */
    uint32_t count;
    struct ut_map forks;       /* team + 1 -> the thread|path of its newest fork */
    struct ut_map collectives; /* request -> the thread|row that has started it */
    struct ut_map transfers;   /* handle and request -> whether it writes */
};

/* A rank's locations follow each other in the trace, from its thread 0 on. */
void ut_call_trees_begin_rank(struct ut_call_trees *trees, uint32_t first_location, uint32_t count);

/* Events must come in the order of time, for workers to find the path that has forked them. */
void ut_call_trees_take(struct ut_call_trees *trees, uint32_t thread,
                        const struct ut_trace_event *event);

/* After the rank's last event. The tree's own root is then its last row, as the profile needs. */
const struct ut_call_tree *ut_call_trees_finish(struct ut_call_trees *trees, uint32_t thread);
void ut_call_trees_end_rank(struct ut_call_trees *trees);
void ut_call_trees_free(struct ut_call_trees *trees);

#endif
