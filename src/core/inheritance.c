#include "core/inheritance.h"

#include "base/memory.h"
#include "core/activations.h"
#include "core/definitions.h"
#include "core/pause.h"

/* Innermost first. */
struct regions {
    uint32_t *ids;
    size_t count, capacity;
};

/* A wrapped call or a construct around the fork has state of its own, which the child lacks. */
static struct regions list_regions(const struct ut_spool_node *node)
{
    struct regions regions = { 0 };

    for (; node->parent_address; node = node->parent_address) {
        if (!ut_paradigm(ut_paradigm_of(node->region))->is_program_code)
            continue;

        uint32_t *ids =
            ut_pages_make_room(regions.ids, &regions.capacity, regions.count, sizeof *ids);

        if (!ids)
            break;
        (regions.ids = ids)[regions.count++] = node->region;
    }
    return regions;
}

static void free_regions(const struct regions *regions)
{
    ut_pages_free(regions->ids, regions->capacity * sizeof *regions->ids);
}

struct ut_spool_node *ut_thread_same_path(struct ut_thread *thread,
                                          const struct ut_spool_node *node)
{
    struct regions regions = list_regions(node);
    struct ut_spool_node *own = thread->tree.root;

    for (size_t i = regions.count; own && i-- > 0;)
        own = ut_thread_child_of(thread, own, regions.ids[i]);
    free_regions(&regions);
    return own;
}

/* Each function is judged anew, so that the child's first calls are timed. */
static void inherit_functions(struct ut_thread *thread, const struct ut_thread *forker,
                              uint64_t ticks)
{
    thread->functions = forker->functions;
    thread->functions.overflow = NULL;
    UT_EACH_SLOT(slot, thread->functions.by_region) {
        struct ut_function *function = slot->pointer;

        if (function)
            *function = (struct ut_function){ .address = function->address,
                                              .region = function->region,
                                              .is_filtered = function->is_filtered,
                                              .open = function->open,
                                              .since = ticks };
    }
}

void ut_thread_inherit(struct ut_thread *thread, const struct ut_thread *forker, uint64_t ticks)
{
    struct regions regions = list_regions(forker->tree.current);
    struct ut_spool_node *node;

    for (size_t i = regions.count; i-- > 0 && (node = ut_thread_child(thread, regions.ids[i]));) {
        ut_thread_enter(thread, node, ticks);
        node->visits = 0;
    }
    free_regions(&regions);
    inherit_functions(thread, forker, ticks);
    if (!ut_thread_is_paused(forker))
        return;
    ut_pause_catch_up(thread);
    for (size_t i = 0; i < forker->skipped_count; i++)
        ut_pause_skip(thread, forker->skipped[i]);
}
