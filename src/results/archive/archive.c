#include "results/archive/archive.h"

#include "base/files.h"
#include "results/archive/checksums.h"
#include "results/archive/definitions.h"
#include "results/archive/events.h"
#include "results/archive/ids.h"

#include <errno.h>
#include <stdio.h>

static void remove_own_files(const struct ut_output *output, const struct ut_unified_rank *rank)
{
    UT_FOR_EACH(unified, rank->processes) {
        for (uint32_t thread = 0; thread < ut_traced_locations(unified->spool); thread++)
            ut_output_remove_location(output, ut_location_id(ut_unified_index(unified), thread));
    }
}

static void write_process(struct ut_output *output, const struct ut_unified *unified,
                          struct ut_archive_locations *locations)
{
    for (uint32_t thread = 0; thread < ut_traced_locations(unified->spool); thread++) {
        struct ut_archive_location location = {
            .events = ut_archive_write_location(output, unified, thread),
            .kind = unified->spool->locations.items[thread].live->kind,
            .is_worker = unified->spool->locations.items[thread].live->is_worker,
        };

        location.checksum =
            ut_checksums_of_events(output, ut_location_id(ut_unified_index(unified), thread));
        UT_PUSH(locations, location);
    }
}

static void write_own_events(struct ut_output *output, const struct ut_unified_rank *rank,
                             struct ut_archive_locations *locations)
{
    UT_FOR_EACH(unified, rank->processes)
        write_process(output, unified, locations);
    if (locations->failed)
        ut_output_fail(output, ut_error_text(ENOMEM));
    if (output->problem[0])
        remove_own_files(output, rank);
}

/* `failed` gets the indices of the processes. A rank's descendants fail with it. */
static void stand_in_for_failed(struct ut_archive_outcome *outcome, struct ut_output *output,
                                const struct ut_process_table *table, struct ut_ids *failed)
{
    for (uint32_t index = 0; index < table->processes.count; index++) {
        if (table->processes.items[index].failed)
            UT_PUSH(failed, index);
        if (table->processes.items[index].failed && index < output->transport->size)
            UT_PUSH(&outcome->failed_ranks, index);
    }
    if (outcome->failed_ranks.count == output->transport->size)
        ut_output_fail(output, table->problem);
    UT_FOR_EACH(index, *failed) {
        OTF2_LocationRef location = ut_location_id(*index, 0);

        ut_output_end_location(output, location, ut_output_begin_location(output, location));
    }
}

static void write_contents(struct ut_archive_outcome *outcome, struct ut_output *output,
                           struct ut_unified_rank *rank, struct ut_ids *failed)
{
    struct ut_archive_locations locations = { 0 };
    struct ut_process_table table;

    write_own_events(output, rank, &locations);
    ut_process_table_gather(&table, rank, output, &locations);

    bool is_usable = ut_output_is_usable(output);

    if (ut_tree_is_root(output->transport) && (table.failed || !is_usable)) {
        ut_output_fail(output, table.failed ? ut_error_text(ENOMEM) : table.problem);
    } else if (ut_tree_is_root(output->transport)) {
        snprintf(outcome->problem, sizeof outcome->problem, "%s", table.problem);
        output->problem[0] = '\0';
        stand_in_for_failed(outcome, output, &table, failed);
        ut_archive_write_definitions(output, rank->processes.items, &table);
        ut_checksums_write(output, &table);
    }
    ut_process_table_free(&table);
    UT_VECTOR_FREE(&locations);
}

static void remove_everything(const struct ut_output *output, const struct ut_unified_rank *rank,
                              const struct ut_ids *failed)
{
    remove_own_files(output, rank);
    if (ut_tree_is_root(output->transport))
        ut_checksums_remove(output);
    UT_FOR_EACH(index, *failed)
        ut_output_remove_location(output, ut_location_id(*index, 0));
    ut_tree_barrier(output->transport);
    if (ut_tree_is_root(output->transport))
        ut_output_remove_archive(output);
}

void ut_archive_write(struct ut_archive_outcome *outcome, struct ut_unified_rank *rank,
                      const struct ut_transport *transport, const char *directory)
{
    uint64_t most_locations = 0;
    struct ut_ids failed = { 0 };
    struct ut_output output;

    *outcome = (struct ut_archive_outcome){ 0 };
    UT_FOR_EACH(unified, rank->processes)
        most_locations += ut_traced_locations(unified->spool);
    ut_tree_maximum(transport, &most_locations, 1);
    if (ut_output_open(&output, transport, directory, most_locations * transport->size))
        write_contents(outcome, &output, rank, &failed);
    else
        ut_output_fail(&output, "OTF2 failed on another rank");
    ut_output_close(&output);

    outcome->exists = !output.problem[0];
    ut_tree_share(transport, &outcome->exists, sizeof outcome->exists);
    if (!outcome->exists) {
        snprintf(outcome->problem, sizeof outcome->problem, "%s", output.problem);
        remove_everything(&output, rank, &failed);
    }
    UT_VECTOR_FREE(&failed);
}
