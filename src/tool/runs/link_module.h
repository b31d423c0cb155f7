/* Loads the module through which the copies of the command that a launcher has started talk. */
#ifndef UT_LINK_MODULE_H
#define UT_LINK_MODULE_H

#include "results/recover/workers.h"

/* NULL without a launcher. If no module suits it, the first rank warns that it works alone. */
const struct ut_worker_link *ut_worker_link_start(void);

#endif
