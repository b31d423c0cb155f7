/* What the calling thread has recorded so far: reading and changing it. */
#ifndef UT_TOTALS_H
#define UT_TOTALS_H

#include "paths.h"
#include "unitrace.h"

/* Of one of its paths or, if that has no node, of all its paths that end in the region. */
bool ut_totals_read(struct ut_live_path path, uint32_t region, unitrace_totals *totals);

/* Does nothing to another thread's path. */
void ut_totals_add(struct ut_live_path path, int64_t visits, int64_t nanoseconds);

void ut_totals_reset(void);

#endif
