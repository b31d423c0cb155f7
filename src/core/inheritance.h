/* What the main thread of a forked child takes over from the thread that has forked. That one's
 * nodes lie in the parent's spool, so only what never changes is read of them. */
#ifndef UT_INHERITANCE_H
#define UT_INHERITANCE_H

#include "core/thread.h"

/* Opens the regions and functions that were open at the fork. Their visits stay the parent's. */
void ut_thread_inherit(struct ut_thread *thread, const struct ut_thread *forker, uint64_t ticks);

/* The thread's node with the same path of the program's regions as a node of another process. NULL
 * if memory has run out. */
struct ut_spool_node *ut_thread_same_path(struct ut_thread *thread,
                                          const struct ut_spool_node *node);

#endif
