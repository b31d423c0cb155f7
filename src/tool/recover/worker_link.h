/* Messages between the copies of the command that a launcher has started. Each MPI's module
 * provides them. */
#ifndef UT_WORKER_LINK_H
#define UT_WORKER_LINK_H

#include "results/recover/workers.h"

const struct ut_worker_link *unitrace_link_start(void);

#endif
