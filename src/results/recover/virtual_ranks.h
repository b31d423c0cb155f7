/* Runs all ranks of a job in one thread. They take turns, each on a stack of its own, so the code
 * that finalizes a live job runs unchanged. */
#ifndef UT_VIRTUAL_RANKS_H
#define UT_VIRTUAL_RANKS_H

#include "results/recover/workers.h"
#include "results/unify/tree.h"

struct ut_virtual_ranks {
    uint32_t size;
    /* If several processes share the ranks: how they talk, and which one runs each rank. */
    const struct ut_worker_link *link;
    const uint32_t *owners;
};

/* Calls `work` once for each rank of this process. False, in all processes, if one has no memory
 * for that many. */
bool ut_virtual_ranks_run(struct ut_virtual_ranks shape,
                          void (*work)(struct ut_transport *transport, void *context),
                          void *context);

#endif
