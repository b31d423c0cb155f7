/* Loads the module through which the copies of the command that a launcher has started talk. */
#ifndef UT_LINK_MODULE_H
#define UT_LINK_MODULE_H

#include "results/recover/workers.h"

#include <stdbool.h>

struct ut_shared_work {
    const struct ut_worker_link *link; /* NULL if this copy talks to no other */
    bool leads;                        /* it decides what is done, and gives the result */
};

/* The arguments are those of ut_copies_are_all_there. If the copies are not all there, each leads
 * itself. If no module suits the launcher, the first rank warns that it works alone. */
struct ut_shared_work ut_share_work(const char *run, uint64_t task);

#endif
