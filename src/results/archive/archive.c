#include "results/archive/archive.h"

#include "base/files.h"
#include "results/archive/checksums.h"
#include "results/archive/definitions.h"
#include "results/archive/ids.h"
#include "results/archive/locations.h"

#include <errno.h>
#include <stdio.h>

static void remove_own_files(const struct ut_output *output, const struct ut_unified_rank *rank)
{
    UT_FOR_EACH(unified, rank->processes) {
        for (uint32_t thread = 0; thread < ut_traced_locations(unified->spool); thread++)
            ut_output_remove_location(output, ut_location_id(ut_unified_index(unified), thread));
    }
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
    UT_FOR_EACH(index, *failed)
        ut_archive_write_empty_location(output, ut_location_id(*index, 0));
}

static void write_contents(struct ut_archive_outcome *outcome, struct ut_output *output,
                           struct ut_unified_rank *rank, struct ut_ids *failed)
{
    struct ut_archive_locations locations = { 0 };
    struct ut_process_table table;

    ut_archive_write_locations(output, rank, &locations);
    if (output->problem[0])
        remove_own_files(output, rank);
    ut_process_table_gather(&table, rank, output, &locations);
    ut_output_listen(output);
    if (ut_tree_is_root(output->transport) && table.failed) {
        ut_output_fail(output, ut_error_text(ENOMEM));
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
