#include "archive/definitions.h"

#include "archive/mpi_definitions.h"
#include "base/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define OTF2_ROLE(name) OTF2_REGION_ROLE_##name,
static const OTF2_RegionRole roles[] = { UT_ROLE_LIST(OTF2_ROLE) };

static const OTF2_Paradigm paradigms[UT_PARADIGMS] = {
    [UT_PARADIGM_ROOT] = OTF2_PARADIGM_MEASUREMENT_SYSTEM,
    [UT_PARADIGM_USER] = OTF2_PARADIGM_USER,
    [UT_PARADIGM_MPI] = OTF2_PARADIGM_MPI,
    [UT_PARADIGM_PTHREAD] = OTF2_PARADIGM_PTHREAD,
};

static OTF2_StringRef numbered(struct pen *pen, const char *text, uint32_t number)
{
    char name[64];

    snprintf(name, sizeof name, "%s %" PRIu32, text, number);
    return string(pen, name);
}

static bool uses_pthreads(const struct pen *pen)
{
    EACH(id, UT_KIND_REGION) {
        if (UT_CLASS_PARADIGM(ut_catalog_entry(pen->catalog, id)->key.numbers[1]) ==
            UT_PARADIGM_PTHREAD)
            return true;
    }
    return pen->roster->has_threads;
}

static void write_paradigms(struct pen *pen)
{
    if (pen->roster->uses_mpi) {
        WRITE(Paradigm, OTF2_PARADIGM_MPI, string(pen, "MPI"), OTF2_PARADIGM_CLASS_PROCESS);
        WRITE(ParadigmProperty, OTF2_PARADIGM_MPI, OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE,
              OTF2_TYPE_STRING, (OTF2_AttributeValue){ .stringRef = string(pen, "Comm ${id}") });
        WRITE(ParadigmProperty, OTF2_PARADIGM_MPI, OTF2_PARADIGM_PROPERTY_RMA_WIN_NAME_TEMPLATE,
              OTF2_TYPE_STRING, (OTF2_AttributeValue){ .stringRef = string(pen, "Win ${id}") });
    }
    if (uses_pthreads(pen))
        WRITE(Paradigm, OTF2_PARADIGM_PTHREAD, string(pen, "Pthread"),
              OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT);
}

