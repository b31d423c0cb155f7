/* PERFMON_INTERVAL. It is read without floating point or locale, also before any constructor. */
#ifndef UT_PERFMON_INTERVAL_H
#define UT_PERFMON_INTERVAL_H

#include <stdint.h>

#define UT_PERFMON_NS_PER_S UINT64_C(1000000000)

struct ut_perfmon_interval {
    uint64_t ns;         /* 0: no samples */
    const char *text;    /* as it was set */
    const char *problem; /* NULL, or the end of a sentence about the text */
};

struct ut_perfmon_interval ut_perfmon_interval(void);

#endif
