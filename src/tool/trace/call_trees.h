/* Adds up the events of one rank into what a profile holds for each of its locations. */
#ifndef UT_TRACE_CALL_TREES_H
#define UT_TRACE_CALL_TREES_H

#include "base/must.h"
#include "tool/trace/stream.h"

/* The regions at the roots are numbered after the archive's own. Kinds of location may share a
 * root; this is true of the first kind for each. */
bool ut_kind_adds_root(uint32_t kind);

uint32_t ut_root_region_of(const struct ut_trace *trace, uint32_t kind);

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
    struct ut_profile_rows rows; /* with exclusive times; the root is first */
    struct UT_VECTOR(struct ut_tree_cell) cells;
    struct UT_VECTOR(struct ut_tree_readings) readings;

    struct UT_VECTOR(struct visit) open; /* the visits that have not been left */
    struct ut_map places;                /* 0|path + 1 -> row + 1; metric + 1|path -> cell + 1 */
    struct ut_map by_metric;             /* metric + 1 -> readings + 1 */
    uint64_t last_ns;
};

/* Those of one process. */
struct ut_call_trees {
    struct ut_trace *trace;
    struct ut_call_tree *trees; /* by thread */
    uint32_t count;
    struct ut_map collectives; /* request -> the thread|row that has started it */
    struct ut_map transfers;   /* handle and request -> whether it writes */
};

void ut_call_trees_start(struct ut_call_trees *trees, struct ut_trace *trace, uint32_t threads);

/* A thread enters its root before its first event, and leaves it after its last. */
void ut_call_tree_enter(struct ut_call_tree *tree, uint32_t path, uint64_t ns);
void ut_call_tree_leave(struct ut_call_tree *tree, bool is_call, uint64_t ns);

/* For any other event. */
void ut_call_trees_take(struct ut_call_trees *trees, uint32_t thread,
                        const struct ut_trace_event *event);
void ut_call_tree_free(struct ut_call_tree *tree);
void ut_call_trees_free(struct ut_call_trees *trees);

#endif
