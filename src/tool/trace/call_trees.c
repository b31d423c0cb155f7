#include "tool/trace/call_trees.h"

#include <math.h>

uint32_t ut_call_tree_row(struct ut_call_tree *tree, uint32_t path)
{
    return UT_INDEX_IN(&tree->rows, &tree->places, path + UINT64_C(1),
                       ((struct ut_profile_row){ .path = path, .min_ns = UINT64_MAX }));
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

uint32_t ut_root_region_of(const struct ut_trace *trace, uint32_t kind)
{
    uint32_t root = trace->regions.count;

    /* Readings need a current path even where there is no call tree. */
    kind =
        first_kind_with_root_of(ut_location_kind(kind)->has_call_tree ? kind : UT_LOCATION_CREATED);
    while (kind-- > 0)
        root += ut_kind_adds_root(kind);
    return root;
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
    struct ut_tree_cell fresh = { ut_current_row(tree)->path, metric, 0 };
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

/* A collective's bytes belong to the call that has started it. */
static void end_collective(struct ut_call_trees *trees, const struct ut_call_tree *tree,
                           const struct ut_trace_event *event)
{
    struct ut_map_slot *start = ut_map_find(&trees->collectives, ut_key_of(event->request, 0));

    ut_row_add_bytes(start ? &trees->trees[UT_HIGH(start->number)].rows.items[UT_LOW(start->number)]
                           : ut_current_row(tree),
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
    ut_current_row(tree)->statistics.of[start->number ? UT_BYTES_WRITTEN : UT_BYTES_READ] +=
        event->sent;
    ut_map_remove(&trees->transfers, start);
}

void ut_call_trees_take_rare(struct ut_call_trees *trees, struct ut_call_tree *tree,
                             const struct ut_trace_event *event)
{
    switch (event->type) {
    case UT_TRACE_VALUE:
        take_value(trees, tree, event);
        break;
    case UT_TRACE_COLLECTIVE_BEGIN:
        ut_map_slot(&trees->collectives, ut_key_of(event->request, 0))->number =
            UT_PAIR(tree - trees->trees, UT_LAST(tree->open).row);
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
    default:
        break;
    }
}

void ut_call_trees_start(struct ut_call_trees *trees, struct ut_trace *trace, uint32_t threads)
{
    *trees =
        (struct ut_call_trees){ trace, UT_NEW(struct ut_call_tree, threads), .count = threads };
}

void ut_call_tree_free(struct ut_call_tree *tree)
{
    UT_VECTOR_FREE(&tree->rows);
    UT_VECTOR_FREE(&tree->cells);
    UT_VECTOR_FREE(&tree->readings);
    UT_VECTOR_FREE(&tree->open);
    ut_map_free(&tree->places);
    ut_map_free(&tree->by_metric);
}

void ut_call_trees_free(struct ut_call_trees *trees)
{
    for (uint32_t i = 0; i < trees->count; i++)
        ut_call_tree_free(&trees->trees[i]);
    free(trees->trees);
    ut_map_free(&trees->collectives);
    ut_map_free(&trees->transfers);
}
