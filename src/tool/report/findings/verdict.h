/* What is said of a run without findings. */
#ifndef UT_VERDICT_H
#define UT_VERDICT_H

#include "tool/report/report.h"

/* Writes the sentence, and tells whether the run is healthy. Otherwise that is not known. */
bool ut_put_verdict(struct ut_bytes *text, const struct ut_report *report);

#endif
