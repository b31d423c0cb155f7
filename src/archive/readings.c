#include "archive/readings.h"

/* A process defines its events in the order of its meter, and then the meter. */
void ut_readings_start(struct ut_readings *readings, const struct ut_unified *unified)
{
    *readings = (struct ut_readings){ 0 };
    for (uint32_t id = 1; id < ut_spool_definition_count(unified->spool); id++) {
        const struct ut_definition_key *key = &ut_spool_definition(unified->spool, id)->key;

        if (key->kind == UT_KIND_METER) {
            readings->metric_class = ut_meter_class_id(unified, ut_unified_ordinal(unified, id));
            return;
        }
        if (key->kind == UT_KIND_METRIC && key->numbers[0] == UT_METRIC_EVENT &&
            readings->count < UT_MAX_EVENTS) {
            readings->types[readings->count] = OTF2_TYPE_UINT64;
            readings->metrics[readings->count++] = id;
        }
    }
    readings->count = 0;
}

void ut_readings_take(struct ut_readings *readings, uint32_t metric, uint64_t total)
{
    for (uint8_t i = 0; i < readings->count; i++) {
        if (readings->metrics[i] == metric)
            readings->values[i].unsigned_int = total;
    }
}
