/* The handlers of a fork. Libraries that start before us, and allocators, have handlers that take
 * and drop locks. A child runs its handlers in the order of their registration, so ours must be the
 * first of all. */
#ifndef UT_FORKS_H
#define UT_FORKS_H

/* Registers them, once. */
void ut_forks_watch(void);

#endif
