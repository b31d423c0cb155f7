/* An archive's ranks, threads and communicators. */
#include "base/text.h"
#include "tool/trace/records.h"

#include <ctype.h>
#include <otf2/otf2.h>

static const struct ut_record *record_named(const struct ut_records *records,
                                            enum ut_record_kind kind, enum ut_trace_space space,
                                            uint32_t ref)
{
    uint32_t index = ut_trace_find(records->trace, space, ref);

    return index == UT_NONE ? NULL : &records->of_kind[kind].items[index];
}

static void index_records(const struct ut_records *records, enum ut_record_kind kind,
                          enum ut_trace_space space)
{
    UT_EACH_RECORD(record, kind)
        ut_trace_name(records->trace, space, record->ref,
                      (uint64_t)(record - records->of_kind[kind].items));
}

struct numbering {
    const struct ut_records *records;
    struct ut_map locations; /* ref -> its record, until it has a place */
    struct ut_map ranks;     /* process -> threads so far|rank */
};

/* Whether our own archives give this name to a location of the kind, such as "Intervals 2". */
static bool names_kind(const char *name, const struct ut_location_traits *kind)
{
    if (!ut_starts_with(name, kind->archive_name))
        return false;
    name += strlen(kind->archive_name);
    if (kind->is_numbered && name[0] == ' ' && isdigit((unsigned char)name[1]))
        name += 1 + strspn(name + 1, "0123456789");
    return *name == '\0';
}

static uint32_t kind_of(const struct ut_record *location, const char *name, uint32_t thread)
{
    if (location->location.type == OTF2_LOCATION_TYPE_METRIC)
        return UT_LOCATION_MONITOR;
    for (uint32_t kind = 0; kind < UT_LOCATION_KINDS; kind++) {
        const struct ut_location_traits *traits = ut_location_kind(kind);

        if (!traits->is_thread && traits->has_call_tree && names_kind(name, traits))
            return kind;
    }
    return thread == 0 ? UT_LOCATION_MAIN : UT_LOCATION_CREATED;
}

/* A device's streams count as threads of the process that uses it. */
static struct ut_map_slot *process_of(struct numbering *numbering, uint32_t ref)
{
    const struct ut_records *records = numbering->records;
    const struct ut_record *group = record_named(records, UT_RECORD_PROCESS, UT_SPACE_PROCESS, ref);
    uint32_t owner = group && group->process.creator != UT_NONE ? group->process.creator : ref;
    const struct ut_record *process =
        record_named(records, UT_RECORD_PROCESS, UT_SPACE_PROCESS, owner);
    struct ut_map_slot *slot = ut_map_slot(&numbering->ranks, owner + UINT64_C(1));

    if (slot->number == 0) {
        const struct ut_record *node =
            process ? record_named(records, UT_RECORD_NODE, UT_SPACE_NODE, process->process.node)
                    : NULL;

        slot->number = ut_trace_rank_count(records->trace);
        *UT_APPEND(&records->trace->hosts) =
            node ? ut_trace_string(records->trace, node->node.name) : "";
    }
    return slot;
}

/* Gives its rank, or UT_NONE if it is not defined or has its place already. */
static uint32_t place_location(struct numbering *numbering, uint64_t ref)
{
    struct ut_trace *trace = numbering->records->trace;
    struct ut_map_slot *found = ut_map_find(&numbering->locations, ut_key_of(ref, 0));
    const struct ut_record *record = found ? found->pointer : NULL;

    if (!record)
        return UT_NONE;
    found->pointer = NULL;

    struct ut_map_slot *process = process_of(numbering, record->location.process);
    const char *name = ut_trace_string(trace, record->location.name);
    uint32_t thread = UT_HIGH(process->number), rank = UT_LOW(process->number);

    process->number = UT_PAIR(thread + 1, rank);
    *UT_APPEND(&trace->locations) =
        (struct ut_trace_location){ ref,  rank,  thread,          kind_of(record, name, thread),
                                    name, false, .exit_status = 0 };
    return rank;
}

static int by_rank_and_thread(const void *one, const void *other)
{
    const struct ut_trace_location *a = one, *b = other;

    return UT_COMPARE(UT_PAIR(a->rank, a->thread), UT_PAIR(b->rank, b->thread));
}

