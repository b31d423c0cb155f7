/* The archive's metrics: the program's counters, PAPI's events and the monitor's series. */
#include "results/archive/definition_writer.h"

#include "results/archive/readings.h"

#include <string.h>

static OTF2_StringRef describe(struct ut_definition_writer *writer, uint32_t quantity)
{
    return quantity ? string(writer, ut_quantity_description(quantity)) : 0;
}

/* The program's own metrics are in the profile only, so events get their members apart. Gives
 * the next free id. */
static OTF2_MetricMemberRef write_members(struct ut_definition_writer *writer,
                                          struct ut_map *event_members)
{
    OTF2_MetricMemberRef member = writer->unified->counts[UT_KIND_COUNTER];

    EACH(id, UT_KIND_COUNTER) {
        uint32_t quantity = ut_catalog_key(writer->catalog, id)->counter.quantity;
        OTF2_MetricType type = quantity ? OTF2_METRIC_TYPE_PAPI
                               : ut_catalog_key(writer->catalog, id)->counter.is_of_monitor
                                   ? OTF2_METRIC_TYPE_OTHER
                                   : OTF2_METRIC_TYPE_USER;
        OTF2_StringRef name = string(writer, ut_catalog_bytes(writer->catalog, id));
        OTF2_StringRef unit = string(writer, ut_catalog_second_text(writer->catalog, id));

        WRITE(MetricMember, ordinal(writer, id), name, describe(writer, quantity), type,
              OTF2_METRIC_ABSOLUTE_POINT, ut_value_type_in_archive(quantity, OTF2_TYPE_DOUBLE),
              OTF2_BASE_DECIMAL, 0, unit);
    }
    EACH(id, UT_KIND_METRIC) {
        if (ut_catalog_key(writer->catalog, id)->metric.type != UT_METRIC_EVENT)
            continue;

        OTF2_StringRef name = string(writer, ut_catalog_bytes(writer->catalog, id));
        OTF2_StringRef unit = string(writer, ut_catalog_value(writer->catalog, id));
        struct ut_map_slot *slot = ut_map_obtain(event_members, name + UINT64_C(1));
        uint32_t quantity = ut_catalog_key(writer->catalog, id)->metric.quantity;

        writer->catalog->failed |= !slot;
        if (slot)
            slot->number = member;
        WRITE(MetricMember, member++, name, describe(writer, quantity), OTF2_METRIC_TYPE_PAPI,
              OTF2_METRIC_ACCUMULATED_START, ut_value_type_in_archive(quantity, OTF2_TYPE_UINT64),
              OTF2_BASE_DECIMAL, 0, unit);
    }
    return member;
}

static void write_off_core(struct ut_definition_writer *writer, OTF2_MetricMemberRef first)
{
    const char *const names[] = { UT_NO_CORE_METRIC_NAME, UT_ASLEEP_METRIC_NAME };
    OTF2_MetricMemberRef members[] = { first, first + 1 };

    for (size_t i = 0; i < UT_COUNT_OF(names); i++) {
        OTF2_StringRef name = string(writer, names[i]);

        WRITE(MetricMember, members[i], name, 0, OTF2_METRIC_TYPE_OTHER,
              OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, -9,
              string(writer, "s"));
    }
    WRITE(MetricClass, ut_off_core_class_id(writer->unified), UT_COUNT_OF(members), members,
          OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
}

static void write_meter(struct ut_definition_writer *writer, uint32_t id,
                        const struct ut_map *event_members)
{
    OTF2_MetricMemberRef members[UT_MAX_EVENTS];
    uint8_t count = 0;

    for (size_t at = 0; at < ut_catalog_entry(writer->catalog, id)->size && count < UT_MAX_EVENTS;
         at += strlen(ut_catalog_bytes(writer->catalog, id) + at) + 1) {
        OTF2_StringRef name = string(writer, ut_catalog_bytes(writer->catalog, id) + at);
        const struct ut_map_slot *slot = ut_map_find(event_members, name + UINT64_C(1));

        members[count++] = slot ? (OTF2_MetricMemberRef)slot->number : 0;
    }
    WRITE(MetricClass, ut_meter_class_id(writer->unified, ordinal(writer, id)), count, members,
          OTF2_METRIC_SYNCHRONOUS_STRICT, OTF2_RECORDER_KIND_CPU);
}

/* Ids may have no gaps, so a process without a monitor has its instances too. */
static void write_instances(struct ut_definition_writer *writer, uint32_t index,
                            const struct ut_ids *scopes)
{
    const struct ut_archive_process *process = &writer->table->processes.items[index];
    const struct ut_map_slot *host = ut_map_find(&writer->host_nodes, process->host);
    OTF2_LocationRef recorder = ut_location_id(index, process->location_count - 1);

    for (uint32_t gauge = 0; gauge < scopes->count; gauge++) {
        bool is_of_host = scopes->items[gauge] == UT_SCOPE_HOST && host;

        WRITE(MetricInstance, ut_gauge_instance_id(writer->unified, gauge, index),
              ut_gauge_class_id(writer->unified, gauge), recorder,
              is_of_host ? OTF2_SCOPE_SYSTEM_TREE_NODE : OTF2_SCOPE_LOCATION_GROUP,
              is_of_host ? host->number : index);
    }
}

void ut_write_metrics(struct ut_definition_writer *writer)
{
    struct ut_map event_members = { 0 }; /* by the name's string, plus 1 */
    struct ut_ids scopes = { 0 };

    OTF2_MetricMemberRef next_member = write_members(writer, &event_members);

    for (uint32_t member = 0; member < writer->unified->counts[UT_KIND_COUNTER]; member++)
        WRITE(MetricClass, member, 1, &member, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    EACH(id, UT_KIND_METER)
        write_meter(writer, id, &event_members);
    EACH(id, UT_KIND_GAUGE) {
        OTF2_MetricMemberRef member =
            ordinal(writer, ut_catalog_key(writer->catalog, id)->gauge.counter);

        UT_PUSH(&scopes, ut_catalog_key(writer->catalog, id)->gauge.scope);
        WRITE(MetricClass, ut_gauge_class_id(writer->unified, ordinal(writer, id)), 1, &member,
              OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_ABSTRACT);
    }
    for (uint32_t index = 0; index < writer->processes; index++)
        write_instances(writer, index, &scopes);
    write_off_core(writer, next_member);
    writer->catalog->failed |= scopes.failed;
    ut_map_free(&event_members);
    UT_VECTOR_FREE(&scopes);
}
