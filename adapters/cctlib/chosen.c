/* Values that the client has put on chosen contexts, or on pairs of them. */
#include "contexts.h"
#include "metrics.h"

#include <stdlib.h>

struct cct_choice {
    struct cct_choice *older;
    const struct cct_node *first, *second;
    unitrace_metric metric;
    uint64_t value;
};

void unitrace_cct_choose(uint32_t thread, uint32_t first, uint32_t second, int metric_id,
                         uint64_t value)
{
    CCT_CALL(call);

    if (call.is_nested || first == 0)
        return;

    struct cct_choice choice = { NULL, cct_node_of(first), cct_node_of(second), 0, value };

    if (!choice.first || (second && !choice.second))
        return;
    if (!cct_metric_of(metric_id, &choice.metric)) {
        unitrace_warn("CCTLib: a metric_id did not come from hpcrun_create_metric; its value was "
                      "ignored");
        return;
    }

    struct cct_tree *tree = cct_tree_obtain(thread);
    struct cct_choice *kept = tree ? malloc(sizeof *kept) : NULL;

    if (!kept) {
        cct_warn_of_memory();
        return;
    }
    ut_lock_take_even_in_child(&tree->lock);
    choice.older = tree->choices;
    *kept = choice;
    tree->choices = kept;
    ut_lock_drop(&tree->lock);
}

/* The copy of a frame gets another name, or its visit would count for the real region. */
static unitrace_path append_frame(unitrace_path path, const struct cct_node *node)
{
    unitrace_place place = cct_place_of(node);
    char *name;

    if (asprintf(&name, "> %s", place.name) < 0)
        return 0;
    place.name = name;
    path = cct_add_child(path, &place);
    free(name);
    return path;
}

/* Copies all frames of a context below the path, from the outermost on. */
static unitrace_path append(unitrace_path path, const struct cct_node *context, bool with_root)
{
    size_t depth = 1;

    for (const struct cct_node *node = context; node->parent; node = node->parent)
        depth++;

    struct {
        const struct cct_node *node;
    } *frames = calloc(depth, sizeof *frames);

    if (!frames)
        return 0;
    for (size_t i = depth; i-- > 0; context = context->parent)
        frames[i].node = context;
    for (size_t i = with_root || depth == 1 ? 0 : 1; path && i < depth; i++)
        path = append_frame(path, frames[i].node);
    free(frames);
    return path;
}

static const struct cct_node *root_of(const struct cct_node *node)
{
    while (node->parent)
        node = node->parent;
    return node;
}

/* A thread can extend only its own paths, so another's first context is copied as well. */
static unitrace_path end_of(const struct cct_choice *choice, unitrace_path own_root)
{
    unitrace_path path = choice->first->path;

    if (path && !choice->second)
        return path;
    if (cct_root_of(path) != own_root)
        path = append(own_root, choice->first, true);
    if (!choice->second)
        return path;
    return append(path, choice->second, root_of(choice->first) != root_of(choice->second));
}

int unitrace_cct_write_chosen(uint32_t thread)
{
    struct cct_tree *tree = cct_tree_find(thread);
    CCT_CALL(call);
    int status = 0;

    if (call.is_nested || !tree)
        return 0;
    ut_lock_take_even_in_child(&tree->lock);

    struct cct_choice *choices = tree->choices;

    tree->choices = NULL;
    ut_lock_drop(&tree->lock);

    unitrace_path own_root = cct_root_of(unitrace_path_current());

    for (struct cct_choice *choice; (choice = choices); free(choice)) {
        choices = choice->older;
        if (!own_root || !choice->metric)
            continue;

        unitrace_path path = end_of(choice, own_root);

        if (path)
            unitrace_metric_add_to(path, choice->metric, (double)choice->value);
        else
            status = -1;
    }
    if (status != 0)
        cct_warn_of_memory();
    return status;
}
