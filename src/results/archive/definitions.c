#include "results/archive/definitions.h"

#include "base/files.h"
#include "results/archive/definition_writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

static OTF2_StringRef numbered(struct ut_definition_writer *writer, const char *text,
                               uint32_t number)
{
    char name[64];

    snprintf(name, sizeof name, "%s %" PRIu32, text, number);
    return string(writer, name);
}

/* Messages outside MPI have a group too. */
static bool has_ranks(const struct ut_definition_writer *writer)
{
    return writer->table->uses_mpi || writer->unified->counts[UT_KIND_GROUP] > 0;
}

static void write_paradigms(struct ut_definition_writer *writer)
{
    if (has_ranks(writer)) {
        WRITE(Paradigm, OTF2_PARADIGM_MPI, string(writer, "MPI"), OTF2_PARADIGM_CLASS_PROCESS);
        WRITE(ParadigmProperty, OTF2_PARADIGM_MPI, OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE,
              OTF2_TYPE_STRING, (OTF2_AttributeValue){ .stringRef = string(writer, "Comm ${id}") });
        WRITE(ParadigmProperty, OTF2_PARADIGM_MPI, OTF2_PARADIGM_PROPERTY_RMA_WIN_NAME_TEMPLATE,
              OTF2_TYPE_STRING, (OTF2_AttributeValue){ .stringRef = string(writer, "Win ${id}") });
    }
    if (uses_paradigm(writer, UT_PARADIGM_OPENMP)) {
        WRITE(Paradigm, OTF2_PARADIGM_OPENMP, string(writer, "OpenMP"),
              OTF2_PARADIGM_CLASS_THREAD_FORK_JOIN);
        WRITE(ParadigmProperty, OTF2_PARADIGM_OPENMP, OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE,
              OTF2_TYPE_STRING,
              (OTF2_AttributeValue){ .stringRef = string(writer, "Thread team ${id}") });
    }
    if (uses_paradigm(writer, UT_PARADIGM_PTHREAD) || writer->table->has_threads)
        WRITE(Paradigm, OTF2_PARADIGM_PTHREAD, string(writer, "Pthread"),
              OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT);
}

