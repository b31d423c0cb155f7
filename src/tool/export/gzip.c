#include "tool/export/gzip.h"

enum { WITH_GZIP_HEADER = 16, MEMORY_LEVEL = 8, PIECE_SIZE = 16 * 1024 };

bool ut_gzip_begin(struct ut_gzip *gzip, struct ut_new_file *file)
{
    *gzip = (struct ut_gzip){ .file = file };
    return deflateInit2(&gzip->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                        MAX_WBITS + WITH_GZIP_HEADER, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
}

/* zlib has taken all its input once it leaves room in the output. */
static bool pump(struct ut_gzip *gzip, int flush)
{
    unsigned char piece[PIECE_SIZE];
    bool written;

    do {
        gzip->stream.next_out = piece;
        gzip->stream.avail_out = sizeof piece;
        written = deflate(&gzip->stream, flush) != Z_STREAM_ERROR &&
                  ut_new_file_write(gzip->file, piece, sizeof piece - gzip->stream.avail_out);
    } while (written && gzip->stream.avail_out == 0);
    gzip->stream.next_out = NULL;
    return written;
}

bool ut_gzip_drain(struct ut_gzip *gzip, struct ut_bytes *bytes)
{
    bool written = !bytes->failed;

    /* zlib counts in 32 bits. */
    for (size_t done = 0; written && done < bytes->size; done += PIECE_SIZE) {
        gzip->stream.next_in = (unsigned char *)bytes->data + done;
        gzip->stream.avail_in = (uInt)UT_MIN(bytes->size - done, PIECE_SIZE);
        written = pump(gzip, Z_NO_FLUSH);
    }
    bytes->size = 0;
    return written;
}

bool ut_gzip_end(struct ut_gzip *gzip, bool is_complete)
{
    bool written = is_complete && pump(gzip, Z_FINISH);

    deflateEnd(&gzip->stream);
    return written;
}
