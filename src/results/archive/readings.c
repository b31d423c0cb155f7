#include "results/archive/readings.h"

static void add_member(struct ut_readings *readings, const struct ut_unified *unified,
                       uint32_t metric)
{
    uint32_t quantity = unified->spool->definitions.items[metric].key.metric.quantity;

    if (readings->count == UT_MAX_EVENTS)
        return;
    readings->types[readings->count] = ut_value_type_in_archive(quantity, OTF2_TYPE_UINT64);
    readings->metrics[readings->count++] = metric;
}

/* The class has the members from `first` on. */
static void add_class(struct ut_readings *readings, const struct ut_unified *unified,
                      uint32_t meter, uint8_t first)
{
    if (readings->count == first)
        return;
    readings->classes[readings->class_count].id =
        ut_meter_class_id(unified, ut_unified_ordinal(unified, meter));
    readings->classes[readings->class_count].first = first;
    readings->classes[readings->class_count++].count = readings->count - first;
}

/* A process defines its threads' events in the order of their meter, and then the meter. */
void ut_readings_add_thread_events(struct ut_readings *readings, const struct ut_unified *unified)
{
    uint8_t first = readings->count;

    for (uint32_t id = 1; id < unified->spool->definitions.count; id++) {
        const struct ut_definition_key *key = &unified->spool->definitions.items[id].key;

        if (key->kind == UT_KIND_METER && !key->meter.metric) {
            add_class(readings, unified, id, first);
            return;
        }
        if (key->kind == UT_KIND_METRIC && key->metric.type == UT_METRIC_EVENT &&
            !key->metric.quantity)
            add_member(readings, unified, id);
    }
    readings->count = first;
}

void ut_readings_add_shared_events(struct ut_readings *readings, const struct ut_unified *unified)
{
    for (uint32_t id = 1; id < unified->spool->definitions.count; id++) {
        const struct ut_definition_view *view = &unified->spool->definitions.items[id];
        uint8_t first = readings->count;

        if (view->key.kind == UT_KIND_METER && view->key.meter.metric && view->value_size > 0) {
            add_member(readings, unified, view->key.meter.metric);
            add_class(readings, unified, id, first);
        }
    }
}

void ut_readings_take(struct ut_readings *readings, uint32_t metric, uint64_t total)
{
    for (uint8_t i = 0; i < readings->count; i++) {
        if (readings->metrics[i] == metric)
            readings->values[i].unsigned_int = total;
    }
}

/* An even rate. Otherwise the first frame after a reading would get all counts up to the next. */
static OTF2_MetricValue value_at(const struct ut_readings *readings, uint8_t member,
                                 OTF2_TimeStamp now, OTF2_TimeStamp read_at)
{
    uint64_t from = readings->written[member].unsigned_int;
    uint64_t to = readings->values[member].unsigned_int;

    if (now >= read_at || !readings->has_written || readings->types[member] == OTF2_TYPE_DOUBLE ||
        to < from)
        return readings->values[member];

    uint64_t growth = (uint64_t)(__extension__(unsigned __int128)(to - from) *
                                 (now - readings->written_at) / (read_at - readings->written_at));

    return (OTF2_MetricValue){ .unsigned_int = from + growth };
}

void ut_readings_write(struct ut_readings *readings, struct ut_encoder *encoder, OTF2_TimeStamp now,
                       OTF2_TimeStamp read_at)
{
    for (uint8_t i = 0; i < readings->count; i++)
        readings->written[i] = value_at(readings, i, now, read_at);
    readings->written_at = now;
    readings->has_written = true;
    for (uint8_t i = 0; i < readings->class_count; i++) {
        uint8_t first = readings->classes[i].first;

        ut_encode_Metric(encoder, NULL, now, readings->classes[i].id, readings->classes[i].count,
                         &readings->types[first], &readings->written[first]);
    }
}
