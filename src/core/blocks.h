/* Blocks in the spool where an event adds up what it has counted. */
#ifndef UT_BLOCKS_H
#define UT_BLOCKS_H

#include "base/map.h"
#include "spool/format.h"

/* Adds a block whose body is a copy. NULL, and a gap, if there is
 * no room. */
void *ut_block_add(enum ut_block_tag tag, const void *body, size_t size);

/* Likewise, and keeps the block under a key of the caller's map, for ut_block_find. */
void *ut_block_add_to(struct ut_map *map, uint64_t key, enum ut_block_tag tag, const void *body,
                      size_t size);

static inline void *ut_block_find(const struct ut_map *map, uint64_t key)
{
    const struct ut_map_slot *slot = ut_map_find(map, key);

    return slot ? slot->pointer : NULL;
}

/* Finds or adds the cells of a node, one for each of up to UT_MAX_EVENTS metrics. */
struct ut_spool_cells *ut_cells_obtain(struct ut_map *map, uint64_t key, uint32_t location,
                                       uint32_t node, const uint32_t *metrics, size_t count);

#endif
