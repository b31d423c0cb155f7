#include "tool/index/store/shard.h"

#include "base/amounts.h"

enum { FIRST_BYTES = 512 };

static void write_segment(struct ut_shard_writer *shard)
{
    ut_large_file_write(shard->file, shard->segment, shard->used, shard->offset);
    shard->used = 0;
}

void ut_shard_writer_close(struct ut_shard_writer *shard)
{
    write_segment(shard);
    free(shard->segment);
}

/* Takes as much as its segment has room for. */
static struct ut_extent append(struct ut_shard_writer *shard, const char *data, size_t size)
{
    if (!shard->segment)
        shard->segment = ut_must(malloc(UT_SEGMENT_BYTES));
    if (shard->used == 0)
        shard->offset = ut_large_file_grow(shard->file, UT_SEGMENT_BYTES);

    struct ut_extent extent = { shard->offset + shard->used,
                                UT_MIN(size, UT_SEGMENT_BYTES - shard->used) };

    memcpy(shard->segment + shard->used, data, extent.size);
    if ((shard->used += extent.size) == UT_SEGMENT_BYTES)
        write_segment(shard);
    return extent;
}

/* The bytes must lie within one extent. */
static void overwrite(struct ut_shard_writer *shard, const char *data, size_t size, uint64_t offset)
{
    if (offset - shard->offset < shard->used)
        memcpy(shard->segment + (offset - shard->offset), data, size);
    else
        ut_large_file_write(shard->file, data, size, offset);
}

void ut_column_writer_open(struct ut_column_writer *writer, struct ut_shard_writer *shard,
                           size_t block_bytes)
{
    *writer = (struct ut_column_writer){ .shard = shard, .block_bytes = block_bytes };
}

static void flush(struct ut_column_writer *writer)
{
    for (const char *at = writer->buffer; at < writer->at; at += UT_LAST(writer->extents).size)
        *UT_APPEND(&writer->extents) = append(writer->shard, at, (size_t)(writer->at - at));
    writer->written = ut_column_position(writer, writer->at);
    writer->at = writer->buffer;
}

void ut_column_make_room(struct ut_column_writer *writer, size_t size)
{
    size_t capacity = (size_t)(writer->end - writer->buffer);

    if (capacity >= writer->block_bytes)
        flush(writer);

    size_t used = (size_t)(writer->at - writer->buffer);

    if (used + size <= capacity)
        return;
    capacity = UT_MAX(UT_MIN(UT_MAX(8 * capacity, FIRST_BYTES), writer->block_bytes), used + size);
    writer->buffer = ut_must(realloc(writer->buffer, capacity + UT_NUMBER_BYTES));
    writer->at = writer->buffer + used;
    writer->end = writer->buffer + capacity;
}

void ut_column_put(struct ut_column_writer *writer, const void *data, size_t size)
{
    if (size > 0) {
        memcpy(ut_column_room(writer, size), data, size);
        writer->at += size;
    }
}

void ut_column_patch(struct ut_column_writer *writer, uint64_t position, const void *data,
                     size_t size)
{
    uint64_t start = writer->written;

    if (position >= start) {
        memcpy(writer->buffer + (position - start), data, size);
        return;
    }
    for (size_t i = writer->extents.count; size > 0;) {
        const struct ut_extent *extent = &writer->extents.items[--i];
        size_t before = ut_minus(start -= extent->size, position);

        if (before < size) {
            overwrite(writer->shard, (const char *)data + before, size - before,
                      extent->offset + position + before - start);
            size = before;
        }
    }
}

void ut_column_writer_close(struct ut_column_writer *writer, struct ut_extents *extents)
{
    flush(writer);
    UT_FOR_EACH(extent, writer->extents)
        *UT_APPEND(extents) = *extent;
    UT_VECTOR_FREE(&writer->extents);
    free(writer->buffer);
}

void ut_column_reader_open(struct ut_column_reader *reader, int fd, const struct ut_extent *extents,
                           size_t count, size_t buffer_bytes)
{
    uint64_t size = 0;

    for (size_t i = 0; i < count && size < buffer_bytes; i++)
        size += extents[i].size;
    *reader = (struct ut_column_reader){ .capacity = UT_MIN(size, buffer_bytes), .fd = fd };
    reader->at = reader->end = reader->buffer = UT_NEW(char, reader->capacity + UT_NUMBER_BYTES);
    reader->extent = extents;
    reader->extents_end = count > 0 ? extents + count : extents;
}

void ut_column_reader_skip(struct ut_column_reader *reader, uint64_t bytes)
{
    while (reader->extent < reader->extents_end && bytes >= reader->extent->size)
        bytes -= reader->extent++->size;
    reader->done = bytes;
}

void ut_column_refill(struct ut_column_reader *reader, size_t size)
{
    size_t held = (size_t)(reader->end - reader->at);

    if (reader->extent == reader->extents_end)
        return;
    memmove(reader->buffer, reader->at, held);
    if (size > reader->capacity) {
        reader->capacity = size;
        reader->buffer = ut_must(realloc(reader->buffer, size + UT_NUMBER_BYTES));
    }
    while (held < size && reader->extent < reader->extents_end) {
        size_t more = UT_MIN(reader->capacity - held, reader->extent->size - reader->done);

        ut_large_file_read(reader->fd, reader->buffer + held, more,
                           reader->extent->offset + reader->done);
        held += more;
        if ((reader->done += more) == reader->extent->size)
            reader->extent++, reader->done = 0;
    }
    reader->at = reader->buffer;
    reader->end = reader->buffer + held;
}

void ut_column_take(struct ut_column_reader *reader, void *data, size_t size)
{
    if (size > 0 && ut_column_has(reader, size)) {
        memcpy(data, reader->at, size);
        reader->at += size;
    }
}

void ut_column_reader_close(struct ut_column_reader *reader)
{
    free(reader->buffer);
    *reader = (struct ut_column_reader){ 0 };
}
