/* Adds up a profile's cells. Serves the reader. */
#ifndef UT_PROFILE_METRICS_H
#define UT_PROFILE_METRICS_H

#include "profile/reader.h"

/* Whether their sums would take memory out of all proportion to the file. */
bool ut_metrics_are_too_many(const struct ut_profile *profile);

/* Call it once all paths are defined. False if they are too many, or memory has run out. */
bool ut_metrics_start(struct ut_profile *profile);

/* `rows` is the section of the location that the cells belong to. False if they are damaged. */
bool ut_metrics_add_cells(struct ut_profile *profile, struct ut_cursor *cells,
                          struct ut_cursor rows);

/* After the last cell, and before the paths are added to their regions. */
void ut_metrics_derive_inclusive(struct ut_profile *profile);
void ut_metrics_add_to_region(struct ut_profile *profile, uint32_t path, bool is_outermost);

#endif