static void write_system_tree(struct ut_definition_writer *writer)
{
    OTF2_StringRef machine = string(writer, "machine");

    WRITE(SystemTreeNode, UT_MACHINE_NODE, machine, machine, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    WRITE(SystemTreeNodeDomain, UT_MACHINE_NODE, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    ut_map_free(&writer->host_nodes);
    UT_FOR_EACH(process, writer->table->processes) {
        uint32_t host = process->host;
        struct ut_map_slot *node = ut_map_obtain(&writer->host_nodes, host);

        if (!node) {
            ut_output_fail(writer->output, ut_error_text(ENOMEM));
        } else if (node->number == 0) {
            node->number = writer->host_nodes.count;
            WRITE(SystemTreeNode, node->number, ordinal(writer, host), string(writer, "node"),
                  UT_MACHINE_NODE);
            WRITE(SystemTreeNodeDomain, node->number, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
        }
    }
}

static OTF2_StringRef process_name(struct ut_definition_writer *writer,
                                   const struct ut_archive_process *process)
{
    char name[64];

    if (process->number == 0)
        return writer->table->uses_mpi ? numbered(writer, "MPI Rank", process->rank)
                                       : string(writer, "Process");
    snprintf(name, sizeof name, "Process %" PRIu32 " of rank %" PRIu32, process->number,
             process->rank);
    return string(writer, name);
}

static void write_processes(struct ut_definition_writer *writer)
{
    const struct ut_process_table *table = writer->table;

    for (uint32_t index = 0; index < writer->processes; index++) {
        const struct ut_archive_process *process = &table->processes.items[index];
        const struct ut_map_slot *node = ut_map_find(&writer->host_nodes, process->host);

        WRITE(LocationGroup, index, process_name(writer, process), OTF2_LOCATION_GROUP_TYPE_PROCESS,
              node ? node->number : UT_MACHINE_NODE,
              process->number > 0 ? process->parent : OTF2_UNDEFINED_LOCATION_GROUP);
    }
    for (size_t i = 0; i < table->properties.count; i++) {
        struct ut_archive_property property = table->properties.items[i];

        WRITE(LocationGroupProperty, property.process, ordinal(writer, property.key),
              OTF2_TYPE_STRING,
              (OTF2_AttributeValue){ .stringRef = ordinal(writer, property.value) });
    }
}

static OTF2_StringRef location_name(struct ut_definition_writer *writer,
                                    const struct ut_archive_location *location, uint32_t thread)
{
    const struct ut_location_traits *kind = ut_location_kind(location->kind);
    const char *name = location->is_worker ? "OMP thread" : kind->archive_name;

    return kind->is_numbered ? numbered(writer, name, thread) : string(writer, name);
}

static void write_locations(struct ut_definition_writer *writer)
{
    for (uint32_t index = 0; index < writer->processes; index++) {
        const struct ut_archive_process *process = &writer->table->processes.items[index];
        const struct ut_archive_location *locations =
            writer->table->locations.items + process->first_location;

        for (uint32_t thread = 0; thread < process->location_count; thread++)
            WRITE(Location, ut_location_id(index, thread),
                  location_name(writer, &locations[thread], thread),
                  ut_location_type_id(locations[thread].kind), locations[thread].events, index);
    }
}

static void write_regions(struct ut_definition_writer *writer)
{
    struct ut_ids ids = { 0 };

    ut_catalog_list(writer->catalog, UT_KIND_REGION, &ids);
    if (ids.failed)
        ut_output_fail(writer->output, ut_error_text(ENOMEM));
    for (size_t i = 0; i < ids.count; i++) {
        uint32_t id = ids.items[i];
        struct ut_definition_key key = ut_catalog_entry(writer->catalog, id)->key;
        OTF2_StringRef name = string(writer, ut_catalog_bytes(writer->catalog, id));
        OTF2_StringRef file = string(writer, ut_catalog_second_text(writer->catalog, id));
        OTF2_StringRef value = string(writer, ut_catalog_value(writer->catalog, id));
        bool is_symbol =
            value && UT_CLASS_PARADIGM(key.region.region_class) == UT_PARADIGM_COMPILER;

        /* Any other region's value is its group. */
        WRITE(Region, ordinal(writer, id), name, is_symbol ? value : name, is_symbol ? 0 : value,
              ut_role_id(UT_CLASS_ROLE(key.region.region_class)),
              ut_paradigm_id(UT_CLASS_PARADIGM(key.region.region_class)), OTF2_REGION_FLAG_NONE,
              file ? file : OTF2_UNDEFINED_STRING, key.region.line, 0);
    }
    UT_VECTOR_FREE(&ids);
}

static void write_sources(struct ut_definition_writer *writer)
{
    WRITE(Attribute, UT_ATTRIBUTE_SOURCE, string(writer, UT_SOURCE_ATTRIBUTE_NAME),
          string(writer, "Where the call was made"), OTF2_TYPE_SOURCE_CODE_LOCATION);
    WRITE(Attribute, UT_ATTRIBUTE_STACK, string(writer, UT_STACK_ATTRIBUTE_NAME),
          string(writer, "A path in the profile that has this call's stack"), OTF2_TYPE_UINT32);
    EACH(id, UT_KIND_SOURCE) {
        OTF2_StringRef file = string(writer, ut_catalog_bytes(writer->catalog, id));

        WRITE(SourceCodeLocation, ordinal(writer, id), file,
              ut_catalog_key(writer->catalog, id)->source.line);
    }
}

static void write_all(struct ut_definition_writer *writer)
{
    const struct ut_timeline *timeline = &writer->unified->timeline;
    OTF2_GroupRef thread_groups =
        has_ranks(writer) ? UT_FIRST_MPI_GROUP + writer->unified->counts[UT_KIND_GROUP] : 0;

    WRITE(ClockProperties, 1000000000, 0, timeline->job_length_ns, timeline->job_start_real_ns);
    EACH(id, UT_KIND_STRING)
        WRITE(String, ordinal(writer, id), ut_catalog_bytes(writer->catalog, id));
    write_paradigms(writer);
    ut_write_io_paradigms(writer);
    write_system_tree(writer);
    write_processes(writer);
    write_locations(writer);
    write_regions(writer);
    if (writer->otf2 && has_ranks(writer))
        ut_write_mpi_groups(writer);
    if (writer->otf2)
        ut_write_thread_groups(writer, thread_groups);
    ut_write_communicators(writer);
    ut_write_thread_communicators(writer, thread_groups);
    ut_write_windows(writer);
    ut_write_metrics(writer);
    WRITE(Parameter, UT_PARAMETER_BARRIER, string(writer, UT_BARRIER_PARAMETER_NAME),
          OTF2_PARAMETER_TYPE_UINT64);
    WRITE(Attribute, UT_ATTRIBUTE_PROCESS_ID, string(writer, "ProcessId"),
          string(writer, "Process identifier"), OTF2_TYPE_UINT64);
    WRITE(Attribute, UT_ATTRIBUTE_OFFSET, string(writer, "Offset"),
          string(writer, "Offset in the file: bytes, or for MPI the view's etypes"),
          OTF2_TYPE_UINT64);
    write_sources(writer);
    ut_write_grids(writer);
    ut_write_files(writer);
    if (writer->catalog->failed || writer->members.failed || writer->scratch.failed)
        ut_output_fail(writer->output, ut_error_text(ENOMEM));
}

static void write_properties(struct ut_output *output, uint32_t gaps, uint64_t clock_error_ns,
                             bool has_forks)
{
    gaps |= gaps & UT_GAP_OVERWRITTEN ? UT_GAP_MESSAGES | UT_GAP_THREADS | UT_GAP_LOCKS : 0;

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
                                  const struct ut_process_table *table)
{
    struct ut_definition_writer writer = { .output = output,
                                           .unified = unified,
                                           .table = table,
                                           .catalog = unified->catalog,
                                           .ranks = output->transport->size,
                                           .processes = table->processes.count };

    write_all(&writer);
    writer.otf2 = ut_output_begin_definitions(output);
    if (writer.otf2) {
        write_all(&writer);
        ut_output_end_definitions(output, writer.otf2);
        write_properties(output, table->gaps, unified->timeline.clock_error_ns,
                         uses_paradigm(&writer, UT_PARADIGM_OPENMP));
    }
    UT_VECTOR_FREE(&writer.members);
    ut_bytes_free(&writer.scratch);
    ut_map_free(&writer.host_nodes);
}
