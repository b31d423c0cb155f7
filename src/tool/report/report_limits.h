/* What keeps a report from being the whole truth about its run. */
#ifndef UT_REPORT_LIMITS_H
#define UT_REPORT_LIMITS_H

#include "tool/report/report.h"

/* A list of sentences, which is empty for a complete run that was seen whole. */
struct ut_field ut_limits_of(const struct ut_report *report, const char *key);

static inline struct ut_coverage ut_coverage_of(const struct ut_report *report)
{
    return report->extract ? report->extract->coverage : (struct ut_coverage){ 0 };
}

/* A time on the run's axis, with as many digits as tell the ends of the range apart. */
struct ut_field ut_field_time(const char *key, uint64_t ns, struct ut_time_range range);

#endif
