#include "tool/trace/event_file.h"

#include "base/files.h"

#include <unistd.h>

bool ut_event_file_open(struct ut_event_file *file, const struct ut_trace *trace,
                        uint64_t location_ref, struct ut_reading reading, enum ut_file_flaw flaw)
{
    *file = (struct ut_event_file){ .trace = trace, .fd = -1 };
    ut_suffix_of(file->suffix, location_ref, "evt");
    if (flaw == UT_FILE_ALTERED || trace->event_chunk_bytes == 0 ||
        (file->fd = ut_trace_open_file(trace, file->suffix, &file->size)) < 0)
        return false;
    file->is_cut = flaw == UT_FILE_CUT || !ut_may_be_whole(file->fd, file->size);
    if (file->is_cut)
        file->size -= file->size % trace->event_chunk_bytes;
    else
        file->checksum = ut_listed_checksum(trace, file->suffix);
    XXH64_reset(&file->hash, 0);
    file->capacity = file->usual_capacity = UT_MIN(reading.buffer_bytes, file->size);
    file->at = file->end = file->buffer = ut_must(malloc(file->capacity + UT_EVENT_FILE_SLACK));
    if (!reading.keeps_files_open) {
        close(file->fd);
        file->fd = -1;
    }
    return file->size > 0;
}

static bool read_on(struct ut_event_file *file, unsigned char *data, size_t size)
{
    uint64_t file_size;
    int fd = file->fd >= 0 ? file->fd : ut_trace_open_file(file->trace, file->suffix, &file_size);
    bool is_read = fd >= 0 && ut_read_at(fd, data, size, file->offset);

    if (fd != file->fd)
        close(fd);
    if (!is_read)
        return false;
    if (file->checksum)
        XXH64_update(&file->hash, data, size);
    file->offset += size;
    return true;
}

/* The buffer is larger than usual only while it holds a long record. */
bool ut_event_file_fetch(struct ut_event_file *file, uint64_t bytes)
{
    size_t held = (size_t)(file->end - file->at), rest = held + (file->chunk_end - file->offset);

    if (bytes <= held || bytes > rest)
        return bytes <= held;

    size_t capacity = UT_MAX(bytes, file->usual_capacity);
    size_t more = UT_MIN(capacity, rest) - held;

    memmove(file->buffer, file->at, held);
    if (capacity != file->capacity)
        file->buffer = ut_must(realloc(file->buffer, capacity + UT_EVENT_FILE_SLACK));
    file->capacity = capacity;

    bool is_read = read_on(file, file->buffer + held, more);

    held += is_read ? more : 0;
    memset(file->buffer + held, 0, UT_EVENT_FILE_SLACK);
    file->at = file->buffer;
    file->end = file->buffer + held;
    return is_read;
}

/* The checksum covers the bytes that are skipped too. */
static bool skip_rest_of_chunk(struct ut_event_file *file)
{
    if (!file->checksum)
        file->offset = file->chunk_end;
    for (file->at = file->end; file->offset < file->chunk_end; file->at = file->end) {
        if (!ut_event_file_fetch(file, 1))
            return false;
    }
    return true;
}

bool ut_event_file_next_chunk(struct ut_event_file *file)
{
    if (!skip_rest_of_chunk(file))
        return false;
    file->chunk_end = UT_MIN(file->offset + file->trace->event_chunk_bytes, file->size);
    if (!ut_event_file_fetch(file, UT_CHUNK_HEADER_BYTES) || file->at[0] != UT_CHUNK_MARK ||
        (file->at[1] != UT_LITTLE_ENDIAN_MARK && file->at[1] != UT_BIG_ENDIAN_MARK))
        return false;
    file->is_big_endian = file->at[1] == UT_BIG_ENDIAN_MARK;
    file->at += UT_CHUNK_HEADER_BYTES;
    return true;
}

bool ut_event_file_is_altered(struct ut_event_file *file)
{
    file->chunk_end = file->size;
    return file->checksum &&
           !(skip_rest_of_chunk(file) && XXH64_digest(&file->hash) == *file->checksum);
}

void ut_event_file_close(struct ut_event_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    free(file->buffer);
}
