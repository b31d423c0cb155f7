/* The readings of one counter on one location. Each time counts from the one before. */
#include "tool/report/trace_data/trace_data.h"

#include "tool/tracks/readings.h"

#include <math.h>

struct ut_field ut_series_field(const struct ut_report *report, struct ut_resolution resolution,
                                uint32_t metric, uint32_t location, size_t *size)
{
    struct ut_timed_values readings = { 0 };
    struct ut_field values = UT_EMPTY("values", LIST);
    struct ut_integers times = { 0 };
    uint64_t ns = 0;
    bool is_thinned =
        ut_readings_read(ut_readings_of(report->tracks, metric, location), resolution, &readings);

    UT_FOR_EACH(reading, readings) {
        *UT_NEXT(&times) = (int64_t)(reading->ns - ns);
        UT_ADD(&values, reading->value == trunc(reading->value) ? UT_INTEGER(NULL, reading->value)
                                                                : UT_REAL(NULL, reading->value));
        ns = reading->ns;
    }
    *size += readings.count;
    UT_VECTOR_FREE(&readings);
    return UT_FIELDS(NULL, UT_COUNT("metric", metric), UT_COUNT("location", location),
                     UT_FLAG("isThinned", is_thinned), ut_field_integers("times", &times), values);
}
