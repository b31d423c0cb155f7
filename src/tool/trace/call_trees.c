#include "tool/trace/call_trees.h"

#include <math.h>

struct visit {
    uint32_t row;
    uint64_t entered;
};

static struct visit *innermost(const struct ut_call_tree *tree)
{
    return &UT_LAST(tree->open);
}

static struct ut_profile_row *current_row(const struct ut_call_tree *tree)
{
    return &tree->rows.items[innermost(tree)->row];
}

static uint32_t obtain_row(struct ut_call_tree *tree, uint32_t path)
{
    struct ut_profile_row fresh = { .path = path, .min_ns = UINT64_MAX };

    return UT_INDEX_IN(&tree->rows, &tree->places, path + UINT64_C(1), fresh);
}

static uint32_t parent_of(const struct ut_call_trees *trees, uint32_t path)
{
    return trees->paths.items[path].parent;
}

static void enter(struct ut_call_trees *trees, struct ut_call_tree *tree, struct ut_tree_path path)
{
    uint64_t key = ut_key_of(UT_PAIR(path.parent, path.region), path.site);
    uint32_t row = obtain_row(tree, UT_INDEX_IN(&trees->paths, &trees->by_key, key, path));

    *UT_APPEND(&tree->open) = (struct visit){ row, tree->last_ns };
}

static bool is_in_frame(const struct ut_call_trees *trees, const struct ut_call_tree *tree)
{
    uint32_t region = trees->paths.items[current_row(tree)->path].region;

    return region < trees->trace->regions.count &&
           trees->trace->regions.items[region].role == UT_TRACE_SAMPLED;
}

/* A run of samples in one function is no call of it. */
static void leave(const struct ut_call_trees *trees, struct ut_call_tree *tree)
{
    uint64_t ns = tree->last_ns - innermost(tree)->entered;

    if (!is_in_frame(trees, tree))
        ut_profile_row_add(current_row(tree),
                           &(struct ut_profile_row){ .visits = 1, .min_ns = ns, .max_ns = ns });
    tree->open.count--;
}

static uint32_t first_kind_with_root_of(uint32_t kind)
{
    uint32_t first = 0;

    while (ut_location_kind(first)->root_order != ut_location_kind(kind)->root_order)
        first++;
    return first;
}

bool ut_kind_adds_root(uint32_t kind)
{
    return ut_location_kind(kind)->has_call_tree && first_kind_with_root_of(kind) == kind;
}

static void enter_root(struct ut_call_trees *trees, struct ut_call_tree *tree)
{
    uint32_t kind = tree->location->kind, root = trees->trace->regions.count;

    /* Readings need a current path even where there is no call tree. */
    kind =
        first_kind_with_root_of(ut_location_kind(kind)->has_call_tree ? kind : UT_LOCATION_CREATED);
    while (kind-- > 0)
        root += ut_kind_adds_root(kind);
    enter(trees, tree, (struct ut_tree_path){ UT_NO_PARENT, root, UT_NO_SITE });
}

/* A worker's parallel region hangs under the path that has forked it. */
static uint32_t take_parent(const struct ut_call_trees *trees, struct ut_call_tree *tree,
                            uint32_t region)
{
    if (UT_LIKELY(!tree->next_team) || !ut_trace_is_parallel(trees->trace, region))
        return current_row(tree)->path;

    const struct ut_map_slot *fork = ut_map_find(&trees->forks, tree->next_team);

    tree->next_team = 0;
    return fork && UT_HIGH(fork->number) != tree->location->thread ? UT_LOW(fork->number)
                                                                   : current_row(tree)->path;
}

static struct ut_tree_readings *readings_of(struct ut_call_tree *tree, uint32_t metric)
{
    struct ut_tree_readings fresh = {
        .totals = { .counter = metric, .min = INFINITY, .max = -INFINITY },
        .first = NAN,
    };
    size_t place = UT_INDEX_IN(&tree->readings, &tree->by_metric, metric + 1, fresh);

    return &tree->readings.items[place];
}

/* A total comes just before its enter or leave, so its growth is the current path's. */
static void add_growth(struct ut_call_trees *trees, struct ut_call_tree *tree, uint32_t metric,
                       double growth)
{
    struct ut_tree_cell fresh = { current_row(tree)->path, metric, 0 };
    size_t cell = UT_INDEX_IN(&tree->cells, &tree->places, UT_PAIR(metric + 1, fresh.path), fresh);

    trees->trace->faults[UT_FAULT_FALLING] += growth < 0;
    tree->cells.items[cell].amount += fmax(growth, 0);
}

static void take_value(struct ut_call_trees *trees, struct ut_call_tree *tree,
                       const struct ut_trace_event *event)
{
    struct ut_tree_readings *readings = readings_of(tree, event->id);
    struct ut_profile_totals *totals = &readings->totals;
    double value = event->value;

    totals->count++;
    if (!isfinite(value)) {
        ut_totals_add_not_finite(totals, 1);
        return;
    }
    if (isnan(readings->first))
        readings->first = readings->last = value;
    if (trees->trace->metrics.items[event->id].is_total)
        add_growth(trees, tree, event->id, value - readings->last);
    readings->has_fallen |= value < readings->last;
    readings->last = value;
    totals->sum += value;
    readings->sum_of_squares += value * value;
    totals->min = fmin(totals->min, value);
    totals->max = fmax(totals->max, value);
}

static void add_message_bytes(struct ut_profile_row *row, const struct ut_trace_event *event)
{
    row->statistics.of[UT_BYTES_SENT] += event->sent;
    row->statistics.of[UT_BYTES_RECEIVED] += event->received;
}

