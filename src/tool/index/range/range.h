/* Makes the index of a range of time from that of the whole trace. It has what the analysis reads:
 * the locations' times and totals, the work before each step, and the graph. Its files end with the
 * command. */
#ifndef UT_INDEX_RANGE_H
#define UT_INDEX_RANGE_H

#include "tool/index/graph.h"

/* `whole` is loaded, and `profile` is the whole run's. Both must outlive the new index, which is
 * zeroed. Returns NULL, or why there is none. Close it in either case. */
const char *ut_index_of_range(struct ut_index *index, struct ut_index *whole,
                              const struct ut_profile *profile, struct ut_time_range range);

/* For range.c: fills the empty graph and each location's column of steps of the new index, and adds
 * the waiting for threads to the times of its locations. */
void ut_graph_clip(struct ut_graph *graph, struct ut_index *index, struct ut_column_writer *steps,
                   struct ut_graph *whole, struct ut_time_range range);

/* The range in which single events count: the last one of the trace belongs to a range that ends
 * there. */
static inline struct ut_time_range ut_range_of_events(const struct ut_index *whole,
                                                      struct ut_time_range range)
{
    return (struct ut_time_range){ range.from_ns,
                                   range.to_ns + (range.to_ns == ut_index_length_ns(whole)) };
}

#endif
