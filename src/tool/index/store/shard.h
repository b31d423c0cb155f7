/* A file of the index. Many columns grow in it side by side, each as a list of extents. */
#ifndef UT_INDEX_SHARD_H
#define UT_INDEX_SHARD_H

#include "base/must.h"
#include "tool/index/store/large_file.h"
#include "tool/index/store/numbers.h"

/* One thread's access to a shard. It fills one segment at a time, with parts of any columns. */
struct ut_shard_writer {
    struct ut_large_file *file;
    char *segment; /* NULL until it is needed */
    uint64_t offset;
    size_t used;
};

/* Writes the last segment out. */
void ut_shard_writer_close(struct ut_shard_writer *shard);

struct ut_extent {
    uint64_t offset, size;
};

struct ut_extents UT_VECTOR(struct ut_extent);

struct ut_column_writer {
    char *at, *end, *buffer;
    struct ut_shard_writer *shard;
    size_t block_bytes; /* at which the buffer is written out */
    uint64_t written;
    struct ut_extents extents;
};

void ut_column_writer_open(struct ut_column_writer *writer, struct ut_shard_writer *shard,
                           size_t block_bytes);
void ut_column_make_room(struct ut_column_writer *writer, size_t size);

/* The place for the next bytes. The caller then moves `at` past them. */
UT_INLINE char *ut_column_room(struct ut_column_writer *writer, size_t size)
{
    if (UT_UNLIKELY((size_t)(writer->end - writer->at) < size))
        ut_column_make_room(writer, size);
    return writer->at;
}

static inline uint64_t ut_column_position(const struct ut_column_writer *writer, const char *at)
{
    return writer->written + (uint64_t)(at - writer->buffer);
}

void ut_column_put(struct ut_column_writer *writer, const void *data, size_t size);

/* Overwrites bytes that were put into one room. */
void ut_column_patch(struct ut_column_writer *writer, uint64_t position, const void *data,
                     size_t size);

/* Writes the rest out, and moves the extents to the end of a list. */
void ut_column_writer_close(struct ut_column_writer *writer, struct ut_extents *extents);

struct ut_column_reader {
    const char *at, *end;
    char *buffer;
    size_t capacity;
    int fd;
    const struct ut_extent *extent, *extents_end; /* those that are left */
    uint64_t done;                                /* bytes of the first of those */
};

void ut_column_reader_open(struct ut_column_reader *reader, int fd, const struct ut_extent *extents,
                           size_t count, size_t buffer_bytes);
/* Only before the first byte is read. */
void ut_column_reader_skip(struct ut_column_reader *reader, uint64_t bytes);
void ut_column_refill(struct ut_column_reader *reader, size_t size);

/* Has the next bytes at `at`, as far as the column goes. False at its end. */
UT_INLINE bool ut_column_has(struct ut_column_reader *reader, size_t size)
{
    if (UT_UNLIKELY((size_t)(reader->end - reader->at) < size))
        ut_column_refill(reader, size);
    return reader->at < reader->end;
}

void ut_column_take(struct ut_column_reader *reader, void *data, size_t size);
void ut_column_reader_close(struct ut_column_reader *reader);

#endif
