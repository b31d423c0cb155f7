#include "core/series.h"

#include "core/counters.h"
#include "core/locations.h"
#include "core/texts.h"
#include "model/quantity.h"

struct ut_series ut_series_define(const char *name, const char *unit, enum ut_scope scope,
                                  uint32_t quantity)
{
    struct ut_definition_key counter = {
        .kind = UT_KIND_COUNTER, .counter = { .is_of_monitor = true, .quantity = quantity }
    };
    struct ut_definition_key key = { .kind = UT_KIND_GAUGE,
                                     .gauge = { .scope = scope, .quantity = quantity } };

    key.gauge.counter = ut_id_of(ut_define_text(counter, name, unit));
    return (struct ut_series){ key.gauge.counter,
                               key.gauge.counter ? ut_id_of(ut_define(key, "", 0)) : 0, quantity };
}

void ut_series_record(const struct ut_series *series, uint64_t bits, uint64_t ticks)
{
    static struct ut_thread *track;
    double value = ut_value_as_double(UT_QUANTITY_TYPE(series->quantity), bits);

    if (series->gauge && (track || (track = ut_locations_add_track(UT_LOCATION_MONITOR))) &&
        ut_counter_add(track, track, series->counter, value))
        ut_thread_log(track, UT_EVENT_GAUGE, series->gauge, ticks, &bits, 1);
}
