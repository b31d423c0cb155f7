/* An event file that is written a chunk at a time, with its checksum. Once it has proved large and
 * a core is idle, a second thread writes each chunk while the next one is filled. */
#ifndef UT_ARCHIVE_CHUNK_FILE_H
#define UT_ARCHIVE_CHUNK_FILE_H

#include "base/checksum.h"
#include "results/archive/spare_cores.h"

#include <semaphore.h>

enum { UT_EVENT_CHUNK = 1024 * 1024 };

/* So many bytes after a chunk's end may be written to. */
enum { UT_CHUNK_SLACK = 16 };

enum { UT_CHUNK_BUFFERS = 2 };

struct ut_chunk_file {
    int fd;
    _Atomic int error; /* the first errno, after which nothing is written */
    uint64_t size, size_limit;
    XXH64_state_t hash; /* like the size, it belongs to the thread that writes */
    uint64_t submitted; /* chunks */
    unsigned char *buffers[UT_CHUNK_BUFFERS];

    struct ut_spare_cores *cores;
    bool has_thread;
    pthread_t thread;
    uint64_t queued;                /* chunks that it has been given */
    size_t sizes[UT_CHUNK_BUFFERS]; /* 0 ends the thread */
    sem_t filled, emptied;
};

/* Gives the buffer for the first chunk, or NULL with `error` set. Close the file in either case. */
unsigned char *ut_chunk_file_open(struct ut_chunk_file *file, const char *path,
                                  struct ut_spare_cores *cores);

/* Writes the buffer that was given out last, which is full, and gives the next. */
unsigned char *ut_chunk_file_submit(struct ut_chunk_file *file);

/* Writes the first `size` bytes of that buffer, and gives the file's checksum. */
uint64_t ut_chunk_file_close(struct ut_chunk_file *file, size_t size);

#endif
