/* A thread with one call path, outside the spool, on which the sources' own fast paths can run. */
#ifndef UT_STAND_IN_H
#define UT_STAND_IN_H

#include "spool/format.h"

#include <stdbool.h>

enum { UT_MOST_STAND_IN_VISITS = 200 };

struct ut_stand_in;

/* Makes the calling thread's events go to a new stand-in until it is ended; NULL without memory.
 * Signals must be held back meanwhile. */
struct ut_stand_in *ut_stand_in_begin(void);
void ut_stand_in_end(struct ut_stand_in *stand_in);

/* Gives the ticks that so many visits of a kind take. The number must be even. */
struct ut_spool_cost ut_stand_in_time(struct ut_stand_in *stand_in, enum ut_cost_kind kind,
                                      unsigned visits);

#endif
