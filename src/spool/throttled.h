/* A node's `throttled`, unless that is 0 or UT_STILL_TIMED: 1 + its timed visits, and a mark. */
#ifndef UT_SPOOL_THROTTLED_H
#define UT_SPOOL_THROTTLED_H

#include <stdint.h>

/* Only the writer uses the mark; see core/throttle.h. */
#define UT_UNDER_REVIEW (UINT32_C(1) << 31)
#define UT_MOST_TIMED_VISITS (UT_UNDER_REVIEW - 2)

#endif
