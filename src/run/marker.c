#include "run/marker.h"

#include "base/entries.h"
#include "base/files.h"
#include "model/run_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MARKER_VERSION = 1, MARKER_SIZE = 512, LOCK_TRIES = 200 };

static int open_marker(const char *directory, int flags)
{
    char path[PATH_MAX];

    if (!ut_path_format(path, "%s/%s", directory, UT_MARKER_NAME))
        return -1;
    return open(path, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
}

int ut_marker_open(const char *directory)
{
    return open_marker(directory, O_RDWR | O_CREAT);
}

void ut_marker_set_batch_ids(struct ut_marker *marker, struct ut_batch_ids ids)
{
    snprintf(marker->job, sizeof marker->job, "%s", ids.job ? ids.job : "");
    snprintf(marker->step, sizeof marker->step, "%s", ids.step ? ids.step : "");
    if (ids.array && ids.array_task)
        snprintf(marker->array, sizeof marker->array, "%s_%s", ids.array, ids.array_task);
}

static size_t format_marker(char text[MARKER_SIZE], const struct ut_marker *marker)
{
    const char *const batch[][2] = { { "job", marker->job },
                                     { "step", marker->step },
                                     { "array", marker->array } };
    int size = snprintf(text, MARKER_SIZE,
                        "unitrace run %d\nid %s\nranks %" PRIu32 "\nlaunch %" PRIu64 "\n",
                        MARKER_VERSION, marker->id, marker->ranks, marker->launch_key);

    for (size_t i = 0; i < UT_COUNT_OF(batch); i++) {
        if (*batch[i][1])
            size += snprintf(text + size, MARKER_SIZE - (size_t)size, "%s %s\n", batch[i][0],
                             batch[i][1]);
    }
    return (size_t)size;
}

/* In place: another NFS client sees a file's new content when it opens it, but may go on finding
 * the old file under a name that was given to a new one. */
bool ut_marker_write(int fd, const struct ut_marker *marker)
{
    char text[MARKER_SIZE];
    size_t size = format_marker(text, marker);

    /* Where a file cannot be cut, empty lines cover the rest of the old text. */
    if (ftruncate(fd, 0) != 0) {
        memset(text + size, '\n', sizeof text - size);
        size = sizeof text;
    }
    return ut_write_at(fd, text, size, 0);
}

bool ut_marker_copy(int fd, const char *to_directory)
{
    char text[MARKER_SIZE], path[PATH_MAX];
    ssize_t size = pread(fd, text, sizeof text, 0);

    return size >= 0 && ut_path_format(path, "%s/%s", to_directory, UT_MARKER_NAME) &&
           ut_make_file(path, 0666, text, (size_t)size);
}

static const char *read_field(const char *text, const char *label, char *value, size_t size)
{
    const char *line = strstr(text, label);

    snprintf(value, size, "%s", line ? line + strlen(label) : "");
    value[strcspn(value, "\r\n")] = '\0';
    return value;
}

bool ut_directory_read_marker(const char *directory, struct ut_marker *marker)
{
    char text[MARKER_SIZE] = "", number[24];
    int fd = open_marker(directory, O_RDONLY);

    if (fd >= 0 && read(fd, text, sizeof text - 1) < 0)
        text[0] = '\0';
    read_field(text, "\nid ", marker->id, sizeof marker->id);
    read_field(text, "\njob ", marker->job, sizeof marker->job);
    read_field(text, "\nstep ", marker->step, sizeof marker->step);
    read_field(text, "\narray ", marker->array, sizeof marker->array);
    marker->ranks =
        (uint32_t)strtoul(read_field(text, "\nranks ", number, sizeof number), NULL, 10);
    marker->launch_key = strtoull(read_field(text, "\nlaunch ", number, sizeof number), NULL, 10);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

bool ut_marker_has_id(const char *directory, const char *id)
{
    struct ut_marker marker;

    return ut_directory_read_marker(directory, &marker) && strcmp(marker.id, id) == 0;
}

/* Whoever asks whether a run is live holds a shared lock for a moment; only an owner's counts. */
bool ut_marker_lock(int fd)
{
    for (int tries = 1; flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; tries++) {
        if (tries == LOCK_TRIES || flock(fd, LOCK_SH | LOCK_NB) != 0)
            return false;
        flock(fd, LOCK_UN);
        nanosleep(&(struct timespec){ .tv_nsec = 10000000 }, NULL);
    }
    return true;
}

bool ut_marker_is_locked(const char *directory)
{
    int fd = open_marker(directory, O_RDONLY);
    bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;

    if (fd >= 0)
        close(fd);
    return is_locked;
}

/* A mapping keeps the lock like a descriptor, but the program cannot close it, and a forked child
 * does not inherit it. It is never touched. */
void *ut_marker_hold(int fd)
{
    void *hold = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);

    if (hold == MAP_FAILED)
        return NULL;
    madvise(hold, 1, MADV_DONTFORK);
    return hold;
}

void ut_marker_drop(void *hold)
{
    if (hold)
        munmap(hold, 1);
}
