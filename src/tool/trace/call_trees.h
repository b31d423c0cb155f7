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

struct ut_tree_visit {
    uint32_t row;
    uint64_t entered;
};

struct ut_call_tree {
    struct ut_profile_rows rows; /* with exclusive times; the root is first */
    struct UT_VECTOR(struct ut_tree_cell) cells;
    struct UT_VECTOR(struct ut_tree_readings) readings;

    struct UT_VECTOR(struct ut_tree_visit) open; /* the visits that have not been left */
    struct ut_map places;    /* 0|path + 1 -> row + 1; metric + 1|path -> cell + 1 */
    struct ut_map by_metric; /* metric + 1 -> readings + 1 */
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

/* The row is added if it is new. */
uint32_t ut_call_tree_row(struct ut_call_tree *tree, uint32_t path);

UT_INLINE struct ut_profile_row *ut_current_row(const struct ut_call_tree *tree)
{
    return &tree->rows.items[UT_LAST(tree->open).row];
}

/* A thread enters its root before its first event, and leaves it after its last. The hint is any
 * number. It spares a look-up if it is the path's row, and is that afterwards. */
UT_INLINE void ut_call_tree_enter(struct ut_call_tree *tree, uint32_t path, uint32_t *hint,
                                  uint64_t ns)
{
    if (UT_UNLIKELY(*hint >= tree->rows.count || tree->rows.items[*hint].path != path))
        *hint = ut_call_tree_row(tree, path);
    if (UT_LIKELY(tree->open.count > 0))
        ut_current_row(tree)->inclusive_ns += ns - tree->last_ns;
    tree->last_ns = ns;
    *UT_NEXT(&tree->open) = (struct ut_tree_visit){ *hint, ns };
}

UT_INLINE void ut_call_tree_leave(struct ut_call_tree *tree, bool is_call, uint64_t ns)
{
    struct ut_profile_row *row = ut_current_row(tree);
    uint64_t took_ns = ns - UT_LAST(tree->open).entered;

    row->inclusive_ns += ns - tree->last_ns;
    tree->last_ns = ns;
    tree->open.count--;
    if (!is_call)
        return;
    row->visits++;
    row->min_ns = UT_MIN(row->min_ns, took_ns);
    row->max_ns = UT_MAX(row->max_ns, took_ns);
}

UT_INLINE void ut_row_add_bytes(struct ut_profile_row *row, const struct ut_trace_event *event)
{
    row->statistics.of[UT_BYTES_SENT] += event->sent;
    row->statistics.of[UT_BYTES_RECEIVED] += event->received;
}

void ut_call_trees_take_rare(struct ut_call_trees *trees, struct ut_call_tree *tree,
                             const struct ut_trace_event *event);

/* For any other event. */
UT_INLINE void ut_call_trees_take(struct ut_call_trees *trees, struct ut_call_tree *tree,
                                  const struct ut_trace_event *event)
{
    if (event->type == UT_TRACE_SEND || event->type == UT_TRACE_RECEIVE ||
        event->type == UT_TRACE_ACCESS ||
        (event->type == UT_TRACE_COLLECTIVE_END && !event->has_request))
        ut_row_add_bytes(ut_current_row(tree), event);
    else if (event->type != UT_TRACE_COLLECTIVE_BEGIN || event->has_request)
        ut_call_trees_take_rare(trees, tree, event);
}

void ut_call_tree_free(struct ut_call_tree *tree);
void ut_call_trees_free(struct ut_call_trees *trees);

#endif
