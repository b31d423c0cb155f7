#include "results/archive/archive.h"

#include "base/files.h"
#include "results/archive/checksums.h"
#include "results/archive/definitions.h"
#include "results/archive/events.h"
#include "results/archive/ids.h"

#include <errno.h>
#include <stdio.h>

/* A process that was not traced has one empty time line, which keeps the ranks in place. */
static uint32_t traced_locations(const struct ut_spool_reader *spool)
{
    return spool->header->mode == UT_MODE_TRACE ? spool->locations.count : 1;
}

static void remove_own_files(const struct ut_output *output, const struct ut_spool_reader *spool)
{
    for (uint32_t thread = 0; thread < traced_locations(spool); thread++)
        ut_output_remove_location(output, ut_location_id(spool->header->rank, thread));
}

static void write_own_events(struct ut_output *output, const struct ut_unified *unified,
                             struct ut_archive_locations *locations)
{
    for (uint32_t thread = 0; thread < traced_locations(unified->spool); thread++) {
        struct ut_archive_location location = {
            .events = ut_archive_write_location(output, unified, thread),
            .kind = unified->spool->locations.items[thread].live->kind,
            .is_worker = unified->spool->locations.items[thread].live->is_worker,
        };

        location.checksum =
            ut_checksums_of_events(output, ut_location_id(unified->spool->header->rank, thread));
        UT_PUSH(locations, location);
    }
    if (locations->failed)
        ut_output_fail(output, ut_error_text(ENOMEM));
    if (output->problem[0])
        remove_own_files(output, unified->spool);
}

static void stand_in_for_failed(struct ut_archive_outcome *outcome, struct ut_output *output,
                                const struct ut_process_table *table)
{
    for (uint32_t rank = 0; rank < output->transport->size; rank++) {
        if (table->processes.items[rank].failed)
            UT_PUSH(&outcome->failed_ranks, rank);
    }
    if (outcome->failed_ranks.count == output->transport->size)
        ut_output_fail(output, table->problem);
    for (size_t i = 0; i < outcome->failed_ranks.count; i++) {
        OTF2_LocationRef location = ut_location_id(outcome->failed_ranks.items[i], 0);

        ut_output_end_location(output, location, ut_output_begin_location(output, location));
    }
}

static void write_contents(struct ut_archive_outcome *outcome, struct ut_output *output,
                           struct ut_unified *unified)
{
    struct ut_archive_locations locations = { 0 };
    struct ut_process_table table;

    write_own_events(output, unified, &locations);
    ut_process_table_gather(&table, unified, output, &locations);

    bool is_usable = ut_output_is_usable(output);

    if (ut_tree_is_root(output->transport) && (table.failed || !is_usable)) {
        ut_output_fail(output, table.failed ? ut_error_text(ENOMEM) : table.problem);
    } else if (ut_tree_is_root(output->transport)) {
        snprintf(outcome->problem, sizeof outcome->problem, "%s", table.problem);
        output->problem[0] = '\0';
        stand_in_for_failed(outcome, output, &table);
        ut_archive_write_definitions(output, unified, &table);
        ut_checksums_write(output, &table);
    }
    ut_process_table_free(&table);
    UT_VECTOR_FREE(&locations);
}

static void remove_everything(const struct ut_archive_outcome *outcome,
                              const struct ut_output *output, const struct ut_spool_reader *spool)
{
    remove_own_files(output, spool);
    if (ut_tree_is_root(output->transport))
        ut_checksums_remove(output);
    for (size_t i = 0; i < outcome->failed_ranks.count; i++)
        ut_output_remove_location(output, ut_location_id(outcome->failed_ranks.items[i], 0));
    ut_tree_barrier(output->transport);
    if (ut_tree_is_root(output->transport))
        ut_output_remove_archive(output);
}

void ut_archive_write(struct ut_archive_outcome *outcome, struct ut_unified *unified,
                      const struct ut_transport *transport, const char *directory)
{
    uint64_t most_locations = traced_locations(unified->spool);
    struct ut_output output;

    *outcome = (struct ut_archive_outcome){ 0 };
    ut_tree_maximum(transport, &most_locations, 1);
    if (ut_output_open(&output, transport, directory, most_locations * transport->size))
        write_contents(outcome, &output, unified);
    else
        ut_output_fail(&output, "OTF2 failed on another rank");
    ut_output_close(&output);

    outcome->exists = !output.problem[0];
    ut_tree_share(transport, &outcome->exists, sizeof outcome->exists);
    if (!outcome->exists) {
        snprintf(outcome->problem, sizeof outcome->problem, "%s", output.problem);
        remove_everything(outcome, &output, unified->spool);
    }
}
