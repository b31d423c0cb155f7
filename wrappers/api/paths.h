/* Handles for call paths, and the program's own metrics on them. */
#ifndef UT_PATHS_H
#define UT_PATHS_H

#include "core/thread.h"

struct ut_live_path {
    struct ut_thread *thread;
    struct ut_spool_node *node;
};

/* Any thread may call these two. A handle is 0, or a path's node NULL, if there is none. */
uint32_t ut_path_handle(struct ut_live_path path);
struct ut_live_path ut_path_of(uint32_t handle);

uint32_t ut_path_current(void);
uint32_t ut_path_child(struct ut_live_path parent, uint32_t region);

uint32_t ut_metric_define(const char *name, const char *unit);

/* To the calling thread's current path if `path` is NULL. */
void ut_metric_add(const uint32_t *path, uint32_t metric, double value);
void ut_metrics_reset(struct ut_thread *thread);

#endif
