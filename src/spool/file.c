#include "spool/file.h"

#include "base/descriptors.h"
#include "base/files.h"
#include "base/syscalls.h"
#include "run/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_high(const char *path, int flags)
{
    return ut_open_high(path, flags | O_RDWR | O_NOFOLLOW);
}

static bool holds_file(const struct ut_spool_file *file)
{
    struct stat status;

    return ut_sys_fstat(file->fd, &status) == 0 && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

bool ut_spool_file_create(struct ut_spool_file *file, const char *directory, const char *name,
                          const char *suffix)
{
    struct stat status;

    if (!ut_path_format(file->path, "%s/%s%s", directory, name, suffix))
        return false;
    unlink(file->path);
    file->fd = open_high(file->path, O_CREAT | O_EXCL);
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return false;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    file->exists = true;
    return true;
}

int ut_spool_file_descriptor(struct ut_spool_file *file)
{
    if (!file->exists) {
        errno = ENOENT;
        return -1;
    }
    if (!holds_file(file)) {
        file->fd = open_high(file->path, 0);
        if (file->fd >= 0 && !holds_file(file)) {
            ut_sys_close(file->fd);
            file->fd = -1;
            errno = ESTALE;
        }
    }
    return file->fd;
}

/* It leaves the name that this process would use again after an exec. */
static bool link_to(struct ut_spool_file *file, const char *name, const char *suffix,
                    const char *run_id)
{
    static char lasting[PATH_MAX];

    if (!ut_path_format(lasting, "%.*s%s%s-%s%s", (int)(basename(file->path) - file->path),
                        file->path, UT_EARLY_SPOOL_PREFIX, run_id, name, suffix) ||
        symlink(lasting, file->link) != 0)
        return false;
    if (rename(file->path, lasting) != 0) {
        unlink(file->link);
        return false;
    }
    memcpy(file->path, lasting, sizeof file->path);
    return true;
}

bool ut_spool_file_join(struct ut_spool_file *file, const char *directory, const char *name,
                        const char *suffix, bool may_move, const char *run_id)
{
    if (!file->exists)
        return true;
    if (file->link[0])
        unlink(file->link);
    if (ut_path_format(file->link, "%s/%s%s", directory, name, suffix)) {
        if (may_move && rename(file->path, file->link) == 0) {
            memcpy(file->path, file->link, sizeof file->path);
            file->link[0] = '\0';
            return true;
        }
        if (link_to(file, name, suffix, run_id))
            return true;
    }
    file->link[0] = '\0';
    return false;
}

int ut_spool_draft_open(char draft[PATH_MAX], const char *path)
{
    if (!ut_path_format(draft, "%s.draft", path))
        return -1;
    unlink(draft);
    return open_high(draft, O_CREAT | O_EXCL);
}

bool ut_spool_draft_end(int fd, bool is_whole, const char *draft, const char *path)
{
    int cause = errno;

    if (fd < 0)
        return false;
    if (close(fd) == 0 && is_whole && rename(draft, path) == 0)
        return true;
    cause = is_whole ? errno : cause;
    unlink(draft);
    errno = cause;
    return false;
}

bool ut_spool_copy_file(int fd, const char *path)
{
    char draft[PATH_MAX];
    int copy = ut_spool_draft_open(draft, path);
    off_t offset = 0;
    ssize_t moved = -1;

    while (copy >= 0 &&
           ((moved = sendfile(copy, fd, &offset, INT32_MAX)) > 0 || (moved < 0 && errno == EINTR)))
        continue;
    return ut_spool_draft_end(copy, moved == 0, draft, path);
}

bool ut_spool_file_fetch(struct ut_spool_file *file)
{
    struct stat status;

    if (!file->exists || !file->link[0])
        return true;
    if (ut_spool_file_descriptor(file) < 0 || !ut_spool_copy_file(file->fd, file->link) ||
        stat(file->link, &status) != 0)
        return false;
    close(file->fd);
    unlink(file->path);
    memcpy(file->path, file->link, sizeof file->path);
    file->link[0] = '\0';
    file->fd = -1;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return true;
}

void ut_spool_file_remove(struct ut_spool_file *file)
{
    if (!file->exists)
        return;
    /* Closed first: NFS keeps an open, deleted file under another name. */
    if (holds_file(file))
        close(file->fd);
    unlink(file->path);
    if (file->link[0])
        unlink(file->link);
    file->exists = false;
    file->link[0] = '\0';
}
