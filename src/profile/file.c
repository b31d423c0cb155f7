#include "profile/file.h"

#include "base/files.h"
#include "model/run_files.h"
#include "profile/header.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROOM_FOR_JOB = 192 * 1024, ROOM_PER_RANK = 32 * 1024, MOST_ROOM = 64 * 1024 * 1024 };

static int open_entry(const struct ut_profile_file *file, const char *name, int flags)
{
    char path[PATH_MAX];

    if (!ut_path_format(path, "%s/%s", file->directory, name))
        return -1;
    return open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | flags, 0666);
}

static void check(struct ut_profile_file *file, bool succeeded)
{
    if (!succeeded && file->error == 0)
        file->error = errno;
}

static bool write_sections(struct ut_profile_file *file, int fd, const struct ut_bytes *sections)
{
    errno = ENOMEM;
    if (sections->failed || !ut_write_at(fd, sections->data, sections->size,
                                         sizeof(struct ut_profile_header) + file->size))
        return false;
    XXH64_update(&file->checksum, sections->data, sections->size);
    file->size += sections->size;
    return true;
}

static bool write_header(const struct ut_profile_file *file, int fd, uint64_t pending_size)
{
    struct ut_profile_header header =
        ut_profile_header_make(file->size, pending_size, XXH64_digest(&file->checksum));

    return ut_write_at(fd, &header, sizeof header, 0);
}

/* Cuts off what follows the sections, and makes the header agree with them. */
static bool seal(const struct ut_profile_file *file, int fd)
{
    off_t size = (off_t)(sizeof(struct ut_profile_header) + file->size);
    struct stat status;

    return ((fstat(fd, &status) == 0 && status.st_size <= size) || ftruncate(fd, size) == 0) &&
           write_header(file, fd, 0);
}

void ut_profile_file_reserve(const char *directory, uint32_t ranks)
{
    int fd = open_entry(&(struct ut_profile_file){ .directory = directory }, UT_PROFILE_DRAFT_NAME,
                        O_CREAT);

    if (fd < 0)
        return;
    /* Only where the room that is left over can be cut off again. */
    if (ftruncate(fd, 0) == 0)
        ut_reserve_blocks(fd, 0, UT_MIN(ROOM_FOR_JOB + (size_t)ranks * ROOM_PER_RANK, MOST_ROOM));
    close(fd);
}

void ut_profile_file_open(struct ut_profile_file *file, const char *directory)
{
    *file = (struct ut_profile_file){ .directory = directory, .fd = -1 };
    XXH64_reset(&file->checksum, 0);
    if (directory) {
        file->fd = open_entry(file, UT_PROFILE_DRAFT_NAME, O_CREAT);
        check(file, file->fd >= 0);
    }
}

void ut_profile_file_write(struct ut_profile_file *file, const struct ut_bytes *sections)
{
    if (file->fd >= 0 && file->error == 0)
        check(file, write_sections(file, file->fd, sections));
}

bool ut_profile_file_publish(struct ut_profile_file *file)
{
    char draft[PATH_MAX], final[PATH_MAX];

    if (file->fd < 0)
        return false;
    check(file, seal(file, file->fd));
    check(file, close(file->fd) == 0); /* NFS reports a full disk only here */
    file->fd = -1;
    ut_path_format(draft, "%s/%s", file->directory, UT_PROFILE_DRAFT_NAME);
    ut_path_format(final, "%s/%s", file->directory, UT_PROFILE_NAME);
    check(file, file->error != 0 || rename(draft, final) == 0);
    if (file->error != 0)
        unlink(draft);
    return file->error == 0;
}

int ut_profile_file_reopen(const struct ut_profile_file *file)
{
    return open_entry(file, UT_PROFILE_NAME, 0);
}

void ut_profile_file_append(struct ut_profile_file *file, int fd, const struct ut_bytes *sections)
{
    /* In place, since the disk may have no room for a copy. The header announces the new bytes
     * first, so that the profile is sound at whichever step the process is killed. */
    if (!sections->failed && write_header(file, fd, sections->size)) {
        write_sections(file, fd, sections);
        check(file, seal(file, fd));
    }
}
