/* What keeps a report from being the whole truth about its run. */
#ifndef UT_REPORT_LIMITS_H
#define UT_REPORT_LIMITS_H

#include "tool/report/report.h"

/* A list of sentences, which is empty for a complete run that was seen whole. */
struct ut_field ut_limits_of(const struct ut_report *report, const char *key);

#endif
