/* The client's table of metrics. */
#ifndef UNITRACE_CCTLIB_METRICS_H
#define UNITRACE_CCTLIB_METRICS_H

#include "unitrace.h"

#include <stdbool.h>

/* False if there is no such id. The metric is 0 while unitrace does not record. */
bool cct_metric_of(int id, unitrace_metric *metric);

#endif
