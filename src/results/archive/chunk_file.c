#include "results/archive/chunk_file.h"

#include "base/files.h"
#include "base/guest.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LARGE_FILE = 4 * 1024 * 1024 };

/* The buffers are whole pages, since the kernel copies faster from aligned memory. */
enum { BUFFER_BYTES = UT_EVENT_CHUNK + UT_CHUNK_SLACK };

unsigned char *ut_chunk_file_open(struct ut_chunk_file *file, const char *path,
                                  struct ut_spare_cores *cores)
{
    struct rlimit limit;

    *file = (struct ut_chunk_file){ .cores = cores };
    file->size_limit = getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
    XXH64_reset(&file->hash, 0);
    file->fd = TEMP_FAILURE_RETRY(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (file->fd < 0)
        file->error = errno;
    else if (!(file->buffers[0] = ut_pages_alloc(BUFFER_BYTES)))
        file->error = ENOMEM;
    return file->buffers[0];
}

/* A write past the limit would raise SIGXFSZ. */
static void write_chunk(struct ut_chunk_file *file, const unsigned char *chunk, size_t size)
{
    if (file->error)
        return;
    XXH64_update(&file->hash, chunk, size);
    if (file->size + size > file->size_limit)
        file->error = EFBIG;
    else if (!ut_write_at(file->fd, chunk, size, file->size))
        file->error = errno;
    file->size += size;
}

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static void *write_queued(void *context)
{
    struct ut_chunk_file *file = context;

    ut_mute(true);
    for (uint64_t chunk = 0;; chunk++) {
        wait_for(&file->filled);

        size_t size = file->sizes[chunk % UT_CHUNK_BUFFERS];

        if (size == 0)
            return NULL;
        write_chunk(file, file->buffers[chunk % UT_CHUNK_BUFFERS], size);
        sem_post(&file->emptied);
    }
}

static bool start_thread(struct ut_chunk_file *file)
{
    for (size_t i = 1; i < UT_CHUNK_BUFFERS; i++) {
        if (!file->buffers[i] && !(file->buffers[i] = ut_pages_alloc(BUFFER_BYTES)))
            return false;
    }
    sem_init(&file->filled, 0, 0);
    sem_init(&file->emptied, 0, UT_CHUNK_BUFFERS - 1);
    return ut_spare_cores_start(file->cores, &file->thread, write_queued, file);
}

static void queue(struct ut_chunk_file *file, size_t size)
{
    file->sizes[file->queued++ % UT_CHUNK_BUFFERS] = size;
    sem_post(&file->filled);
}

static void submit(struct ut_chunk_file *file, size_t size)
{
    if (file->has_thread) {
        queue(file, size);
        wait_for(&file->emptied);
    } else {
        write_chunk(file, file->buffers[0], size);
    }
    file->submitted++;
}

unsigned char *ut_chunk_file_submit(struct ut_chunk_file *file)
{
    if (!file->has_thread && file->submitted >= LARGE_FILE / UT_EVENT_CHUNK &&
        file->cores->idle > 0)
        file->has_thread = start_thread(file);
    submit(file, UT_EVENT_CHUNK);
    return file->buffers[file->queued % UT_CHUNK_BUFFERS];
}

uint64_t ut_chunk_file_close(struct ut_chunk_file *file, size_t size)
{
    if (size > 0)
        submit(file, size);
    if (file->has_thread) {
        queue(file, 0);
        pthread_join(file->thread, NULL);
        ut_spare_cores_release(file->cores);
    }
    /* NFS tells of a full disk or a quota only now. */
    if (file->fd >= 0 && close(file->fd) != 0 && !file->error)
        file->error = errno;
    for (size_t i = 0; i < UT_CHUNK_BUFFERS && file->buffers[i]; i++)
        ut_pages_free(file->buffers[i], BUFFER_BYTES);
    return XXH64_digest(&file->hash);
}
