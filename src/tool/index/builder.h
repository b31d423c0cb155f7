/* Shares the scan of a trace's processes among threads, and among the ranks of a launcher. */
#ifndef UT_INDEX_BUILDER_H
#define UT_INDEX_BUILDER_H

#include "results/recover/workers.h"
#include "tool/index/index.h"

/* Fills the index's contents and shards. The roots are as in a ut_scan_plan. Returns 0, or why a
 * file could not be written. */
int ut_index_build(struct ut_index *index, const uint32_t *roots);

/* With a link, all ranks call this first. The first rank returns at once, and the others when it
 * has called ut_index_release_ranks. Only the first goes on with the command. */
void ut_index_share_with_ranks(const struct ut_worker_link *link);
void ut_index_release_ranks(void);

static inline const char *ut_shard_name(char name[32], uint32_t shard)
{
    snprintf(name, 32, "shard-%u", shard);
    return name;
}

#endif
