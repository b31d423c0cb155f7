/* The archive's metrics: the program's counters, PAPI's events and the monitor's series. */
#include "results/archive/definition_writer.h"

#include "results/archive/readings.h"

#include <string.h>

static OTF2_StringRef describe(struct pen *pen, uint32_t quantity)
{
    return quantity ? string(pen, ut_quantity_description(quantity)) : 0;
}

/* The program's own metrics are in the profile only, so events get their members apart. */
static void write_members(struct pen *pen, struct ut_map *event_members)
{
    OTF2_MetricMemberRef member = pen->unified->counts[UT_KIND_COUNTER];

    EACH(id, UT_KIND_COUNTER) {
        uint32_t quantity = ut_catalog_key(pen->catalog, id)->counter.quantity;
        OTF2_MetricType type = quantity ? OTF2_METRIC_TYPE_PAPI
                               : ut_catalog_key(pen->catalog, id)->counter.is_of_monitor
                                   ? OTF2_METRIC_TYPE_OTHER
                                   : OTF2_METRIC_TYPE_USER;
        OTF2_StringRef name = string(pen, ut_catalog_bytes(pen->catalog, id));
        OTF2_StringRef unit = string(pen, ut_catalog_second_text(pen->catalog, id));

        WRITE(MetricMember, ordinal(pen, id), name, describe(pen, quantity), type,
              OTF2_METRIC_ABSOLUTE_POINT, ut_value_type_in_archive(quantity, OTF2_TYPE_DOUBLE),
              OTF2_BASE_DECIMAL, 0, unit);
    }
    EACH(id, UT_KIND_METRIC) {
        if (ut_catalog_key(pen->catalog, id)->metric.type != UT_METRIC_EVENT)
            continue;

        OTF2_StringRef name = string(pen, ut_catalog_bytes(pen->catalog, id));
        OTF2_StringRef unit = string(pen, ut_catalog_value(pen->catalog, id));
        struct ut_map_slot *slot = ut_map_obtain(event_members, name + UINT64_C(1));
        uint32_t quantity = ut_catalog_key(pen->catalog, id)->metric.quantity;

        pen->catalog->failed |= !slot;
        if (slot)
            slot->number = member;
        WRITE(MetricMember, member++, name, describe(pen, quantity), OTF2_METRIC_TYPE_PAPI,
              OTF2_METRIC_ACCUMULATED_START, ut_value_type_in_archive(quantity, OTF2_TYPE_UINT64),
              OTF2_BASE_DECIMAL, 0, unit);
    }
}

static void write_meter(struct pen *pen, uint32_t id, const struct ut_map *event_members)
{
    OTF2_MetricMemberRef members[UT_MAX_EVENTS];
    uint8_t count = 0;

    for (size_t at = 0; at < ut_catalog_entry(pen->catalog, id)->size && count < UT_MAX_EVENTS;
         at += strlen(ut_catalog_bytes(pen->catalog, id) + at) + 1) {
        OTF2_StringRef name = string(pen, ut_catalog_bytes(pen->catalog, id) + at);
        const struct ut_map_slot *slot = ut_map_find(event_members, name + UINT64_C(1));

        members[count++] = slot ? (OTF2_MetricMemberRef)slot->number : 0;
    }
    WRITE(MetricClass, ut_meter_class_id(pen->unified, ordinal(pen, id)), count, members,
          OTF2_METRIC_SYNCHRONOUS_STRICT, OTF2_RECORDER_KIND_CPU);
}

/* Ids may have no gaps, so a rank without a monitor has its instances too. */
static void write_instances(struct pen *pen, uint32_t rank, const struct ut_ids *scopes)
{
    const struct ut_roster_process *process = &pen->roster->processes.items[rank];
    const struct ut_map_slot *host = ut_map_find(&pen->host_nodes, process->host);
    OTF2_LocationRef recorder = ut_location_id(rank, process->location_count - 1);

    for (uint32_t gauge = 0; gauge < scopes->count; gauge++) {
        bool is_of_host = scopes->items[gauge] == UT_SCOPE_HOST && host;

        WRITE(MetricInstance, ut_gauge_instance_id(pen->unified, gauge, rank),
              ut_gauge_class_id(pen->unified, gauge), recorder,
              is_of_host ? OTF2_SCOPE_SYSTEM_TREE_NODE : OTF2_SCOPE_LOCATION_GROUP,
              is_of_host ? host->number : rank);
    }
}

void ut_write_metrics(struct pen *pen)
{
    struct ut_map event_members = { 0 }; /* by the name's string, plus 1 */
    struct ut_ids scopes = { 0 };

    write_members(pen, &event_members);
    for (uint32_t member = 0; member < pen->unified->counts[UT_KIND_COUNTER]; member++)
        WRITE(MetricClass, member, 1, &member, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    EACH(id, UT_KIND_METER)
        write_meter(pen, id, &event_members);
    EACH(id, UT_KIND_GAUGE) {
        OTF2_MetricMemberRef member = ordinal(pen, ut_catalog_key(pen->catalog, id)->gauge.counter);

        UT_PUSH(&scopes, ut_catalog_key(pen->catalog, id)->gauge.scope);
        WRITE(MetricClass, ut_gauge_class_id(pen->unified, ordinal(pen, id)), 1, &member,
              OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_ABSTRACT);
    }
    for (uint32_t rank = 0; rank < pen->ranks; rank++)
        write_instances(pen, rank, &scopes);
    pen->catalog->failed |= scopes.failed;
    ut_map_free(&event_members);
    UT_VECTOR_FREE(&scopes);
}
