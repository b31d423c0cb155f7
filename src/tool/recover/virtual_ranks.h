/* Runs all ranks of a job in one thread. They take turns, each on a stack of its own, so the code
 * that finalizes a live job runs unchanged. */
#ifndef UT_TEAM_H
#define UT_TEAM_H

#include "results/unify/tree.h"
#include "tool/recover/worker_link.h"

struct ut_team {
    uint32_t size;
    /* If several processes share the ranks: how they talk, and which one runs each rank. */
    const struct ut_link *link;
    const uint32_t *owners;
};

/* Calls `work` once for each rank of this process. False, in all processes, if one has no memory
 * for that many. */
bool ut_team_run(struct ut_team shape, void (*work)(struct ut_transport *transport, void *context),
                 void *context);

#endif
