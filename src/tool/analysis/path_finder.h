/* Finds a trace's calls in the profile. The trace has neither the frames of stacks nor the calls of
 * a throttled function, and knows a call site only by its place. */
#ifndef UT_PATH_FINDER_H
#define UT_PATH_FINDER_H

#include "tool/trace/stream.h"

struct ut_path_finder {
    const struct ut_trace *trace;
    const struct ut_profile *profile;
    uint32_t *timed;  /* by path: itself or the nearest caller that is not a frame of a stack */
    uint32_t *traced; /* likewise, but also not throttled */
    struct ut_map candidates; /* -> path + 1 */
    struct ut_map found;      /* -> path */
};

void ut_path_finder_start(struct ut_path_finder *finder, const struct ut_trace *trace,
                          const struct ut_profile *profile);
void ut_path_finder_free(struct ut_path_finder *finder);

/* NULL and UT_NONE if the profile lacks the location. */
const struct ut_location *ut_path_finder_location(const struct ut_path_finder *finder,
                                                  const struct ut_trace_location *location);
uint32_t ut_path_finder_root(const struct ut_path_finder *finder,
                             const struct ut_trace_location *location);

/* The parent itself if the profile lacks the call. */
uint32_t ut_path_finder_child(struct ut_path_finder *finder, uint32_t parent,
                              const struct ut_trace_event *enter);

#endif
