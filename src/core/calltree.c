#include "core/calltree.h"

#include "base/guest.h"
#include "base/memory.h"
#include "spool/writer.h"

enum { FIRST_SLOTS = 512, FEWEST_SPARE = 32, MOST_SPARE = 8192, MAX_NODES = 1 << 30 };

static size_t slot_bytes(uint32_t slot_mask)
{
    return ((size_t)slot_mask + 1) * sizeof(void *);
}

static bool grow_slots(struct ut_calltree *tree)
{
    struct ut_calltree grown = *tree;

    grown.slot_mask = tree->slots ? 2 * tree->slot_mask + 1 : FIRST_SLOTS - 1;
    grown.slots = ut_pages_alloc(slot_bytes(grown.slot_mask));
    if (!grown.slots)
        return false;
    for (size_t i = 0; tree->slots && i <= tree->slot_mask; i++) {
        struct ut_spool_node *node = tree->slots[i];

        if (node)
            *ut_calltree_slot(&grown, node->parent_address, node->region) = node;
    }
    ut_pages_free(tree->slots, slot_bytes(tree->slot_mask));
    *tree = grown;
    return true;
}

/* The gap after a block's last node starts with the address of the next block. */
static bool grow_spare(struct ut_calltree *tree, uint32_t in_use)
{
    uint32_t count = UT_MIN(UT_MAX(in_use, FEWEST_SPARE), MOST_SPARE);
    struct ut_spool_nodes *block = ut_spool_reserve(
        UT_BLOCK_NODES, sizeof *block + count * sizeof *block->nodes + UT_CACHE_LINE);

    if (!block)
        return false;
    block->location = tree->location->index;
    block->count = count;
    ut_spool_commit();
    if (tree->spare)
        *(struct ut_spool_nodes **)(void *)tree->spare = block;
    tree->spare = block->nodes;
    tree->spare_count = count;
    return true;
}

static bool make_room(struct ut_calltree *tree, uint32_t in_use)
{
    bool needs_slots = 2 * in_use >= tree->slot_mask;
    struct ut_guest guest;

    if (tree->spare_count > 0 && !needs_slots)
        return true;
    ut_guest_begin(&guest);

    bool grown = in_use < MAX_NODES && (!needs_slots || grow_slots(tree)) &&
                 (tree->spare_count > 0 || grow_spare(tree, in_use));

    ut_guest_end(&guest);
    return grown;
}

struct ut_spool_node *ut_calltree_add(struct ut_calltree *tree, struct ut_spool_node *parent,
                                      uint32_t region)
{
    uint32_t index = atomic_load_explicit(&tree->location->nodes, memory_order_relaxed);

    if (!make_room(tree, index))
        return NULL;

    struct ut_spool_node *node = tree->spare++;

    tree->spare_count--;
    node->region = region;
    node->index = index;
    node->parent = parent ? parent->index : 0;
    node->parent_address = parent;
    node->min = UINT64_MAX;
    *ut_calltree_slot(tree, parent, region) = node;
    atomic_store_explicit(&tree->location->nodes, index + 1, memory_order_release);
    return node;
}

const struct ut_spool_node *ut_calltree_next(const struct ut_calltree *tree,
                                             const struct ut_spool_nodes **block,
                                             const struct ut_spool_node *node)
{
    if (!node)
        *block = (const void *)((const char *)tree->root - offsetof(struct ut_spool_nodes, nodes));
    else if (++node == (*block)->nodes + (*block)->count)
        *block = *(struct ut_spool_nodes *const *)(const void *)node;
    else
        return node;
    return (*block)->nodes;
}

bool ut_calltree_init(struct ut_calltree *tree, struct ut_spool_location *location,
                      uint32_t root_region)
{
    *tree = (struct ut_calltree){ .location = location };
    tree->current = tree->root = ut_calltree_add(tree, NULL, root_region);
    return tree->current != NULL;
}
