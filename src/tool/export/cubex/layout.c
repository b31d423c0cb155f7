#include "tool/export/cubex/layout.h"

#include "tool/export/names.h"

#include <ctype.h>
#include <stdlib.h>

/* Scripts for Score-P's profiles ask for visits and times by these keys. */
static const struct {
    const char *key, *title, *type, *unit, *description;
} standard_metrics[] = {
    [UT_CUBEX_VISITS] = { "visits", "Visits", "UINT64", "occ", "Calls, with throttled ones" },
    [UT_CUBEX_TIME] = { "time", "Time", "DOUBLE", "sec", "Wall-clock time" },
    [UT_CUBEX_MIN_TIME] = { "min_time", "Shortest visit", "MINDOUBLE", "sec", "With its callees" },
    [UT_CUBEX_MAX_TIME] = { "max_time", "Longest visit", "MAXDOUBLE", "sec", "With its callees" },
};

/* Cube's tools take keys in lists and formulas, so a key is one word. */
static void add_metric(struct ut_cubex_layout *layout, const char *name,
                       struct ut_cubex_metric metric)
{
    char *key = strdup(name);

    for (char *at = key; at && *at; at++) {
        if (!isalnum((unsigned char)*at))
            *at = '_';
    }
    layout->metrics.failed |= !key || ut_export_add_distinct(&layout->keys, key) == UT_NO_TEXT;
    UT_PUSH(&layout->metrics, metric);
    free(key);
}

static bool list_metrics(struct ut_cubex_layout *layout)
{
    for (unsigned i = 0; i < UT_COUNT_OF(standard_metrics); i++)
        add_metric(layout, standard_metrics[i].key,
                   (struct ut_cubex_metric){ i, 0, standard_metrics[i].title,
                                             standard_metrics[i].type, standard_metrics[i].unit,
                                             standard_metrics[i].description });
    for (uint32_t id = 0; id < UT_STATISTICS; id++) {
        const struct ut_statistic_traits *traits = ut_statistic(id);

        add_metric(layout, traits->key,
                   (struct ut_cubex_metric){ UT_CUBEX_STATISTIC, id, traits->title, "UINT64",
                                             traits->unit, "" });
    }
    for (uint32_t id = 0; id < layout->profile->metrics.count; id++) {
        const struct ut_metric *metric = &layout->profile->metrics.items[id];
        const char *name = ut_export_name(metric->name);
        bool is_integer = ut_metric_is_integer(metric);

        if (metric->last_location)
            add_metric(layout, name,
                       (struct ut_cubex_metric){ is_integer ? UT_CUBEX_EVENT : UT_CUBEX_USER, id,
                                                 name, is_integer ? "UINT64" : "DOUBLE",
                                                 metric->unit,
                                                 ut_quantity_description(metric->quantity) });
    }
    return !layout->metrics.failed;
}

/* Cube needs a root, and pyCubexR allows no second one. */
static bool order_paths(struct ut_cubex_layout *layout)
{
    const struct ut_path *paths = layout->profile->paths.items;
    uint32_t count = layout->profile->paths.count;
    uint32_t added = count == 0 || paths[0].subtree_size != count;

    layout->added_roots = added;
    layout->node_count = added + count;
    layout->nodes = calloc(layout->node_count, sizeof *layout->nodes);
    if (!layout->nodes)
        return false;
    layout->nodes[0].path = UT_NO_PARENT;
    for (uint32_t i = 0; i < count; i++)
        layout->nodes[added + paths[i].position] =
            (struct ut_cubex_node){ i, added + paths[i].depth };
    return true;
}

static int by_host(const void *one, const void *other)
{
    const struct ut_cubex_column *a = one, *b = other;

    return a->host != b->host ? UT_COMPARE(a->host, b->host) : UT_COMPARE(a->location, b->location);
}

static bool list_columns(struct ut_cubex_layout *layout)
{
    struct ut_catalog hosts = { 0 };

    UT_FOR_EACH(location, layout->profile->locations) {
        struct ut_cubex_column column = { location, ut_text_number(&hosts, location->host) };

        layout->columns.failed |= column.host == UT_NO_TEXT;
        if (ut_location_kind(location->kind)->has_call_tree)
            UT_PUSH(&layout->columns, column);
    }
    UT_VECTOR_SORT(&layout->columns, by_host);
    ut_catalog_free(&hosts);
    return !layout->columns.failed;
}

bool ut_cubex_layout_make(struct ut_cubex_layout *layout, const struct ut_profile *profile)
{
    *layout = (struct ut_cubex_layout){ .profile = profile };
    return list_metrics(layout) && order_paths(layout) && list_columns(layout);
}

void ut_cubex_layout_free(struct ut_cubex_layout *layout)
{
    UT_VECTOR_FREE(&layout->metrics);
    ut_catalog_free(&layout->keys);
    free(layout->nodes);
    UT_VECTOR_FREE(&layout->columns);
}
