/* Runs all ranks of a job in one thread. They take turns, each on a stack of its own, so the code
 * that finalizes a live job runs unchanged. */
#ifndef UT_VIRTUAL_RANKS_H
#define UT_VIRTUAL_RANKS_H

#include "results/recover/workers.h"
#include "results/unify/tree.h"

/* No multiple of a page, so that the stacks' tops spread over the processor's cache. */
enum { UT_VIRTUAL_STACK_SIZE = 1025 * 1024 + 64 };

struct ut_virtual_ranks {
    uint32_t size;
    /* If several processes share the ranks: how they talk, and which one runs each rank. */
    const struct ut_worker_link *link;
    const uint32_t *owners;
};

/* Calls `work` once for each rank of this process. False, in all processes, if one has no memory
 * for that many. Without a link, it returns once every rank has ended or waits in vain, and a rank
 * may call it for another job. */
bool ut_virtual_ranks_run(struct ut_virtual_ranks shape,
                          void (*work)(struct ut_transport *transport, void *context),
                          void *context);

/* The same on the caller's stacks, of UT_VIRTUAL_STACK_SIZE bytes for each rank of this process.
 * NULL says that there was no memory for them. */
bool ut_virtual_ranks_run_on(void *stacks, struct ut_virtual_ranks shape,
                             void (*work)(struct ut_transport *transport, void *context),
                             void *context);

#endif
