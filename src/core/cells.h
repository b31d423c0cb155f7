/* The places in the spool where a call path's metrics add up. */
#ifndef UT_CELLS_H
#define UT_CELLS_H

#include "base/map.h"
#include "spool/format.h"

/* Finds the cells under this key of the caller's map, or adds one for each metric. NULL when memory
 * has run out. */
struct ut_spool_cell *ut_cells_obtain(struct ut_map *map, uint64_t key, uint32_t location,
                                      uint32_t node, const uint32_t *metrics, size_t count);

/* Empties the block that begins with these cells, so that no reader finds them. */
void ut_cells_withdraw(struct ut_spool_cell *cells);

#endif
