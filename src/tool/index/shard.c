#include "tool/index/shard.h"

#include "base/files.h"

#include <errno.h>

enum { FIRST_BYTES = 512 };

static void write_at(struct ut_shard *shard, const void *data, size_t size, uint64_t offset)
{
    if (!shard->error && !ut_write_at(shard->fd, data, size, offset))
        shard->error = errno;
}

void ut_column_writer_open(struct ut_column_writer *writer, struct ut_shard *shard,
                           size_t block_bytes)
{
    *writer = (struct ut_column_writer){ .shard = shard, .block_bytes = block_bytes };
}

static void flush(struct ut_column_writer *writer)
{
    size_t size = (size_t)(writer->at - writer->buffer);

    if (size == 0)
        return;

    uint64_t offset = atomic_fetch_add(&writer->shard->size, size);

    write_at(writer->shard, writer->buffer, size, offset);
    *UT_APPEND(&writer->extents) = (struct ut_extent){ offset, size };
    writer->written += size;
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
    size_t extent = writer->extents.count;

    if (position >= start) {
        memcpy(writer->buffer + (position - start), data, size);
        return;
    }
    while (position < start)
        start -= writer->extents.items[--extent].size;
    write_at(writer->shard, data, size, writer->extents.items[extent].offset + position - start);
}

void ut_column_writer_close(struct ut_column_writer *writer, struct ut_extents *extents)
{
    flush(writer);
    UT_FOR_EACH(extent, writer->extents)
        *UT_APPEND(extents) = *extent;
    UT_VECTOR_FREE(&writer->extents);
    free(writer->buffer);
}

void ut_index_read_at(int fd, void *data, size_t size, uint64_t offset)
{
    if (!ut_read_at(fd, data, size, offset)) {
        ut_say("cannot read the trace's index: %s", strerror(errno));
        _Exit(EXIT_FAILURE);
    }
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

        ut_index_read_at(reader->fd, reader->buffer + held, more,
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
