/* Checksums of those parts of a spool that never change once they are written. What lies in the
 * mapping has none: it changes with every event, and a kill may come between any two stores. */
#ifndef UT_SPOOL_CHECKSUMS_H
#define UT_SPOOL_CHECKSUMS_H

#include "spool/format.h"

#include <stdbool.h>

/* Of all but that field. An event may call this. */
uint64_t ut_window_checksum(const struct ut_spool_window *window);

/* For a copy of a state. The header is complete only at the end, so the checksum of the blocks that
 * follow it is the seed of its own. */
struct ut_spool_seal ut_state_seal(const struct ut_spool_header *header, uint64_t of_blocks);

/* Whether the file has a seal, and `state`, which was read from it, does not match that. */
bool ut_state_is_altered(int fd, uint64_t file_size, struct ut_spool_extent state);

#endif
