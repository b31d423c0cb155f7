/* A thread that parses and merges a process's events, while the one that has started it uses them.
 */
#ifndef UT_TRACE_READ_AHEAD_H
#define UT_TRACE_READ_AHEAD_H

#include "tool/trace/merge.h"

/* The merge is that thread's until the end. NULL if no thread can be started. */
struct ut_read_ahead *ut_read_ahead_start(struct ut_merge *merge);

/* Like ut_merge_next. It must be called until it returns false, and frees the reader then. */
bool ut_read_ahead_next(struct ut_read_ahead *reader, struct ut_event_run *run);

#endif
