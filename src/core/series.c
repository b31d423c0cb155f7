#include "core/series.h"

#include "core/counters.h"
#include "core/definitions.h"
#include "core/locations.h"
#include "model/quantity.h"

struct ut_series ut_series_define(const char *name, const char *unit, enum ut_scope scope,
                                  uint32_t quantity)
{
    struct ut_definition_key counter = { .kind = UT_KIND_COUNTER, .numbers = { true, quantity } };
    struct ut_definition_key gauge = { .kind = UT_KIND_GAUGE, .numbers = { scope, quantity } };

    gauge.refs[0] = ut_id_of(ut_define_text(counter, name, unit));
    return (struct ut_series){ gauge.refs[0], gauge.refs[0] ? ut_id_of(ut_define(gauge, "", 0)) : 0,
                               quantity };
}

void ut_series_record(const struct ut_series *series, uint64_t bits, uint64_t ticks)
{
    static struct ut_thread *lane;
    double value = ut_value_as_double(UT_QUANTITY_TYPE(series->quantity), bits);

    if (series->gauge && (lane || (lane = ut_locations_add_lane(UT_LOCATION_MONITOR))) &&
        ut_counter_add(lane, lane, series->counter, value))
        ut_thread_log(lane, UT_EVENT_GAUGE, series->gauge, ticks, &bits, 1);
}
