#include "scanning.h"

#include "base/guest.h"
#include "base/trie.h"
#include "code/next.h"
#include "handles.h"

#include <errno.h>

/* Where the last scan of a descriptor's stream has ended. The stream's lock guards it. */
struct last_scan {
    struct ut_trie_entry entry;
    _Atomic(const FILE *) stream; /* NULL if the rest is out of date; cleared without the lock */
    unsigned generation;
    struct ut_io_buffer buffer;
    off_t position;
};

static struct ut_trie last_scans;

/* After some calls of ungetc, glibc reads from a second area for a while. */
UT_UNWATCHED static struct ut_io_buffer buffer_of(const FILE *stream)
{
    const char *start = stream->_IO_read_base, *end = stream->_IO_read_end;
    struct ut_io_buffer buffer = { stream->_IO_read_ptr, end, 0, 0 };

    if (!start || start != stream->_IO_buf_base || end <= start ||
        stream->_IO_write_ptr != stream->_IO_write_base)
        return (struct ut_io_buffer){ 0 };
    if ((size_t)(end - start) >= sizeof(uint64_t)) {
        __builtin_memcpy(&buffer.first_bytes, start, sizeof(uint64_t));
        __builtin_memcpy(&buffer.last_bytes, end - sizeof(uint64_t), sizeof(uint64_t));
    }
    return buffer;
}

/* It is wrong only if a whole buffer was read in between, and the new one begins and ends as the
 * old one did. The bytes in between are then counted at the next filling. */
static bool seems_same_filling(const struct ut_io_buffer *before, const struct ut_io_buffer *after)
{
    return before->end && before->end == after->end && before->next <= after->next &&
           before->first_bytes == after->first_bytes && before->last_bytes == after->last_bytes;
}

/* A very short buffer, such as that of an unbuffered stream, is too easily like the last. */
static bool is_same_filling(const struct ut_io_buffer *before, const struct ut_io_buffer *after)
{
    return (before->first_bytes | before->last_bytes) && seems_same_filling(before, after);
}

static off_t position_in(FILE *stream)
{
    int saved_errno = errno;
    off_t position = ftello(stream);

    errno = saved_errno;
    return position;
}

static off_t moved_on(off_t position, const struct ut_io_buffer *before,
                      const struct ut_io_buffer *after)
{
    return position < 0 ? position : position + (after->next - before->next);
}

UT_UNWATCHED static struct last_scan *last_scan_of(const FILE *stream)
{
    return ut_trie_find(&last_scans, (unsigned)stream->_fileno);
}

static UT_NOINLINE struct last_scan *add_last_scan(const FILE *stream)
{
    struct ut_guest guest;

    ut_guest_begin(&guest);

    struct last_scan *last = ut_trie_obtain(&last_scans, (unsigned)stream->_fileno, sizeof *last);

    ut_guest_end(&guest);
    return last;
}

/* ThreadSanitizer does not know that the stream's lock is one. */
UT_UNWATCHED struct ut_io_scan ut_io_scan_begin(FILE *stream)
{
    flockfile(stream);

    const struct last_scan *last = last_scan_of(stream);
    struct ut_io_buffer buffer = buffer_of(stream), known = last ? last->buffer : buffer;
    bool is_known = last && last->stream == stream && last->generation == ut_io_generation &&
                    is_same_filling(&known, &buffer);

    return (struct ut_io_scan){ stream, buffer,
                                is_known ? moved_on(last->position, &known, &buffer)
                                         : position_in(stream) };
}

void ut_io_scan_end(const struct ut_io_scan *scan)
{
    funlockfile(scan->stream);
}

UT_UNWATCHED size_t ut_io_scanned(const struct ut_io_scan *scan)
{
    FILE *stream = scan->stream;
    struct ut_io_buffer before = scan->buffer, after = buffer_of(stream);
    bool is_same = is_same_filling(&before, &after);
    off_t position = is_same || scan->position < 0 ? moved_on(scan->position, &before, &after)
                                                   : position_in(stream);
    struct last_scan *last = last_scan_of(stream);

    if (last || (last = add_last_scan(stream))) {
        last->generation = ut_io_generation;
        last->buffer = after;
        last->position = position;
        atomic_store_explicit(&last->stream, stream, memory_order_relaxed);
    }
    if (scan->position >= 0)
        return (size_t)UT_MAX(position - scan->position, 0);
    if (seems_same_filling(&before, &after))
        return (size_t)(after.next - before.next);
    /* A pipe cannot tell whether there were further buffers between these two. */
    return (size_t)(before.end - before.next) +
           (size_t)(after.end ? after.next - stream->_IO_read_base : 0);
}

UT_UNWATCHED void ut_io_scan_forget(const FILE *stream)
{
    struct last_scan *last = last_scan_of(stream);

    if (last)
        atomic_store_explicit(&last->stream, NULL, memory_order_relaxed);
}
