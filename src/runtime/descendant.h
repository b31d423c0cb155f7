/* The start of a forked child, and the end of any descendant. None of this calls malloc, since a
 * signal handler may have forked, or may end the process. Call these inside a ut_guest bracket. */
#ifndef UT_DESCENDANT_H
#define UT_DESCENDANT_H

#include <stdbool.h>
#include <stdint.h>

/* At once after the fork: drops what belongs to the parent. It needs no bracket. */
void ut_descendant_follow_fork(void);

/* Gives a forked child a start and a name of its own. In any other process it does nothing. */
void ut_descendant_renew_startup(void);

/* At the child's first event: gives it a spool of its own. False if it is not to be recorded. */
bool ut_descendant_start_forked(void);

/* Call it when recording has begun, and when it has stopped. */
void ut_descendant_begin(void);
void ut_descendant_end(void);

/* Whether a forked child that has had no event has computed for long enough to be recorded. */
bool ut_descendant_has_worked(void);

#endif
