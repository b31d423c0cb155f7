#include "results/archive/process_table.h"

#include "base/text.h"

#include <stdio.h>

static bool is_property(const struct ut_definition_view *view)
{
    return view->key.kind == UT_KIND_METADATA && view->value;
}

static void encode_properties(struct ut_bytes *piece, const struct ut_spool_reader *spool)
{
    uint32_t count = 0;

    UT_FOR_EACH(view, spool->definitions)
        count += is_property(view);
    ut_bytes_put_u32(piece, count);
    UT_FOR_EACH(view, spool->definitions) {
        if (is_property(view)) {
            ut_text_put_terminated(piece, view->bytes);
            ut_text_put_terminated(piece, view->value);
        }
    }
}

/* A descendant has no messages, and the run is complete however it ends. */
static uint32_t gaps_of(const struct ut_unified *unified, bool is_missing)
{
    const struct ut_spool_header *header = unified->spool->header;
    uint32_t gaps = header->gaps;

    if (is_missing || gaps & UT_GAP_UNFINISHED)
        gaps |= UT_GAP_MESSAGES | UT_GAP_THREADS | UT_GAP_LOCKS;
    return unified->number > 0 ? gaps & ~(uint32_t)(UT_GAP_MESSAGES | UT_GAP_UNFINISHED) : gaps;
}

static void encode(struct ut_bytes *piece, const struct ut_unified *unified,
                   const struct ut_unified *parent, const char *problem,
                   const struct ut_archive_location *locations)
{
    const struct ut_spool_header *header = unified->spool->header;
    const struct ut_archive_location empty = { .kind = UT_LOCATION_MAIN };
    uint32_t count = *problem ? 1 : ut_traced_locations(unified->spool);

    ut_bytes_put_u32(piece, ut_unified_index(unified));
    ut_bytes_put_u32(piece, header->rank);
    ut_bytes_put_u32(piece, unified->number);
    ut_bytes_put_u32(piece, ut_unified_index(parent));
    ut_bytes_put_u32(piece, gaps_of(unified, *problem || header->mode != UT_MODE_TRACE));
    ut_bytes_put_u32(piece, header->uses_mpi && unified->number == 0);
    ut_text_put_terminated(piece, header->identity.host);
    ut_bytes_put_text(piece, problem);
    ut_bytes_put_u32(piece, count);
    ut_bytes_put(piece, *problem ? &empty : locations, count * sizeof empty);
    encode_properties(piece, unified->spool);
}

static void add_process(struct ut_process_table *table, struct ut_cursor *cursor)
{
    uint32_t index = ut_cursor_u32(cursor);

    table->failed |= index >= table->processes.count;
    if (table->failed)
        return;

    struct ut_archive_process *process = &table->processes.items[index];

    process->rank = ut_cursor_u32(cursor);
    process->number = ut_cursor_u32(cursor);
    process->parent = ut_cursor_u32(cursor);
    table->gaps |= ut_cursor_u32(cursor);
    table->uses_mpi |= ut_cursor_u32(cursor) != 0;
    process->host = ut_catalog_add_string(table->catalog, ut_cursor_text(cursor));

    const char *problem = ut_cursor_text(cursor);

    process->failed = *problem;
    if (!table->problem[0])
        snprintf(table->problem, sizeof table->problem, "%s", problem);
    process->location_count = ut_cursor_u32(cursor);
    process->first_location = table->locations.count;

    size_t size = process->location_count * sizeof(struct ut_archive_location);
    struct ut_archive_location *locations = UT_EXTEND(&table->locations, process->location_count);

    if (locations)
        ut_cursor_copy(cursor, locations, size);
    for (uint32_t i = 0; locations && i < process->location_count; i++)
        process->thread_count += UT_IS_THREAD(locations[i].kind);
    table->has_threads |= process->thread_count > 1;
    for (uint32_t left = locations ? ut_cursor_u32(cursor) : 0; left > 0; left--) {
        struct ut_archive_property property = { .process = index };

        property.key = ut_catalog_add_string(table->catalog, ut_cursor_text(cursor));
        property.value = ut_catalog_add_string(table->catalog, ut_cursor_text(cursor));
        UT_PUSH(&table->properties, property);
    }
    table->failed =
        cursor->failed || !locations || table->properties.failed || table->catalog->failed;
}

static void add_rank(const struct ut_bytes *piece, void *context)
{
    struct ut_process_table *table = context;
    struct ut_cursor cursor = ut_cursor_over(piece);

    table->failed |= piece->failed;
    while (cursor.left > 0 && !table->failed)
        add_process(table, &cursor);
}

void ut_process_table_gather(struct ut_process_table *table, struct ut_unified_rank *rank,
                             const struct ut_output *output,
                             const struct ut_archive_locations *locations)
{
    const struct ut_transport *transport = output->transport;
    struct ut_bytes piece = { 0 };
    size_t first = 0;

    *table = (struct ut_process_table){ .catalog = &rank->catalog };
    if (ut_tree_is_root(transport))
        UT_EXTEND(&table->processes, transport->size + rank->counts[UT_KIND_PROCESS]);
    UT_FOR_EACH(unified, rank->processes) {
        encode(&piece, unified, &rank->processes.items[unified->parent], output->problem,
               output->problem[0] ? NULL : locations->items + first);
        first += ut_traced_locations(unified->spool);
    }
    ut_tree_gather(transport, &piece, add_rank, table);
    ut_bytes_free(&piece);
}

void ut_process_table_free(struct ut_process_table *table)
{
    UT_VECTOR_FREE(&table->processes);
    UT_VECTOR_FREE(&table->locations);
    UT_VECTOR_FREE(&table->properties);
}
