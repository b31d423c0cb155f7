/* Why a run's times cannot stand for all of its program's work. */
#ifndef UT_INCOMPLETE_H
#define UT_INCOMPLETE_H

#include "tool/diff/comparison.h"

/* Adds a clause such as "rank 1 was killed" to the text, or returns false if that side's run is
 * whole. What both runs do alike, such as exiting with 3, is taken to be meant. */
bool ut_put_why_incomplete(struct ut_bytes *text, const struct ut_comparison *comparison,
                           enum ut_side side);

#endif
