/* Warnings. Each text is stored once with the results, and printed once per job: at once by the
 * process that speaks for the job, at finalize for the others. */
#ifndef UT_WARN_H
#define UT_WARN_H

#include "base/compiler.h"

#include <stdbool.h>

extern UT_HIDDEN bool ut_speaks_for_job;

void ut_warn(const char *format, ...) UT_PRINTF(1);

/* Stored, but not printed. */
void ut_note(const char *format, ...) UT_PRINTF(1);

#endif
