#include "spool/file.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Programs count on open() giving the lowest numbers, and on 0 to 2 staying closed. */
enum { LOWEST_DESCRIPTOR = 100 };

static int open_high(const char *path, int flags)
{
    int fd = open(path, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0600);
    int high = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);

    if (high < 0)
        return fd;
    close(fd);
    return high;
}

static bool holds_file(const struct ut_spool_file *file)
{
    struct stat status;

    return fstat(file->fd, &status) == 0 && status.st_dev == file->device &&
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
            close(file->fd);
            file->fd = -1;
            errno = ESTALE;
        }
    }
    return file->fd;
}

bool ut_spool_file_join(struct ut_spool_file *file, const char *directory, const char *name,
                        const char *suffix, bool may_move)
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
        if (symlink(file->path, file->link) == 0)
            return true;
    }
    file->link[0] = '\0';
    return false;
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
