#include "tool/import/tau/values.h"

#include <string.h>

enum { LENGTH_BITS = 26 };

/* With an empty value, the mark has lost its last blank. */
static bool looks_like_metadata(const struct ut_edf_event *event)
{
    size_t length = strlen(event->name);

    return event->kind == UT_EDF_SAMPLE &&
           (strstr(event->name, UT_TAU_METADATA_MARK) ||
            (length > 2 && strcmp(event->name + length - 2, " |") == 0));
}

static bool is_message_size(const struct ut_edf_event *event)
{
    return strcmp(event->name, "Message size sent to all nodes") == 0 ||
           strcmp(event->name, "Message size received from all nodes") == 0;
}

static void record_sample(struct ut_tau_values *values, const struct ut_edf_event *event,
                          int64_t value)
{
    if (is_message_size(event))
        values->message_size = value;
    ut_recorder_sample(values->recorder, ut_tau_node_define(values->node, event, UT_KIND_COUNTER),
                       (double)value);
}

/* Metadata is a single sample of 1. */
static void take_sample(struct ut_tau_values *values, const struct ut_edf_event *event,
                        int64_t value)
{
    struct ut_map_slot *seen =
        looks_like_metadata(event) ? ut_map_obtain(&values->times_seen, (uintptr_t)event) : NULL;

    if (seen && seen->number == 0 && value == 1) {
        seen->number = 1;
        UT_PUSH(&values->pairs, event);
        return;
    }
    if (seen && seen->number == 1)
        record_sample(values, event, 1);
    if (seen)
        seen->number = 2;
    record_sample(values, event, value);
}

static void take_single(struct ut_tau_values *values, const struct ut_edf_event *event,
                        int64_t value)
{
    bool is_reading =
        event->kind == UT_EDF_GROWING && value >= 0 && ut_recorder_takes_readings(values->recorder);
    uint32_t metric = is_reading ? ut_tau_node_define(values->node, event, UT_KIND_METRIC) : 0;

    if (metric)
        ut_recorder_reading(values->recorder, metric, (uint64_t)value);
    else
        take_sample(values, event, value);
}

void ut_tau_values_settle(struct ut_tau_values *values)
{
    if (values->pending && !values->has_value)
        take_single(values, values->pending, 0);
    else if (values->pending)
        take_sample(values, values->pending, values->value);
    values->pending = NULL;
}

void ut_tau_values_take(struct ut_tau_values *values, const struct ut_edf_event *event,
                        int64_t parameter)
{
    bool goes_on = values->pending == event;

    if (goes_on && !values->has_value) {
        values->has_value = true;
        values->value = parameter;
        return;
    }
    ut_tau_values_settle(values);
    if (parameter != 0) {
        take_single(values, event, parameter);
    } else if (!goes_on) {
        values->pending = event;
        values->has_value = false;
    }
}

uint64_t ut_tau_values_whole_length(struct ut_tau_values *values, uint64_t low_bits)
{
    /* TAU passes the length as an int, so one of 2 to 4 GiB is negative. */
    uint64_t size =
        values->message_size < 0 ? UT_LOW(values->message_size) : (uint64_t)values->message_size;

    values->message_size = 0;
    return size % (UINT64_C(1) << LENGTH_BITS) == low_bits ? size : low_bits;
}

void ut_tau_values_finish(struct ut_tau_values *values, bool is_cut)
{
    if (values->has_value || !is_cut)
        ut_tau_values_settle(values);
    for (size_t i = 0; i < values->pairs.count; i++) {
        const struct ut_edf_event *event = values->pairs.items[i];

        if (ut_map_find(&values->times_seen, (uintptr_t)event)->number == 1)
            ut_tau_node_add_metadata(values->node, event->name);
    }
    UT_VECTOR_FREE(&values->pairs);
    ut_map_free(&values->times_seen);
}
