/* Writes the files of all locations of a rank's processes, side by side if that pays. */
#ifndef UT_ARCHIVE_LOCATIONS_H
#define UT_ARCHIVE_LOCATIONS_H

#include "results/archive/process_table.h"

/* Collective. Appends to `locations` in the order of the processes. Problems go to the output. */
void ut_archive_write_locations(struct ut_output *output, const struct ut_unified_rank *rank,
                                struct ut_archive_locations *locations);

/* Writes the files of a location without events. */
void ut_archive_write_empty_location(struct ut_output *output, OTF2_LocationRef location);

#endif
