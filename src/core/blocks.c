#include "core/blocks.h"

#include "core/meter.h"
#include "spool/writer.h"

#include <string.h>

void *ut_block_add_to(struct ut_map *map, uint64_t key, enum ut_block_tag tag, const void *body,
                      size_t size)
{
    /* Threads write some kinds of block at every call. The others may be many. */
    size_t gap = tag == UT_BLOCK_COUNTER || !map ? UT_CACHE_LINE : 0;
    struct ut_own_work work;

    ut_own_work_begin(&work);

    struct ut_map_slot *slot = map ? ut_map_obtain(map, key) : NULL;
    void *block = slot || !map ? ut_spool_reserve(tag, size + gap) : NULL;

    if (block) {
        memcpy(block, body, size);
        ut_spool_commit();
    } else {
        ut_spool_note_gap(UT_GAP_NO_MEMORY);
    }
    if (slot && !(slot->pointer = block))
        ut_map_remove(map, slot);
    ut_own_work_end(&work);
    return block;
}

void *ut_block_add(enum ut_block_tag tag, const void *body, size_t size)
{
    return ut_block_add_to(NULL, 0, tag, body, size);
}

struct ut_spool_cells *ut_cells_obtain(struct ut_map *map, uint64_t key, uint32_t location,
                                       uint32_t node, const uint32_t *metrics, size_t count)
{
    struct ut_spool_cells *known = ut_block_find(map, key);

    if (UT_LIKELY(known))
        return known;

    union {
        struct ut_spool_cells head;
        char room[sizeof *known + UT_MAX_EVENTS * sizeof *known->cells];
    } body = { { location, node, (uint32_t)count, 0 } };
    for (size_t i = 0; i < count; i++)
        body.head.cells[i] = (struct ut_spool_cell){ .metric = metrics[i] };
    return ut_block_add_to(map, key, UT_BLOCK_CELLS, &body,
                           sizeof *known + count * sizeof *known->cells);
}
