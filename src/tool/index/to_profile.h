/* Gives another tool's archive the profile that a run of ours would have. */
#ifndef UT_TO_PROFILE_H
#define UT_TO_PROFILE_H

#include "tool/index/shard.h"
#include "tool/trace/call_trees.h"

/* The scan keeps each location's tree in a column. */
void ut_call_tree_store(const struct ut_call_tree *tree, struct ut_column_writer *column);

/* Writes the profile into the directory. Says why if it returns false. */
bool ut_trace_to_profile(const char *anchor, const char *directory);

#endif