static struct ut_trace_group new_group(struct ut_trace *trace, const struct ut_record *record)
{
    uint32_t size = (uint32_t)record->members.count;
    struct ut_trace_group group = { UT_NEW(uint32_t, size), size,
                                    record->group.type == OTF2_GROUP_TYPE_COMM_SELF,
                                    record->group.flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS };

    *UT_APPEND(&trace->owned) = group.ranks;
    return group;
}

/* MPI's own list of locations comes first, so that they become thread 0 of their rank. Locations
 * that hold only metrics come last, and leave no gaps in the numbers of the threads. */
static void resolve_locations(const struct ut_records *records)
{
    struct ut_trace *trace = records->trace;
    struct numbering numbering = { .records = records };

    UT_EACH_RECORD(record, UT_RECORD_LOCATION)
        ut_map_slot(&numbering.locations, ut_key_of(record->ref, 0))->pointer = (void *)record;
    UT_EACH_RECORD(record, UT_RECORD_GROUP) {
        if (record->group.type != OTF2_GROUP_TYPE_COMM_LOCATIONS || trace->world.ranks)
            continue;
        trace->world = new_group(trace, record);
        for (uint32_t i = 0; i < trace->world.size; i++)
            trace->world.ranks[i] = place_location(&numbering, record->members.items[i]);
    }
    UT_EACH_RECORD(record, UT_RECORD_LOCATION) {
        if (record->location.type != OTF2_LOCATION_TYPE_METRIC)
            place_location(&numbering, record->ref);
    }
    UT_EACH_RECORD(record, UT_RECORD_LOCATION)
        place_location(&numbering, record->ref);
    UT_VECTOR_SORT(&trace->locations, by_rank_and_thread);
    ut_map_free(&numbering.locations);
    ut_map_free(&numbering.ranks);
}

static void resolve_groups(const struct ut_records *records)
{
    struct ut_trace *trace = records->trace;

    UT_EACH_RECORD(record, UT_RECORD_GROUP) {
        if (record->group.type == OTF2_GROUP_TYPE_COMM_LOCATIONS)
            continue;

        struct ut_trace_group *group = UT_NEW(struct ut_trace_group, 0);

        *UT_APPEND(&trace->owned) = group;
        *group = new_group(trace, record);
        for (uint32_t i = 0; i < group->size; i++) {
            uint64_t member = record->members.items[i];

            group->ranks[i] = member < trace->world.size ? trace->world.ranks[member] : UT_NONE;
        }
        ut_trace_name(trace, UT_SPACE_GROUP, record->ref, (uintptr_t)group);
    }
}

static const struct ut_trace_group *group_named(const struct ut_trace *trace, uint32_t ref)
{
    const struct ut_map_slot *slot = ut_map_find(&trace->by_ref, UT_PAIR(UT_SPACE_GROUP, ref));

    return slot ? slot->pointer : NULL;
}

static void add_comm(struct ut_trace *trace, enum ut_trace_space space, uint64_t ref,
                     struct ut_trace_comm comm)
{
    if (!comm.group)
        return;
    ut_trace_name(trace, space, ref, trace->comms.count);
    *UT_APPEND(&trace->comms) = comm;
}

void ut_records_resolve_job(const struct ut_records *records)
{
    struct ut_trace *trace = records->trace;

    index_records(records, UT_RECORD_NODE, UT_SPACE_NODE);
    index_records(records, UT_RECORD_PROCESS, UT_SPACE_PROCESS);
    resolve_locations(records);
    resolve_groups(records);
    UT_EACH_RECORD(record, UT_RECORD_COMM)
        add_comm(trace, UT_SPACE_COMM, record->ref,
                 (struct ut_trace_comm){ group_named(trace, record->comm.group),
                                         group_named(trace, record->comm.other_group) });
    UT_EACH_RECORD(record, UT_RECORD_WINDOW) {
        uint32_t comm = ut_trace_find(trace, UT_SPACE_COMM, record->window.comm);

        if (comm != UT_NONE)
            add_comm(trace, UT_SPACE_WINDOW, record->ref, trace->comms.items[comm]);
    }
}
