/* One location's PAPI totals, which go before each of its enters and leaves. */
#ifndef UT_ARCHIVE_READINGS_H
#define UT_ARCHIVE_READINGS_H

#include "archive/ids.h"

struct ut_readings {
    OTF2_MetricRef metric_class;
    uint8_t count;
    uint32_t metrics[UT_MAX_EVENTS]; /* the spool's ids */
    OTF2_Type types[UT_MAX_EVENTS];
    OTF2_MetricValue values[UT_MAX_EVENTS];
};

void ut_readings_start(struct ut_readings *readings, const struct ut_unified *unified);
void ut_readings_take(struct ut_readings *readings, uint32_t metric, uint64_t total);

#endif
