/* The table of metrics, the two callbacks, and the writing of a whole tree. */
#include "metrics.h"

#include "contexts.h"

enum { MOST_METRICS = 64 }; /* as many as a profile has room for */

static struct {
    _Atomic(unitrace_cct_merger *) merge;
    _Atomic(unitrace_cct_computer *) compute;
    struct ut_lock lock; /* for adding a metric */
    _Atomic unitrace_metric metrics[MOST_METRICS];
    atomic_int count;
} client;

void unitrace_cct_set_callbacks(unitrace_cct_merger *merge, unitrace_cct_computer *compute)
{
    client.merge = merge;
    client.compute = compute;
    client.count = 0;
}

int unitrace_cct_create_metric(const char *name)
{
    CCT_CALL(call);

    if (call.is_nested)
        return -1;
    if (!name) {
        unitrace_warn("CCTLib: hpcrun_create_metric got no name; it was ignored");
        return -1;
    }
    ut_lock_take_even_in_child(&client.lock);

    int id = client.count + 1;

    if (id <= MOST_METRICS) {
        client.metrics[id - 1] = unitrace_metric_define(name, NULL);
        client.count = id;
    } else {
        unitrace_warn("CCTLib: there is room for 64 metrics; the others are dropped");
        id = -1;
    }
    ut_lock_drop(&client.lock);
    return id;
}

bool cct_metric_of(int id, unitrace_metric *metric)
{
    if (id < 1 || id > client.count)
        return false;
    *metric = client.metrics[id - 1];
    return true;
}

/* A cell that has been merged into another is emptied, so that it is not merged again. */
static uint64_t value_of_duplicates(struct cct_node *newest, unitrace_cct_merger *merge,
                                    unitrace_cct_computer *compute)
{
    struct cct_node *merged = NULL;
    uint64_t unmerged = 0;

    for (struct cct_node *node = newest; node; node = node->duplicate) {
        if (!node->cell)
            continue;
        if (!merged) {
            merged = node;
        } else if (merge) {
            merge(merged->cell, node->cell);
            node->cell = NULL;
        } else {
            unmerged += compute(node->cell);
        }
    }
    return unmerged + compute(merged ? merged->cell : NULL);
}

/* The profile can only be added to, so it gets the change since the last write. */
static bool set_value(struct cct_tree *tree, const struct cct_node *node, unitrace_metric metric,
                      uint64_t value)
{
    CCT_CALL(call);
    uint64_t before = value;

    if (call.is_nested || !node->path || !metric)
        return true;
    while (node->duplicate)
        node = node->duplicate;
    ut_lock_take_even_in_child(&tree->lock);

    struct ut_map_slot *written = ut_map_obtain(&tree->written, CCT_PAIR(node->handle, metric));

    if (written) {
        before = written->number;
        written->number = value;
    }
    ut_lock_drop(&tree->lock);
    if (value != before)
        unitrace_metric_add_to(node->path, metric,
                               value > before ? (double)(value - before)
                                              : -(double)(before - value));
    return written != NULL;
}

int unitrace_cct_write(uint32_t thread)
{
    struct cct_tree *tree = cct_tree_find(thread);
    unitrace_cct_merger *merge = client.merge;
    unitrace_cct_computer *compute = client.compute;
    unitrace_metric metric;

    if (!compute || !cct_metric_of(1, &metric)) {
        unitrace_warn("CCTLib: newCCT_hpcrun_write needs a computeMetricVal from "
                      "init_hpcrun_format, and then a metric from hpcrun_create_metric; nothing "
                      "was written");
        return -1;
    }
    for (struct cct_node *node = tree ? tree->newest : NULL; node; node = node->older) {
        if (!node->has_newer_duplicate &&
            !set_value(tree, node, metric, value_of_duplicates(node, merge, compute))) {
            cct_warn_of_memory();
            return -1;
        }
    }
    return 0;
}
