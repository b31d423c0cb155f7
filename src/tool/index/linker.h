/* Pairs the steps of all locations with each other. */
#ifndef UT_INDEX_LINKER_H
#define UT_INDEX_LINKER_H

#include "tool/index/graph.h"
#include "tool/index/timeline.h"

/* Writes and completes an empty graph, or shows the messages to a listener. Either may be NULL. */
void ut_link_steps(const struct ut_index *index, struct ut_graph *graph,
                   struct ut_listener *listener);

#endif
