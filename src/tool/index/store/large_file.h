/* The files of the index that grow with the trace. They are written in aligned segments, which the
 * kernel can keep in large pages. That halves the cost of both writing and reading them. */
#ifndef UT_INDEX_LARGE_FILE_H
#define UT_INDEX_LARGE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UT_SEGMENT_BYTES = 256 << 10 };

/* Threads share it. */
struct ut_large_file {
    int fd;
    bool reserves_blocks;
    _Atomic int error; /* the first errno of writing, or 0 */
    _Atomic uint64_t size;
};

/* For an empty file. A descriptor of -1 comes with its errno. */
void ut_large_file_start(struct ut_large_file *file, int fd);

/* Gives the offset of as many new segments as hold that size. */
uint64_t ut_large_file_grow(struct ut_large_file *file, size_t size);
void ut_large_file_write(struct ut_large_file *file, const void *data, size_t size,
                         uint64_t offset);

/* Ends the command if the file has become unreadable. */
void ut_large_file_read(int fd, void *data, size_t size, uint64_t offset);

#endif
