/* Handles for call paths, and the program's own metrics on them. */
#ifndef UT_PATHS_H
#define UT_PATHS_H

#include "common.h"

struct ut_live_path {
    struct ut_thread *thread;
    struct ut_spool_node *node;
};

/* Any thread may call it. The node is NULL for a bad handle. */
struct ut_live_path ut_path_of(uint32_t handle);

void ut_metrics_reset(struct ut_thread *thread);

/* Likewise during an event. A handle from before a fork stands for the same path on `thread`. */
struct ut_live_path ut_path_in_event(struct ut_thread *thread, uint32_t handle);

#endif
