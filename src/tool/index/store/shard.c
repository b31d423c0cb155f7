#include "tool/index/store/shard.h"

#include "base/files.h"

#include <errno.h>
#include <sys/uio.h>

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

void ut_columns_flush(struct ut_column_writer *writers, int count)
{
    struct ut_shard *shard = writers->shard;
    struct iovec parts[count];
    size_t all = 0;

    for (int i = 0; i < count; i++) {
        parts[i] = (struct iovec){ writers[i].buffer, (size_t)(writers[i].at - writers[i].buffer) };
        all += parts[i].iov_len;
    }
    if (all == 0)
        return;

    uint64_t offset = atomic_fetch_add(&shard->size, all);
    bool is_written =
        shard->error || pwritev(shard->fd, parts, count, (off_t)offset) == (ssize_t)all;

    for (int i = 0; i < count; i++) {
        size_t size = parts[i].iov_len;

        if (size == 0)
            continue;
        if (!is_written)
            write_at(shard, writers[i].buffer, size, offset);
        *UT_APPEND(&writers[i].extents) = (struct ut_extent){ offset, size };
        writers[i].written += size;
        writers[i].at = writers[i].buffer;
        offset += size;
    }
}

void ut_column_make_room(struct ut_column_writer *writer, size_t size)
{
    size_t capacity = (size_t)(writer->end - writer->buffer);

    if (capacity >= writer->block_bytes)
        ut_columns_flush(writer, 1);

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
    ut_columns_flush(writer, 1);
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
