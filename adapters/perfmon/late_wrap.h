#ifndef UT_PERFMON_LATE_WRAP_H
#define UT_PERFMON_LATE_WRAP_H

/* A reference to this takes late_wrap.c into a static link. */
extern const char ut_perfmon_late_wrap;

#endif