static void write_system_tree(struct pen *pen)
{
    OTF2_StringRef machine = string(pen, "machine");

    WRITE(SystemTreeNode, UT_MACHINE_NODE, machine, machine, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    WRITE(SystemTreeNodeDomain, UT_MACHINE_NODE, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    ut_map_free(&pen->host_nodes);
    for (uint32_t rank = 0; rank < pen->ranks; rank++) {
        uint32_t host = ut_roster_process(pen->roster, rank)->host;
        struct ut_map_slot *node = ut_map_obtain(&pen->host_nodes, host);

        if (!node) {
            ut_output_fail(pen->output, ut_error_text(ENOMEM));
        } else if (node->number == 0) {
            node->number = pen->host_nodes.count;
            WRITE(SystemTreeNode, node->number, ordinal(pen, host), string(pen, "node"),
                  UT_MACHINE_NODE);
            WRITE(SystemTreeNodeDomain, node->number, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
        }
    }
}

static void write_processes(struct pen *pen)
{
    const struct ut_roster *roster = pen->roster;

    for (uint32_t rank = 0; rank < pen->ranks; rank++) {
        const struct ut_map_slot *node =
            ut_map_find(&pen->host_nodes, ut_roster_process(roster, rank)->host);

        WRITE(LocationGroup, rank,
              roster->uses_mpi ? numbered(pen, "MPI Rank", rank) : string(pen, "Process"),
              OTF2_LOCATION_GROUP_TYPE_PROCESS, node ? node->number : UT_MACHINE_NODE,
              OTF2_UNDEFINED_LOCATION_GROUP);
    }
    for (size_t i = 0; i < UT_ITEM_COUNT(roster->properties, struct ut_roster_property); i++) {
        struct ut_roster_property property =
            UT_ITEMS(roster->properties, struct ut_roster_property)[i];

        WRITE(LocationGroupProperty, property.rank, ordinal(pen, property.key), OTF2_TYPE_STRING,
              (OTF2_AttributeValue){ .stringRef = ordinal(pen, property.value) });
    }
}

static OTF2_StringRef location_name(struct pen *pen, uint32_t origin, uint32_t thread)
{
    if (origin == UT_ORIGIN_MAIN)
        return string(pen, "Master thread");
    return numbered(pen, origin == UT_ORIGIN_CREATED ? "Pthread thread" : "Orphan thread", thread);
}

static void write_locations(struct pen *pen)
{
    for (uint32_t rank = 0; rank < pen->ranks; rank++) {
        const struct ut_roster_process *process = ut_roster_process(pen->roster, rank);
        const struct ut_roster_location *locations =
            UT_ITEMS(pen->roster->locations, struct ut_roster_location) + process->first_location;

        for (uint32_t thread = 0; thread < process->location_count; thread++)
            WRITE(Location, ut_location_id(rank, thread),
                  location_name(pen, locations[thread].origin, thread),
                  OTF2_LOCATION_TYPE_CPU_THREAD, locations[thread].events, rank);
    }
}

static void write_regions(struct pen *pen)
{
    EACH(id, UT_KIND_REGION) {
        struct ut_definition_key key = ut_catalog_entry(pen->catalog, id)->key;
        OTF2_StringRef name = string(pen, ut_catalog_bytes(pen->catalog, id));
        OTF2_StringRef file = string(pen, ut_catalog_second_text(pen->catalog, id));

        WRITE(Region, ordinal(pen, id), name, name, 0,
              roles[UT_MIN(UT_CLASS_ROLE(key.numbers[1]), UT_ROLES - 1)],
              paradigms[UT_MIN(UT_CLASS_PARADIGM(key.numbers[1]), UT_PARADIGMS - 1)],
              OTF2_REGION_FLAG_NONE, file ? file : OTF2_UNDEFINED_STRING, key.numbers[0], 0);
    }
}

static OTF2_GroupRef first_thread_group(const struct pen *pen)
{
    return pen->roster->uses_mpi ? UT_FIRST_MPI_GROUP + pen->unified->counts[UT_KIND_GROUP] : 0;
}

static void write_thread_groups(struct pen *pen)
{
    OTF2_GroupRef group = first_thread_group(pen);
    uint64_t index = 0;

    for (uint32_t rank = 0; rank < pen->ranks; rank++) {
        for (uint32_t i = 0; i < ut_roster_process(pen->roster, rank)->location_count; i++)
            ut_bytes_put_u64(&pen->members, ut_location_id(rank, i));
    }
    write_group(pen, group++, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_PTHREAD);
    for (uint32_t rank = 0; rank < pen->ranks; rank++) {
        for (uint32_t i = 0; i < ut_roster_process(pen->roster, rank)->location_count; i++)
            ut_bytes_put_u64(&pen->members, index++);
        write_group(pen, group++, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_PTHREAD);
    }
}

static void write_contingents(struct pen *pen)
{
    for (uint32_t rank = 0; pen->roster->has_threads && rank < pen->ranks; rank++)
        WRITE(Comm, ut_contingent_id(pen->unified, rank), 0, first_thread_group(pen) + 1 + rank,
              OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

static void write_metrics(struct pen *pen)
{
    EACH(id, UT_KIND_COUNTER) {
        OTF2_StringRef name = string(pen, ut_catalog_bytes(pen->catalog, id));
        OTF2_StringRef unit = string(pen, ut_catalog_second_text(pen->catalog, id));

        WRITE(MetricMember, ordinal(pen, id), name, 0, OTF2_METRIC_TYPE_USER,
              OTF2_METRIC_ABSOLUTE_POINT, OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, unit);
    }
    for (uint32_t member = 0; member < pen->unified->counts[UT_KIND_COUNTER]; member++)
        WRITE(MetricClass, member, 1, &member, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
}

static void write_all(struct pen *pen)
{
    const struct ut_timeline *timeline = &pen->unified->timeline;

    WRITE(ClockProperties, 1000000000, 0, timeline->job_length_ns, timeline->job_start_real_ns);
    EACH(id, UT_KIND_STRING)
        WRITE(String, ordinal(pen, id), ut_catalog_bytes(pen->catalog, id));
    write_paradigms(pen);
    ut_write_io_paradigm(pen);
    write_system_tree(pen);
    write_processes(pen);
    write_locations(pen);
    write_regions(pen);
    if (pen->writer && pen->roster->uses_mpi)
        ut_write_mpi_groups(pen);
    if (pen->writer && pen->roster->has_threads)
        write_thread_groups(pen);
    ut_write_communicators(pen);
    write_contingents(pen);
    ut_write_windows(pen);
    write_metrics(pen);
    WRITE(Attribute, UT_ATTRIBUTE_PROCESS_ID, string(pen, "ProcessId"),
          string(pen, "Process identifier"), OTF2_TYPE_UINT64);
    WRITE(Attribute, UT_ATTRIBUTE_OFFSET, string(pen, "Offset"),
          string(pen, "Offset in the file's view, in its etypes"), OTF2_TYPE_UINT64);
    ut_write_grids(pen);
    ut_write_files(pen);
    if (pen->catalog->failed || pen->members.failed || pen->scratch.failed)
        ut_output_fail(pen->output, ut_error_text(ENOMEM));
}

static void write_properties(struct ut_output *output, uint32_t gaps, uint64_t clock_error_ns)
{
    const struct {
        const char *name;
        bool value;
    } properties[] = {
        { "OTF2::MPI_COMMUNICATION_COMPLETE", !(gaps & UT_GAP_MESSAGES) },
        { "OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE", true },
        { "OTF2::THREAD_CREATE_WAIT_EVENT_COMPLETE", !(gaps & UT_GAP_THREADS) },
        { "OTF2::THREAD_LOCK_EVENT_COMPLETE", !(gaps & UT_GAP_LOCKS) },
        { "OTF2::PTHREAD_LOCATION_REUSED", (gaps & UT_GAP_SHARED_LOCATION) != 0 },
    };
    char error[24];

    snprintf(error, sizeof error, "%" PRIu64, clock_error_ns);
    if (clock_error_ns > 0)
        ut_output_check(output, OTF2_Archive_SetProperty(output->archive,
                                                         "UNITRACE::CLOCK_ERROR_NS", error, false));
    for (size_t i = 0; i < UT_COUNT_OF(properties); i++)
        ut_output_check(output, OTF2_Archive_SetBoolProperty(output->archive, properties[i].name,
                                                             properties[i].value, false));
}

void ut_archive_write_definitions(struct ut_output *output, struct ut_unified *unified,
                                  const struct ut_roster *roster)
{
    struct pen pen = { .output = output,
                       .unified = unified,
                       .roster = roster,
                       .catalog = &unified->catalog,
                       .ranks = output->transport->size };

    write_all(&pen);
    pen.writer = ut_output_begin_definitions(output);
    if (pen.writer) {
        write_all(&pen);
        ut_output_end_definitions(output, pen.writer);
        write_properties(output, roster->gaps, unified->timeline.clock_error_ns);
    }
    ut_bytes_free(&pen.members);
    ut_bytes_free(&pen.scratch);
    ut_map_free(&pen.host_nodes);
}
