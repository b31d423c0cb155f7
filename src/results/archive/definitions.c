#include "results/archive/definitions.h"

#include "base/files.h"
#include "results/archive/definition_writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

static OTF2_StringRef numbered(struct pen *pen, const char *text, uint32_t number)
{
    char name[64];

    snprintf(name, sizeof name, "%s %" PRIu32, text, number);
    return string(pen, name);
}

/* Messages outside MPI have a group too. */
static bool has_ranks(const struct pen *pen)
{
    return pen->roster->uses_mpi || pen->unified->counts[UT_KIND_GROUP] > 0;
}

static void write_paradigms(struct pen *pen)
{
    if (has_ranks(pen)) {
        WRITE(Paradigm, OTF2_PARADIGM_MPI, string(pen, "MPI"), OTF2_PARADIGM_CLASS_PROCESS);
        WRITE(ParadigmProperty, OTF2_PARADIGM_MPI, OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE,
              OTF2_TYPE_STRING, (OTF2_AttributeValue){ .stringRef = string(pen, "Comm ${id}") });
        WRITE(ParadigmProperty, OTF2_PARADIGM_MPI, OTF2_PARADIGM_PROPERTY_RMA_WIN_NAME_TEMPLATE,
              OTF2_TYPE_STRING, (OTF2_AttributeValue){ .stringRef = string(pen, "Win ${id}") });
    }
    if (uses_paradigm(pen, UT_PARADIGM_OPENMP)) {
        WRITE(Paradigm, OTF2_PARADIGM_OPENMP, string(pen, "OpenMP"),
              OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN);
        WRITE(ParadigmProperty, OTF2_PARADIGM_OPENMP, OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE,
              OTF2_TYPE_STRING,
              (OTF2_AttributeValue){ .stringRef = string(pen, "Thread team ${id}") });
    }
    if (uses_paradigm(pen, UT_PARADIGM_PTHREAD) || pen->roster->has_threads)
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
        uint32_t host = pen->roster->processes.items[rank].host;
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
            ut_map_find(&pen->host_nodes, roster->processes.items[rank].host);

        WRITE(LocationGroup, rank,
              roster->uses_mpi ? numbered(pen, "MPI Rank", rank) : string(pen, "Process"),
              OTF2_LOCATION_GROUP_TYPE_PROCESS, node ? node->number : UT_MACHINE_NODE,
              OTF2_UNDEFINED_LOCATION_GROUP);
    }
    for (size_t i = 0; i < roster->properties.count; i++) {
        struct ut_roster_property property = roster->properties.items[i];

        WRITE(LocationGroupProperty, property.rank, ordinal(pen, property.key), OTF2_TYPE_STRING,
              (OTF2_AttributeValue){ .stringRef = ordinal(pen, property.value) });
    }
}

static OTF2_StringRef location_name(struct pen *pen, const struct ut_roster_location *location,
                                    uint32_t thread)
{
    const struct ut_location_traits *kind = ut_location_kind(location->kind);
    const char *name = location->is_worker ? "OMP thread" : kind->archive_name;

    return kind->is_numbered ? numbered(pen, name, thread) : string(pen, name);
}

static void write_locations(struct pen *pen)
{
    for (uint32_t rank = 0; rank < pen->ranks; rank++) {
        const struct ut_roster_process *process = &pen->roster->processes.items[rank];
        const struct ut_roster_location *locations =
            pen->roster->locations.items + process->first_location;

        for (uint32_t thread = 0; thread < process->location_count; thread++)
            WRITE(Location, ut_location_id(rank, thread),
                  location_name(pen, &locations[thread], thread),
                  ut_location_type_id(locations[thread].kind), locations[thread].events, rank);
    }
}

static void write_regions(struct pen *pen)
{
    struct ut_ids ids = { 0 };

    ut_catalog_list(pen->catalog, UT_KIND_REGION, &ids);
    if (ids.failed)
        ut_output_fail(pen->output, ut_error_text(ENOMEM));
    for (size_t i = 0; i < ids.count; i++) {
        uint32_t id = ids.items[i];
        struct ut_definition_key key = ut_catalog_entry(pen->catalog, id)->key;
        OTF2_StringRef name = string(pen, ut_catalog_bytes(pen->catalog, id));
        OTF2_StringRef file = string(pen, ut_catalog_second_text(pen->catalog, id));
        OTF2_StringRef value = string(pen, ut_catalog_value(pen->catalog, id));
        bool is_symbol =
            value && UT_CLASS_PARADIGM(key.region.region_class) == UT_PARADIGM_COMPILER;

        /* Any other region's value is its group. */
        WRITE(Region, ordinal(pen, id), name, is_symbol ? value : name, is_symbol ? 0 : value,
              ut_role_id(UT_CLASS_ROLE(key.region.region_class)),
              ut_paradigm_id(UT_CLASS_PARADIGM(key.region.region_class)), OTF2_REGION_FLAG_NONE,
              file ? file : OTF2_UNDEFINED_STRING, key.region.line, 0);
    }
    UT_VECTOR_FREE(&ids);
}

