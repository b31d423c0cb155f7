/* What a reader of an exported trace should know that it lacks. */
#ifndef UT_TRACE_WARNINGS_H
#define UT_TRACE_WARNINGS_H

#include "tool/runs/results.h"

/* Appends terminated texts. The trace must have been analysed. */
void ut_trace_warnings_find(const struct ut_results *results, struct ut_bytes *warnings);
void ut_trace_warnings_say(const struct ut_bytes *warnings);

#endif
