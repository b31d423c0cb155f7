/* What wrap_finalize.c, which is linked into the program, needs of the adapter's library. */
#ifndef UT_PERFMON_FINALIZE_H
#define UT_PERFMON_FINALIZE_H

#include "support.h"

/* As csc_perfmon_end, but prints no table if the program has ended the measurement itself. */
UT_EXPORT void unitrace_perfmon_finalize(void);

#endif
