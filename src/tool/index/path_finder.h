/* Finds a trace's calls in the profile. The trace has neither the frames of stacks nor the calls of
 * a throttled function, and knows a call site only by its place. */
#ifndef UT_PATH_FINDER_H
#define UT_PATH_FINDER_H

#include "tool/index/index.h"

/* By path of the index: the profile's, or UT_NONE if that lacks the location. The caller frees it.
 */
uint32_t *ut_index_find_paths(const struct ut_index *index, const struct ut_profile *profile);

/* By path: itself, or the nearest caller whose calls the trace has all of. The caller frees it. */
uint32_t *ut_profile_find_traced(const struct ut_profile *profile);

/* NULL if the profile lacks the location. */
const struct ut_location *ut_profile_location_of(const struct ut_profile *profile,
                                                 const struct ut_trace_location *location);

#endif
