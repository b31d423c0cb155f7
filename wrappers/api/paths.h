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

#endif
