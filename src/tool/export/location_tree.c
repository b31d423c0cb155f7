#include "tool/export/location_tree.h"

#include <stdlib.h>

static int by_path(const void *one, const void *other)
{
    return UT_COMPARE(((const struct ut_profile_row *)one)->path,
                      ((const struct ut_profile_row *)other)->path);
}

static bool is_frame(const struct ut_profile *profile, uint32_t path)
{
    return ut_region_is_frame(&profile->regions.items[profile->paths.items[path].region]);
}

static bool is_bare_frame(const struct ut_profile *profile, const struct ut_profile_row *row)
{
    return row->visits == 0 && is_frame(profile, row->path);
}

/* For a frame that was left out, that of its caller. The frames on the way remember the answer,
 * since a deep stack would otherwise be climbed again for each call below it. */
static uint32_t node_of(struct ut_location_tree *tree, const struct ut_profile *profile,
                        uint32_t path)
{
    const struct ut_map_slot *slot = NULL;
    uint32_t top = path;

    while (top != UT_NO_PARENT && !(slot = ut_map_find(&tree->of_paths, (uint64_t)top + 1)) &&
           is_frame(profile, top))
        top = profile->paths.items[top].parent;

    uint32_t node = slot ? (uint32_t)slot->number : UT_NO_NODE;

    for (; path != top; path = profile->paths.items[path].parent) {
        struct ut_map_slot *shortcut = ut_map_obtain(&tree->of_paths, (uint64_t)path + 1);

        if (shortcut)
            shortcut->number = node;
    }
    return node;
}

static bool add_node(struct ut_location_tree *tree, const struct ut_profile *profile,
                     const struct ut_profile_row *row)
{
    const struct ut_path *path = &profile->paths.items[row->path];
    struct ut_location_node *node = &tree->nodes[tree->count];
    struct ut_map_slot *slot = ut_map_obtain(&tree->of_paths, (uint64_t)row->path + 1);

    if (!slot)
        return false;
    slot->number = tree->count;
    *node = (struct ut_location_node){ .path = path,
                                       .parent = node_of(tree, profile, path->parent),
                                       .caller = UT_NO_NODE,
                                       .first_child = UT_NO_NODE,
                                       .next_sibling = UT_NO_NODE,
                                       .visits = row->visits,
                                       .inclusive_ns = row->inclusive_ns,
                                       .is_bare_frame = is_bare_frame(profile, row) };
    if (node->parent != UT_NO_NODE) {
        struct ut_location_node *parent = &tree->nodes[node->parent];

        node->caller = parent->is_bare_frame ? parent->caller : node->parent;
        node->next_sibling = parent->first_child;
        parent->first_child = tree->count;
    }
    if (node->caller != UT_NO_NODE)
        tree->nodes[node->caller].child_visits += node->visits;
    tree->count++;
    return true;
}

bool ut_location_tree_build(struct ut_location_tree *tree, const struct ut_profile *profile,
                            struct ut_location_content *content)
{
    struct ut_profile_row *rows = content->rows.items;
    size_t count = content->rows.count;

    *tree = (struct ut_location_tree){ .nodes = calloc(count + 1, sizeof *tree->nodes) };
    if (!tree->nodes)
        return false;
    UT_VECTOR_SORT(&content->rows, by_path);
    for (size_t i = 0; i < count; i++) {
        if (!add_node(tree, profile, &rows[i]))
            return false;
    }
    return true;
}

void ut_location_drop_bare_frames(struct ut_location_content *content,
                                  const struct ut_profile *profile)
{
    size_t kept = 0;

    UT_FOR_EACH(row, content->rows) {
        if (!is_bare_frame(profile, row))
            content->rows.items[kept++] = *row;
    }
    content->rows.count = kept;
}

void ut_location_tree_free(struct ut_location_tree *tree)
{
    free(tree->nodes);
    ut_map_free(&tree->of_paths);
}

/* Rounding to nanoseconds can make the children of a path a little longer than it is. */
void ut_location_tree_measure_time(struct ut_location_tree *tree)
{
    for (uint32_t i = 0; i < tree->count; i++) {
        struct ut_location_node *node = &tree->nodes[i];

        node->exclusive = node->inclusive = node->inclusive_ns;
        if (node->parent != UT_NO_NODE) {
            struct ut_location_node *parent = &tree->nodes[node->parent];

            parent->exclusive -= UT_MIN(parent->exclusive, node->inclusive);
        }
    }
}

bool ut_location_tree_measure(struct ut_location_tree *tree, const struct ut_profile *profile,
                              const struct ut_location_content *content, uint32_t metric)
{
    bool has_cells = false;

    for (uint32_t i = 0; i < tree->count; i++)
        tree->nodes[i].exclusive = tree->nodes[i].inclusive = 0;
    UT_FOR_EACH(cell, content->cells) {
        uint32_t node = cell->metric == metric ? node_of(tree, profile, cell->path) : UT_NO_NODE;

        if (node == UT_NO_NODE)
            continue;
        tree->nodes[node].exclusive += ut_cell_value(&profile->metrics.items[metric], cell);
        has_cells = true;
    }
    for (uint32_t i = tree->count; i-- > 0;) {
        struct ut_location_node *node = &tree->nodes[i];

        node->inclusive += node->exclusive;
        if (node->parent != UT_NO_NODE)
            tree->nodes[node->parent].inclusive += node->inclusive;
    }
    return has_cells || profile->metrics.items[metric].type != UT_METRIC_EVENT;
}
