#include "tool/index/graph.h"

#include <unistd.h>

#define GRAPH_FILE "graph"
#define TABLE_FILE "graph-blocks"

static bool load(struct ut_graph *graph, const struct ut_index *index)
{
    struct ut_bytes table = { 0 };
    bool has_table = ut_cache_load(&index->cache, TABLE_FILE, &table);
    struct ut_cursor cursor = ut_cursor_over(&table);

    ut_cursor_copy(&cursor, &graph->facts, sizeof graph->facts);
    if (has_table && graph->facts.scan == ut_index_identity(index) &&
        (graph->file.fd = ut_cache_reopen(&index->cache, GRAPH_FILE, graph->facts.seal)) >= 0)
        UT_LOAD_VECTOR(&cursor, &graph->blocks);
    ut_bytes_free(&table);
    return graph->file.fd >= 0;
}

void ut_graph_open(struct ut_graph *graph, const struct ut_index *index)
{
    *graph = (struct ut_graph){ .file.fd = -1,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .has_grown = PTHREAD_COND_INITIALIZER };
    if ((graph->is_complete = load(graph, index)))
        return;
    graph->facts = (struct ut_graph_facts){ ut_index_identity(index), .is_paired = true };
    ut_large_file_start(&graph->file, ut_cache_create(&index->cache, GRAPH_FILE));
}

void ut_graph_close(struct ut_graph *graph)
{
    if (graph->file.fd >= 0)
        close(graph->file.fd);
    UT_VECTOR_FREE(&graph->blocks);
}

/* A block fills its segments, except in a small graph. */
static void write_block(struct ut_graph *graph, struct ut_graph_block block, const char *data)
{
    bool is_small = block.offset == 0 && block.size < UT_SEGMENT_BYTES / 2;

    ut_large_file_write(&graph->file, data,
                        is_small ? block.size : UT_ROUND_UP(block.size, UT_SEGMENT_BYTES),
                        block.offset);
}

static void flush(struct ut_graph_writer *writer, bool is_last)
{
    struct ut_graph *graph = writer->graph;
    struct ut_bytes full = writer->buffer;
    size_t used = writer->at ? (size_t)(writer->at - full.data) : 0;
    struct ut_graph_block block = { ut_large_file_grow(&graph->file, used), used, writer->base_ns,
                                    writer->span };

    pthread_mutex_lock(&graph->lock);
    if (graph->waiting && used > 0) {
        writer->buffer = graph->waiting->buffer;
        graph->waiting->buffer = full;
    } else {
        pthread_mutex_unlock(&graph->lock);
        write_block(graph, block, full.data);
        pthread_mutex_lock(&graph->lock);
    }
    if (!graph->file.error && used > 0)
        *UT_APPEND(&graph->blocks) = block;
    graph->waiting = NULL;
    graph->is_complete = is_last;
    pthread_cond_broadcast(&graph->has_grown);
    pthread_mutex_unlock(&graph->lock);
    writer->base_ns = writer->now;
    writer->span = UT_NO_SPAN;
}

void ut_graph_next_block(struct ut_graph_writer *writer, size_t size)
{
    flush(writer, false);
    size = UT_ROUND_UP(size, UT_SEGMENT_BYTES);
    if (writer->buffer.size < size)
        ut_must(ut_bytes_extend(&writer->buffer, size - writer->buffer.size));
    writer->at = writer->buffer.data;
    writer->end = writer->at + size;
}

void ut_graph_finish(struct ut_graph_writer *writer)
{
    flush(writer, true);
    ut_bytes_free(&writer->buffer);
}

void ut_graph_store(struct ut_graph *graph, const struct ut_index *index)
{
    struct ut_bytes table = { 0 };

    graph->facts.seal = ut_cache_seal(graph->file.fd);
    ut_bytes_put(&table, &graph->facts, sizeof graph->facts);
    UT_STORE_VECTOR(&table, graph->blocks);
    ut_cache_save(&index->cache, TABLE_FILE, &table);
    ut_bytes_free(&table);
}

bool ut_graph_read_block(struct ut_graph_reader *reader, size_t number)
{
    struct ut_graph *graph = reader->graph;
    const char *own = reader->buffer.data;
    struct ut_graph_block block = { 0 };

    pthread_mutex_lock(&graph->lock);
    while (number >= graph->blocks.count && !graph->is_complete) {
        graph->waiting = reader;
        pthread_cond_wait(&graph->has_grown, &graph->lock);
    }
    if (number < graph->blocks.count)
        block = graph->blocks.items[number];
    pthread_mutex_unlock(&graph->lock);
    if (block.size == 0)
        return false;
    if (reader->buffer.data != own) {
        write_block(graph, block, reader->buffer.data);
    } else {
        if (reader->buffer.size < block.size)
            ut_must(ut_bytes_extend(&reader->buffer, block.size - reader->buffer.size));
        ut_large_file_read(graph->file.fd, reader->buffer.data, block.size, block.offset);
    }
    reader->at = reader->ahead = reader->buffer.data;
    reader->end = reader->at + block.size;
    reader->base_ns = block.base_ns;
    reader->next_block = number + 1;
    return true;
}
