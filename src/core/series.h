/* The monitor's time series. Only its thread records them. */
#ifndef UT_SERIES_H
#define UT_SERIES_H

#include "model/records.h"

struct ut_series {
    uint32_t counter, gauge;
    uint32_t quantity; /* see model/quantity.h */
};

/* `scope` is what the archive ties the series to. */
struct ut_series ut_series_define(const char *name, const char *unit, enum ut_scope scope,
                                  uint32_t quantity);

/* The bits are those of the series' type of value. The first call makes the monitor's time line. */
void ut_series_record(const struct ut_series *series, uint64_t bits, uint64_t ticks);

#endif