/* A collective's bytes belong to the call that has started it. */
static void end_collective(struct ut_call_trees *trees, const struct ut_call_tree *tree,
                           const struct ut_trace_event *event)
{
    struct ut_map_slot *start =
        event->has_request ? ut_map_find(&trees->collectives, ut_key_of(event->request, 0)) : NULL;

    add_message_bytes(start
                          ? &trees->trees[UT_HIGH(start->number)].rows.items[UT_LOW(start->number)]
                          : current_row(tree),
                      event);
    if (start)
        ut_map_remove(&trees->collectives, start);
}

static void end_transfer(struct ut_call_trees *trees, const struct ut_call_tree *tree,
                         const struct ut_trace_event *event)
{
    struct ut_map_slot *start =
        ut_map_find(&trees->transfers, ut_key_of(event->request, event->id));

    if (!start)
        return;
    current_row(tree)->statistics.of[start->number ? UT_BYTES_WRITTEN : UT_BYTES_READ] +=
        event->sent;
    ut_map_remove(&trees->transfers, start);
}

void ut_call_trees_take(struct ut_call_trees *trees, uint32_t thread,
                        const struct ut_trace_event *event)
{
    struct ut_call_tree *tree = &trees->trees[thread];

    if (UT_UNLIKELY(tree->open.count == 0)) {
        tree->last_ns = event->time;
        enter_root(trees, tree);
    }
    current_row(tree)->inclusive_ns += event->time - tree->last_ns;
    tree->last_ns = event->time;
    switch (event->type) {
    case UT_TRACE_ENTER:
        enter(
            trees, tree,
            (struct ut_tree_path){ take_parent(trees, tree, event->id), event->id, event->source });
        break;
    case UT_TRACE_LEAVE:
        leave(trees, tree);
        break;
    case UT_TRACE_VALUE:
        take_value(trees, tree, event);
        break;
    case UT_TRACE_SEND:
    case UT_TRACE_RECEIVE:
    case UT_TRACE_ACCESS:
        add_message_bytes(current_row(tree), event);
        break;
    case UT_TRACE_COLLECTIVE_BEGIN:
        if (event->has_request)
            ut_map_slot(&trees->collectives, ut_key_of(event->request, 0))->number =
                UT_PAIR(thread, innermost(tree)->row);
        break;
    case UT_TRACE_COLLECTIVE_END:
        end_collective(trees, tree, event);
        break;
    case UT_TRACE_READ_BEGIN:
    case UT_TRACE_WRITE_BEGIN:
        ut_map_slot(&trees->transfers, ut_key_of(event->request, event->id))->number =
            event->type == UT_TRACE_WRITE_BEGIN;
        break;
    case UT_TRACE_IO_END:
        end_transfer(trees, tree, event);
        break;
    case UT_TRACE_FORK:
        if (event->is_known)
            ut_map_slot(&trees->forks, event->id + UINT64_C(1))->number =
                UT_PAIR(thread, current_row(tree)->path);
        break;
    case UT_TRACE_TEAM:
        tree->next_team = event->id + 1;
        break;
    default:
        break;
    }
}

void ut_call_trees_begin_rank(struct ut_call_trees *trees, uint32_t first_location, uint32_t count)
{
    trees->trees = UT_NEW(struct ut_call_tree, count);
    trees->count = count;
    for (uint32_t i = 0; i < count; i++)
        trees->trees[i].location = &trees->trace->locations.items[first_location + i];
}

/* The paths above a worker's parallel regions get rows too, with time and without visits. */
static void derive_inclusive_times(const struct ut_call_trees *trees, struct ut_call_tree *tree)
{
    struct ut_ids paths = { 0 };

    for (size_t i = 0; i < tree->rows.count; i++) {
        uint32_t path = tree->rows.items[i].path;

        *UT_APPEND(&paths) = path;
        if (parent_of(trees, path) != UT_NO_PARENT)
            obtain_row(tree, parent_of(trees, path));
    }
    UT_VECTOR_SORT(&paths, ut_ascending);
    for (size_t i = paths.count; i-- > 0;) {
        uint32_t path = paths.items[i], parent = parent_of(trees, path);
        uint64_t ns = tree->rows.items[obtain_row(tree, path)].inclusive_ns;

        if (parent != UT_NO_PARENT)
            tree->rows.items[obtain_row(tree, parent)].inclusive_ns += ns;
    }
    UT_VECTOR_FREE(&paths);
}

const struct ut_call_tree *ut_call_trees_finish(struct ut_call_trees *trees, uint32_t thread)
{
    struct ut_call_tree *tree = &trees->trees[thread];

    if (tree->open.count == 0)
        return tree;
    if (!ut_location_kind(tree->location->kind)->has_call_tree)
        tree->rows.items[0].inclusive_ns = 0;
    else
        leave(trees, tree);
    derive_inclusive_times(trees, tree);

    struct ut_profile_row root = tree->rows.items[0];
    struct ut_profile_row *last = &UT_LAST(tree->rows);

    tree->rows.items[0] = *last;
    *last = root;
    return tree;
}

void ut_call_trees_end_rank(struct ut_call_trees *trees)
{
    for (struct ut_call_tree *tree = trees->trees; tree < trees->trees + trees->count; tree++) {
        UT_VECTOR_FREE(&tree->rows);
        UT_VECTOR_FREE(&tree->cells);
        UT_VECTOR_FREE(&tree->readings);
        UT_VECTOR_FREE(&tree->open);
        ut_map_free(&tree->places);
        ut_map_free(&tree->by_metric);
    }
    free(trees->trees);
    ut_map_free(&trees->forks);
    ut_map_free(&trees->collectives);
    ut_map_free(&trees->transfers);
}

void ut_call_trees_free(struct ut_call_trees *trees)
{
    UT_VECTOR_FREE(&trees->paths);
    ut_map_free(&trees->by_key);
}
