/* One thread's call paths. The nodes lie in the spool; only the owning thread calls in. */
#ifndef UT_CALLTREE_H
#define UT_CALLTREE_H

#include "base/compiler.h"
#include "spool/format.h"
#include "spool/throttled.h"

#include <stdbool.h>

struct ut_calltree {
    struct ut_spool_node *current;
    struct ut_spool_node **slots; /* hashed by parent and region; at least half are NULL */
    uint32_t slot_mask;
    uint32_t spare_count;
    struct ut_spool_node *spare, *root;
    struct ut_spool_location *location;
};

/* Makes the root the current node, without opening it. */
bool ut_calltree_init(struct ut_calltree *tree, struct ut_spool_location *location,
                      uint32_t root_region);

/* NULL when memory has run out. */
struct ut_spool_node *ut_calltree_add(struct ut_calltree *tree, struct ut_spool_node *parent,
                                      uint32_t region);

/* For any thread: the node with the next index, or after NULL the root. That index must be below
 * the location's count. `block` keeps the place between the calls. */
const struct ut_spool_node *ut_calltree_next(const struct ut_calltree *tree,
                                             const struct ut_spool_nodes **block,
                                             const struct ut_spool_node *node);

UT_INLINE struct ut_spool_node **ut_calltree_slot(const struct ut_calltree *tree,
                                                  const struct ut_spool_node *parent,
                                                  uint32_t region)
{
    uint64_t hash =
        ((uintptr_t)parent + region * UINT64_C(0x632be5ab)) * UINT64_C(0x9e3779b97f4a7c15);

    for (uint32_t index = UT_HIGH(hash);; index++) {
        struct ut_spool_node **slot = &tree->slots[index & tree->slot_mask];

        if (UT_UNLIKELY(!*slot) ||
            UT_LIKELY((*slot)->parent_address == parent && (*slot)->region == region))
            return slot;
    }
}

/* The current node's child for the region, or NULL. */
UT_INLINE struct ut_spool_node *ut_calltree_find(const struct ut_calltree *tree, uint32_t region)
{
    return *ut_calltree_slot(tree, tree->current, region);
}

UT_INLINE void ut_node_add_ticks(struct ut_spool_node *node, int64_t ticks)
{
    ticks += atomic_load_explicit(&node->ticks, memory_order_relaxed);
    atomic_store_explicit(&node->ticks, ticks, memory_order_release);
}

UT_INLINE bool ut_node_is_open(const struct ut_spool_node *node)
{
    return atomic_load_explicit(&node->ticks, memory_order_relaxed) < 0;
}

UT_INLINE void ut_node_open(struct ut_spool_node *node, uint64_t now)
{
    node->visits++;
    node->entered = now;
    ut_node_add_ticks(node, -(int64_t)now);
}

/* A visit that is not timed. */
UT_INLINE void ut_node_count(struct ut_spool_node *node)
{
    if (UT_UNLIKELY(!node->throttled))
        node->throttled = (uint32_t)UT_MIN(node->visits + 1, UT_MOST_TIMED_VISITS);
    node->visits++;
}

UT_INLINE void ut_node_close(struct ut_spool_node *node, uint64_t now)
{
    uint64_t duration = now - node->entered;

    node->min = UT_MIN(node->min, duration);
    node->max = UT_MAX(node->max, duration);
    ut_node_add_ticks(node, (int64_t)now);
}

#endif
