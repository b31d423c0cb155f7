/* Makes the profile of a part of a run from the time series in its profile, without the trace. */
#ifndef UT_PROFILE_RANGE_H
#define UT_PROFILE_RANGE_H

#include "profile/reader.h"

/* Writes the profile of the time between two instants into a directory. `whole` must have all
 * locations. Paths keep their numbers, and a bin that an instant cuts counts by its share. The part
 * has no bytes, metrics, counters, files, lines, or shortest and longest visits. Returns NULL, or
 * why there is no such profile. */
const char *ut_profile_write_range(const struct ut_profile *whole, uint64_t from_ns, uint64_t to_ns,
                                   const char *directory);

#endif
