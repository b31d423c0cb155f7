/* Gives a range of a trace the profile that a run of only that time would have. It has all the
 * paths of the whole run's, under the same numbers. */
#ifndef UT_IMPORT_RANGE_PROFILE_H
#define UT_IMPORT_RANGE_PROFILE_H

#include "tool/index/index.h"

/* The index is loaded, and `whole` has all locations. Writes the profile into the directory, and
 * says why if it returns false. */
bool ut_range_to_profile(const struct ut_index *index, const struct ut_profile *whole,
                         struct ut_time_range range, const char *directory);

#endif
