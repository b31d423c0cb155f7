#include "tool/export/cubex/cubex_layout.h"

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

/* Parents come before their children, so one pass finds the size of each subtree, and a second
 * gives each a range of that size within its parent's. */
static bool order_paths(struct ut_cubex_layout *layout)
{
    const struct ut_profile *profile = layout->profile;
    uint32_t count = profile->paths.count, roots = 0;
    struct range {
        uint32_t size, next_free, child_depth;
    } *ranges = calloc((size_t)count + 1, sizeof *ranges); /* the last is above the roots */

    layout->nodes = calloc((size_t)count + 1, sizeof *layout->nodes);
    layout->path_nodes = calloc((size_t)count + 1, sizeof *layout->path_nodes);
    if (!ranges || !layout->nodes || !layout->path_nodes) {
        free(ranges);
        return false;
    }
    for (uint32_t i = count; i-- > 0;) {
        uint32_t parent = profile->paths.items[i].parent;

        ranges[UT_MIN(parent, count)].size += ++ranges[i].size;
        roots += parent == UT_NO_PARENT;
    }
    /* Cube needs a root, and pyCubexR allows no second one. */
    if (roots != 1) {
        layout->nodes[layout->node_count++].path = UT_NO_PARENT;
        ranges[count].next_free = ranges[count].child_depth = 1;
    }
    for (uint32_t i = 0; i < count; i++) {
        struct range *parent = &ranges[UT_MIN(profile->paths.items[i].parent, count)];

        layout->path_nodes[i] = parent->next_free;
        layout->nodes[parent->next_free] = (struct ut_cubex_node){ i, parent->child_depth };
        ranges[i].next_free = parent->next_free + 1;
        ranges[i].child_depth = parent->child_depth + 1;
        parent->next_free += ranges[i].size;
    }
    layout->node_count += count;
    free(ranges);
    return true;
}

static int by_host(const void *one, const void *other)
{
    const struct ut_cubex_place *a = one, *b = other;

    return a->host != b->host ? UT_COMPARE(a->host, b->host) : UT_COMPARE(a->location, b->location);
}

static bool list_places(struct ut_cubex_layout *layout)
{
    struct ut_text_set hosts = { 0 };

    UT_FOR_EACH(location, layout->profile->locations) {
        struct ut_cubex_place place = { location, ut_text_set_obtain(&hosts, location->host) };

        layout->places.failed |= place.host == UT_NO_TEXT;
        if (ut_location_kind(location->kind)->has_call_tree)
            UT_PUSH(&layout->places, place);
    }
    UT_VECTOR_SORT(&layout->places, by_host);
    ut_text_set_free(&hosts);
    return !layout->places.failed;
}

bool ut_cubex_layout_make(struct ut_cubex_layout *layout, const struct ut_profile *profile)
{
    *layout = (struct ut_cubex_layout){ .profile = profile };
    return list_metrics(layout) && order_paths(layout) && list_places(layout);
}

void ut_cubex_layout_free(struct ut_cubex_layout *layout)
{
    UT_VECTOR_FREE(&layout->metrics);
    ut_text_set_free(&layout->keys);
    free(layout->nodes);
    free(layout->path_nodes);
    UT_VECTOR_FREE(&layout->places);
}
