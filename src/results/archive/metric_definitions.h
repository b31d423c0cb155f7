/* The archive's metrics: the program's counters, PAPI's events and the monitor's series. */
#ifndef UT_ARCHIVE_METRIC_DEFINITIONS_H
#define UT_ARCHIVE_METRIC_DEFINITIONS_H

#include "results/archive/definition_pen.h"

void ut_write_metrics(struct pen *pen);

#endif
