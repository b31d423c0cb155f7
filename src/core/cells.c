#include "core/cells.h"

#include "base/guest.h"
#include "spool/writer.h"

struct ut_spool_cell *ut_cells_obtain(struct ut_map *map, uint64_t key, uint32_t location,
                                      uint32_t node, const uint32_t *metrics, size_t count)
{
    struct ut_map_slot *slot = ut_map_obtain(map, key);
    struct ut_guest guest;

    if (!slot)
        ut_spool_note_gap(UT_GAP_NO_MEMORY);
    if (!slot || slot->pointer)
        return slot ? slot->pointer : NULL;
    ut_guest_begin(&guest);

    struct ut_spool_cells *block =
        ut_spool_reserve(UT_BLOCK_CELLS, sizeof *block + count * sizeof *block->cells);

    if (block) {
        *block = (struct ut_spool_cells){ location, node, (uint32_t)count, 0 };
        for (size_t i = 0; i < count; i++)
            block->cells[i].metric = metrics[i];
        ut_spool_commit();
        slot->pointer = block->cells;
    }
    ut_guest_end(&guest);
    return slot->pointer;
}

void ut_cells_withdraw(struct ut_spool_cell *cells)
{
    struct ut_spool_cells *block = (void *)((char *)cells - offsetof(struct ut_spool_cells, cells));

    block->count = 0;
}
