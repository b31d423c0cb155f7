#include "results/archive/process_table.h"

#include "base/text.h"

#include <stdio.h>

static void encode(struct ut_bytes *piece, const struct ut_spool_reader *spool, const char *problem,
                   const struct ut_archive_locations *locations)
{
    const struct ut_spool_header *header = spool->header;
    const struct ut_archive_location empty = { .kind = UT_LOCATION_MAIN };
    bool is_missing = *problem || header->mode != UT_MODE_TRACE;

    ut_bytes_put_u32(piece, header->rank);
    ut_bytes_put_u32(piece, header->gaps |
                                (is_missing ? UT_GAP_MESSAGES | UT_GAP_THREADS | UT_GAP_LOCKS : 0));
    ut_bytes_put_u32(piece, header->uses_mpi);
    ut_text_put_terminated(piece, header->identity.host);
    ut_bytes_put_text(piece, problem);
    ut_bytes_put_u32(piece, *problem ? 1 : locations->count);
    ut_bytes_put(piece, *problem ? (const void *)&empty : locations->items,
                 *problem ? sizeof empty : locations->count * sizeof empty);
    UT_FOR_EACH(view, spool->definitions) {
        if (view->key.kind == UT_KIND_METADATA && view->value) {
            ut_text_put_terminated(piece, view->bytes);
            ut_text_put_terminated(piece, view->value);
        }
    }
}

static void add_process(const struct ut_bytes *piece, void *context)
{
    struct ut_process_table *table = context;
    struct ut_cursor cursor = ut_cursor_over(piece);
    uint32_t rank = ut_cursor_u32(&cursor);

    table->failed |= rank >= table->processes.count;
    if (table->failed)
        return;

    struct ut_archive_process *process = &table->processes.items[rank];

    table->gaps |= ut_cursor_u32(&cursor);
    table->uses_mpi |= ut_cursor_u32(&cursor) != 0;
    process->host = ut_catalog_add_string(table->catalog, ut_cursor_text(&cursor));

    const char *problem = ut_cursor_text(&cursor);

    process->failed = *problem;
    if (!table->problem[0])
        snprintf(table->problem, sizeof table->problem, "%s", problem);
    process->location_count = ut_cursor_u32(&cursor);
    process->first_location = table->locations.count;

    size_t size = process->location_count * sizeof(struct ut_archive_location);
    struct ut_archive_location *locations = UT_EXTEND(&table->locations, process->location_count);

    if (locations)
        ut_cursor_copy(&cursor, locations, size);
    for (uint32_t i = 0; locations && i < process->location_count; i++)
        process->thread_count += UT_IS_THREAD(locations[i].kind);
    table->has_threads |= process->thread_count > 1;
    while (locations && cursor.left > 0) {
        struct ut_archive_property property = { .rank = rank };

        property.key = ut_catalog_add_string(table->catalog, ut_cursor_text(&cursor));
        property.value = ut_catalog_add_string(table->catalog, ut_cursor_text(&cursor));
        UT_PUSH(&table->properties, property);
    }
    table->failed =
        cursor.failed || !locations || table->properties.failed || table->catalog->failed;
}

void ut_process_table_gather(struct ut_process_table *table, struct ut_unified *unified,
                             const struct ut_output *output,
                             const struct ut_archive_locations *locations)
{
    const struct ut_transport *transport = output->transport;
    struct ut_bytes piece = { 0 };

    *table = (struct ut_process_table){ .catalog = &unified->catalog };
    if (ut_tree_is_root(transport))
        UT_EXTEND(&table->processes, transport->size);
    encode(&piece, unified->spool, output->problem, locations);
    ut_tree_gather(transport, &piece, add_process, table);
    ut_bytes_free(&piece);
}

void ut_process_table_free(struct ut_process_table *table)
{
    UT_VECTOR_FREE(&table->processes);
    UT_VECTOR_FREE(&table->locations);
    UT_VECTOR_FREE(&table->properties);
}
