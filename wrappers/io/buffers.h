/* Whether a stream's buffer alone will serve a call. The pointers are part of glibc's ABI, because
 * programs have getc_unlocked and putc_unlocked inline. If another thread uses the stream too, an
 * answer may be out of date, which costs a call its time but not its bytes. */
#ifndef UT_IO_BUFFERS_H
#define UT_IO_BUFFERS_H

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* A stream that is not fully buffered never has room. */
UT_INLINE bool ut_buffer_takes(const FILE *stream, size_t bytes)
{
    uintptr_t next = (uintptr_t)stream->_IO_write_ptr, end = (uintptr_t)stream->_IO_write_end;

    return next < end && bytes <= end - next;
}

UT_INLINE bool ut_buffer_holds(const FILE *stream, size_t bytes)
{
    uintptr_t next = (uintptr_t)stream->_IO_read_ptr, end = (uintptr_t)stream->_IO_read_end;

    return next < end && bytes <= end - next;
}

/* A line ends at the delimiter, or after `most` bytes. */
UT_INLINE bool ut_buffer_holds_line(FILE *stream, int delimiter, size_t most)
{
    if (ut_buffer_holds(stream, most))
        return true;
    /* Without the lock, the two pointers may belong to different buffers. */
    if (ftrylockfile(stream) != 0)
        return false;

    bool holds =
        ut_buffer_holds(stream, 1) && memchr(stream->_IO_read_ptr, delimiter,
                                             (size_t)(stream->_IO_read_end - stream->_IO_read_ptr));

    funlockfile(stream);
    return holds;
}

#endif