static void write_sources(struct pen *pen)
{
    WRITE(Attribute, UT_ATTRIBUTE_SOURCE, string(pen, UT_SOURCE_ATTRIBUTE_NAME),
          string(pen, "Where the call was made"), OTF2_TYPE_SOURCE_CODE_LOCATION);
    WRITE(Attribute, UT_ATTRIBUTE_STACK, string(pen, UT_STACK_ATTRIBUTE_NAME),
          string(pen, "A path in the profile that has this call's stack"), OTF2_TYPE_UINT32);
    EACH(id, UT_KIND_SOURCE) {
        OTF2_StringRef file = string(pen, ut_catalog_bytes(pen->catalog, id));

        WRITE(SourceCodeLocation, ordinal(pen, id), file,
              ut_catalog_key(pen->catalog, id)->source.line);
    }
}

static void write_all(struct pen *pen)
{
    const struct ut_timeline *timeline = &pen->unified->timeline;
    OTF2_GroupRef thread_groups =
        has_ranks(pen) ? UT_FIRST_MPI_GROUP + pen->unified->counts[UT_KIND_GROUP] : 0;

    WRITE(ClockProperties, 1000000000, 0, timeline->job_length_ns, timeline->job_start_real_ns);
    EACH(id, UT_KIND_STRING)
        WRITE(String, ordinal(pen, id), ut_catalog_bytes(pen->catalog, id));
    write_paradigms(pen);
    ut_write_io_paradigms(pen);
    write_system_tree(pen);
    write_processes(pen);
    write_locations(pen);
    write_regions(pen);
    if (pen->writer && has_ranks(pen))
        ut_write_mpi_groups(pen);
    if (pen->writer)
        ut_write_thread_groups(pen, thread_groups);
    ut_write_communicators(pen);
    ut_write_thread_communicators(pen, thread_groups);
    ut_write_windows(pen);
    ut_write_metrics(pen);
    WRITE(Parameter, UT_PARAMETER_BARRIER, string(pen, UT_BARRIER_PARAMETER_NAME),
          OTF2_PARAMETER_TYPE_UINT64);
    WRITE(Attribute, UT_ATTRIBUTE_PROCESS_ID, string(pen, "ProcessId"),
          string(pen, "Process identifier"), OTF2_TYPE_UINT64);
    WRITE(Attribute, UT_ATTRIBUTE_OFFSET, string(pen, "Offset"),
          string(pen, "Offset in the file: bytes, or for MPI the view's etypes"), OTF2_TYPE_UINT64);
    write_sources(pen);
    ut_write_grids(pen);
    ut_write_files(pen);
    if (pen->catalog->failed || pen->members.failed || pen->scratch.failed)
        ut_output_fail(pen->output, ut_error_text(ENOMEM));
}

static void write_properties(struct ut_output *output, uint32_t gaps, uint64_t clock_error_ns,
                             bool has_forks)
{
    gaps |= gaps & UT_GAP_UNFINISHED ? UT_GAP_MESSAGES | UT_GAP_THREADS | UT_GAP_LOCKS : 0;

    const struct {
        const char *name;
        bool value;
    } properties[] = {
        { "OTF2::MPI_COMMUNICATION_COMPLETE", !(gaps & UT_GAP_MESSAGES) },
        { "OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE",
          !has_forks || !(gaps & (UT_GAP_THREADS | UT_GAP_PAUSED)) },
        { "OTF2::THREAD_CREATE_WAIT_EVENT_COMPLETE", !(gaps & UT_GAP_THREADS) },
        { "OTF2::THREAD_LOCK_EVENT_COMPLETE", !(gaps & UT_GAP_LOCKS) },
        { "OTF2::PTHREAD_LOCATION_REUSED", (gaps & UT_GAP_SHARED_LOCATION) != 0 },
        { UT_COMPLETE_PROPERTY, !(gaps & (UT_GAP_UNFINISHED | UT_GAP_MISSING)) },
    };
    char error[24];

    snprintf(error, sizeof error, "%" PRIu64, clock_error_ns);
    if (clock_error_ns > 0)
        ut_output_check(output, OTF2_Archive_SetProperty(output->archive, UT_CLOCK_ERROR_PROPERTY,
                                                         error, false));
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
        write_properties(output, roster->gaps, unified->timeline.clock_error_ns,
                         uses_paradigm(&pen, UT_PARADIGM_OPENMP));
    }
    UT_VECTOR_FREE(&pen.members);
    ut_bytes_free(&pen.scratch);
    ut_map_free(&pen.host_nodes);
}
