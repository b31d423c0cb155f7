/* The file perfmon_report_RANK.dat. The caller keeps these two from running at once. */
#ifndef UT_PERFMON_SAMPLES_H
#define UT_PERFMON_SAMPLES_H

#include <unitrace_tools.h>

/* Does nothing unless PERFMON_INTERVAL asks for samples. Times count from `start`. After a stop
 * it goes on in the same file. */
void ut_perfmon_start_samples(int rank, const unitrace_usage *start);
void ut_perfmon_stop_samples(void);

#endif
