/* Writes a gzip stream to a new file. A function that fails has met the file's error, or run out of
 * memory. */
#ifndef UT_GZIP_H
#define UT_GZIP_H

#include "tool/export/new_file.h"

#include <zlib.h>

struct ut_gzip {
    z_stream stream;
    struct ut_new_file *file;
};

/* End the stream in either case. The struct must not move. */
bool ut_gzip_begin(struct ut_gzip *gzip, struct ut_new_file *file);

/* Empties the buffer, and fails if that has. */
bool ut_gzip_drain(struct ut_gzip *gzip, struct ut_bytes *bytes);

/* Writes the rest if the stream is complete, and frees it. */
bool ut_gzip_end(struct ut_gzip *gzip, bool is_complete);

#endif
