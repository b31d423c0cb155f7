/* An archive's ranks, processes, threads and communicators. */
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

struct numbered_process {
    uint32_t rank, number;
    uint32_t descendant; /* its place in the trace's list, if it is one */
    uint32_t threads;    /* so far */
};

struct numbering {
    const struct ut_records *records;
    struct ut_map locations; /* ref -> its record, until it has a place */
    struct ut_map processes; /* ref + 1 -> struct numbered_process */
    struct ut_map families;  /* rank + 1 -> its descendants so far */
    bool has_placed_world;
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

/* A process that MPI does not list, and that one with a place has created, is a descendant. */
static void number_process(struct numbering *numbering, struct numbered_process *numbered,
                           const struct ut_record *process)
{
    const struct ut_records *records = numbering->records;
    struct ut_trace *trace = records->trace;
    const struct ut_record *node =
        process ? record_named(records, UT_RECORD_NODE, UT_SPACE_NODE, process->process.node)
                : NULL;
    const char *host = node ? ut_trace_string(trace, node->node.name) : "";
    const struct ut_map_slot *creator =
        process && process->process.creator != UT_NONE && numbering->has_placed_world
            ? ut_map_find(&numbering->processes, process->process.creator + UINT64_C(1))
            : NULL;
    const struct numbered_process *parent = creator ? creator->pointer : NULL;

    if (!parent || parent == numbered) {
        numbered->rank = ut_trace_rank_count(trace);
        *UT_APPEND(&trace->hosts) = host;
        return;
    }
    numbered->rank = parent->rank;
    numbered->number =
        (uint32_t)++ut_map_slot(&numbering->families, parent->rank + UINT64_C(1))->number;
    numbered->descendant = (uint32_t)trace->descendants.count;
    *UT_APPEND(&trace->descendants) =
        (struct ut_trace_descendant){ numbered->rank, numbered->number, parent->number, host };
}

/* A device's streams count as threads of the process that uses it. */
static struct numbered_process *process_of(struct numbering *numbering, uint32_t ref)
{
    const struct ut_records *records = numbering->records;
    const struct ut_record *group = record_named(records, UT_RECORD_PROCESS, UT_SPACE_PROCESS, ref);
    bool is_device = group && !group->process.is_process && group->process.creator != UT_NONE;
    uint32_t owner = is_device ? group->process.creator : ref;
    struct numbered_process *numbered =
        ut_map_object(&numbering->processes, owner + UINT64_C(1), sizeof *numbered);

    if (numbered->threads == 0)
        number_process(numbering, numbered,
                       record_named(records, UT_RECORD_PROCESS, UT_SPACE_PROCESS, owner));
    return numbered;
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

    struct numbered_process *process = process_of(numbering, record->location.process);
    const char *name = ut_trace_string(trace, record->location.name);
    uint32_t thread = process->threads++;

    *UT_APPEND(&trace->locations) = (struct ut_trace_location){
        .ref = ref,
        .rank = process->rank,
        .process = process->number,
        .thread = thread,
        .owner = process->number > 0 ? process->descendant : process->rank,
        .kind = kind_of(record, name, thread),
        .name = name,
    };
    return process->rank;
}

static int by_place(const void *one, const void *other)
{
    const struct ut_trace_location *a = one, *b = other;

    return UT_COMPARE_LOCATIONS(a, b);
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
    numbering.has_placed_world = true;
    UT_EACH_RECORD(record, UT_RECORD_LOCATION) {
        if (record->location.type != OTF2_LOCATION_TYPE_METRIC)
            place_location(&numbering, record->ref);
    }
    UT_EACH_RECORD(record, UT_RECORD_LOCATION)
        place_location(&numbering, record->ref);
    UT_FOR_EACH(location, trace->locations)
        location->owner += location->process > 0 ? ut_trace_rank_count(trace) : 0;
    UT_VECTOR_SORT(&trace->locations, by_place);
    ut_map_free(&numbering.locations);
    ut_map_free_objects(&numbering.processes);
    ut_map_free(&numbering.families);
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
