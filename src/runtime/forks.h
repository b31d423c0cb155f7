/* The handlers of a fork. Libraries that start before us, and allocators, have handlers that take
 * and drop locks. A child runs its handlers in the order of their registration, so ours must be the
 * first of all. The wrappers of _Fork and _exit are here too. */
#ifndef UT_FORKS_H
#define UT_FORKS_H

#include <stdbool.h>

/* Registers them, once. */
void ut_forks_watch(void);

/* Whether the calling thread is inside a fork, whose child may have no other aim than an exec. */
bool ut_forks_run_handlers(void);

#endif
