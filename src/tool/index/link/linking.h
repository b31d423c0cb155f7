/* Has a loaded index's graph linked on a core of its own, while the caller goes on. */
#ifndef UT_INDEX_LINKING_H
#define UT_INDEX_LINKING_H

#include "tool/index/graph.h"

/* Begins unless that has been done, and gives the graph, which one thread may read at once. A
 * stored graph is only opened. With one core, a new one is complete when this returns. */
struct ut_graph *ut_linking_begin(struct ut_index *index);

/* Call it when the graph has been read. Returns 0, or why the graph could not be written. */
int ut_linking_end(struct ut_index *index);

/* Call it before the index is closed. */
void ut_linking_free(struct ut_index *index);

#endif
