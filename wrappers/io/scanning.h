/* How many bytes a call of the scanf family has taken, which only the stream's position tells. The
 * kernel is asked for it once for each buffer that the stream reads. None of these changes errno.
 */
#ifndef UT_IO_SCANNING_H
#define UT_IO_SCANNING_H

#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* What a stream's buffer holds. It is all zero unless there is something to read there. */
struct ut_io_buffer {
    const char *next, *end;
    uint64_t first_bytes, last_bytes; /* these tell one filling from the next */
};

struct ut_io_scan {
    FILE *stream;
    struct ut_io_buffer buffer;
    off_t position; /* negative in a pipe */
};

/* Comes before the call. The stream stays locked until the end of the block. */
#define UT_IO_SCAN(scan, stream)                                                                   \
    struct ut_io_scan scan __attribute__((cleanup(ut_io_scan_end))) = ut_io_scan_begin(stream)

struct ut_io_scan ut_io_scan_begin(FILE *stream);
void ut_io_scan_end(const struct ut_io_scan *scan);

/* After the call. */
size_t ut_io_scanned(const struct ut_io_scan *scan);

/* After any other call that may have filled the buffer anew. The stream has a descriptor. */
void ut_io_scan_forget(const FILE *stream);

#endif
