/* A comparison in words, and the two forms of `unitrace diff`. */
#ifndef UT_DIFF_OUTPUT_H
#define UT_DIFF_OUTPUT_H

#include "tool/diff/comparison.h"

#include <stdio.h>

/* With its nearest callers, and its line in the later run if it is there. */
void ut_put_change(struct ut_bytes *text, const struct ut_comparison *comparison,
                   const struct ut_change *change);

/* Such as "1.20s -> 600ms, -50%". */
void ut_put_growth(struct ut_bytes *text, double before_ns, double after_ns);

/* Adds a clause such as "rank 1 was killed" to the text, or returns false if that side's run is
 * whole. What both runs do alike, such as exiting with 3, is taken to be meant. */
bool ut_put_why_incomplete(struct ut_bytes *text, const struct ut_comparison *comparison,
                           enum ut_side side);

bool ut_comparison_write_text(const struct ut_comparison *comparison, bool shows_all, FILE *stream);
bool ut_comparison_write_json(const struct ut_comparison *comparison, FILE *stream);

#endif
