#include "spool/file.h"

#include "base/descriptors.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/syscalls.h"
#include "model/run_files.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { COPY_BYTES = 1024 * 1024 };

bool ut_spool_is_local(const char *path)
{
    static const uint32_t local_types[] = {
        EXT4_SUPER_MAGIC,      0x58465342 /* XFS */, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC,
        OVERLAYFS_SUPER_MAGIC, 0x2fc12fc1 /* ZFS */, TMPFS_MAGIC,       RAMFS_MAGIC,
    };
    struct statfs status = { 0 };

    if (UT_SYSCALL(SYS_statfs, path, &status) != 0)
        return false;
    for (size_t i = 0; i < UT_COUNT_OF(local_types); i++) {
        if ((uint32_t)status.f_type == local_types[i])
            return true;
    }
    return false;
}

static int open_high(int directory, const char *name, int flags)
{
    return ut_open_high_at(directory, name, flags | O_RDWR | O_NOFOLLOW);
}

static bool is_file(const struct ut_spool_file *file, const struct stat *status)
{
    return status->st_dev == file->device && status->st_ino == file->inode;
}

static bool leads_to_file(const struct ut_spool_file *file, int fd)
{
    struct stat status;

    return ut_sys_fstat(fd, &status) == 0 && is_file(file, &status);
}

static bool holds_file(const struct ut_spool_file *file)
{
    return leads_to_file(file, file->fd);
}

/* The name is nearly always free, and even a removal in vain is a request to a file server. */
static int create_anew(int directory, const char *name)
{
    int fd = open_high(directory, name, O_CREAT | O_EXCL);

    if (fd >= 0 || errno != EEXIST)
        return fd;
    UT_SYSCALL(SYS_unlinkat, directory, name, 0);
    return open_high(directory, name, O_CREAT | O_EXCL);
}

bool ut_spool_file_create(struct ut_spool_file *file, const char *directory, const char *name,
                          const char *suffix)
{
    struct stat status;

    if (!ut_path_format(file->path, "%s/%s%s", directory, name, suffix))
        return false;
    file->fd = create_anew(AT_FDCWD, file->path);
    if (file->fd < 0 || ut_sys_fstat(file->fd, &status) != 0)
        return false;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    file->exists = true;
    return true;
}

/* Of a thread with ut_descriptors_are_private. A spool has two files. */
static UT_THREAD_LOCAL struct own_descriptor {
    const struct ut_spool_file *file;
    int fd;
} own[2];

int ut_spool_file_own_descriptor(const struct ut_spool_file *file)
{
    return own[0].file == file ? own[0].fd : own[1].file == file ? own[1].fd : -1;
}

void ut_spool_files_close_own(void)
{
    for (size_t i = 0; i < UT_COUNT_OF(own); i++) {
        if (own[i].file)
            ut_sys_close(own[i].fd);
        own[i].file = NULL;
    }
}

/* The path may lead to any file of the program's, which must not be opened. */
static bool open_privately(const struct ut_spool_file *file, const char *path)
{
    struct stat status;
    int fd =
        ut_sys_stat(path, &status) == 0 && is_file(file, &status) ? ut_open_high(path, O_RDWR) : -1;
    bool is_open = fd >= 0 && leads_to_file(file, fd);

    if (is_open)
        own[own[0].file != NULL] = (struct own_descriptor){ file, fd };
    else if (fd >= 0)
        ut_sys_close(fd);
    return is_open;
}

static int private_descriptor(const struct ut_spool_file *file)
{
    static char path[PATH_MAX];

    if (ut_spool_file_own_descriptor(file) >= 0 ||
        (ut_path_format(path, "/proc/self/fd/%d", file->fd) && open_privately(file, path)) ||
        (file->path[0] && open_privately(file, file->path)) ||
        (file->entry[0] && ut_path_format(path, "%s/%s", file->run->spools, file->entry) &&
         open_privately(file, path)))
        return ut_spool_file_own_descriptor(file);
    errno = ENOENT;
    return -1;
}

int ut_spool_file_descriptor(struct ut_spool_file *file)
{
    if (file->exists && ut_descriptors_are_private)
        return private_descriptor(file);
    if (file->exists && holds_file(file))
        return file->fd;
    errno = ENOENT;
    if (!file->exists || !(file->path[0] || file->entry[0]))
        return -1;

    int directory = file->path[0] ? AT_FDCWD : ut_handle_descriptor(file->run);

    file->fd =
        directory == -1 ? -1 : open_high(directory, file->path[0] ? file->path : file->entry, 0);
    if (file->fd >= 0 && !holds_file(file)) {
        ut_sys_close(file->fd);
        file->fd = -1;
        errno = ESTALE;
    }
    return file->fd;
}

static void remove_entry(struct ut_spool_file *file)
{
    if (file->entry[0])
        unlinkat(ut_handle_descriptor(file->run), file->entry, 0);
    file->entry[0] = '\0';
}

static bool write_target(int fd, const void *target)
{
    return ut_write_at(fd, target, strlen(target), 0);
}

/* Where there are no symbolic links, a file that holds the path stands for one. */
static bool make_link(const char *target, int directory, const char *name)
{
    return symlinkat(target, directory, name) == 0 ||
           (errno != EEXIST && ut_spool_write_file(directory, name, write_target, target));
}

bool ut_spool_read_link(const char *entry, const struct stat *status, char target[PATH_MAX])
{
    if (S_ISLNK(status->st_mode)) {
        ssize_t length = readlink(entry, target, PATH_MAX - 1);

        target[UT_MAX(length, 0)] = '\0';
        return true;
    }
    return S_ISREG(status->st_mode) && status->st_size > 0 && status->st_size < PATH_MAX &&
           ut_read_start(entry, target, PATH_MAX) > 0 && *target == '/' &&
           strstr(target, "/" UT_EARLY_SPOOL_PREFIX);
}

/* The file is renamed, because this process would use its old name again after an exec. */
static bool link_to(struct ut_spool_file *file, struct ut_run_handle *run, const char *entry)
{
    static char lasting[PATH_MAX];
    int directory = ut_handle_descriptor(run);

    if (!ut_path_format(lasting, "%.*s%s%s-%s", (int)(basename(file->path) - file->path),
                        file->path, UT_EARLY_SPOOL_PREFIX, run->id, entry) ||
        !make_link(lasting, directory, entry))
        return false;
    if (rename(file->path, lasting) != 0) {
        unlinkat(directory, entry, 0);
        return false;
    }
    memcpy(file->path, lasting, sizeof file->path);
    return true;
}

/* A process that loads MPI late has had a run of its own. */
static bool leave_run(struct ut_spool_file *file)
{
    if (!ut_spool_file_is_in_run(file)) {
        remove_entry(file);
        return true;
    }

    bool is_found = ut_handle_follow(file->run) &&
                    ut_path_format(file->path, "%s/%s", file->run->spools, file->entry);
    struct stat status;

    file->entry[0] = '\0';
    if (is_found && lstat(file->path, &status) == 0 && is_file(file, &status))
        return true;
    file->path[0] = '\0';
    errno = ENOENT;
    return false;
}

bool ut_spool_file_join(struct ut_spool_file *file, struct ut_run_handle *run, const char *name,
                        const char *suffix, bool may_move)
{
    char entry[UT_ENTRY_SIZE];

    if (!file->exists)
        return true;

    int directory = ut_handle_descriptor(run);

    snprintf(entry, sizeof entry, "%s%s", name, suffix);
    if (directory < 0 || !leave_run(file))
        return false;
    if (may_move && renameat(AT_FDCWD, file->path, directory, entry) == 0)
        file->path[0] = '\0';
    else if (!link_to(file, run, entry))
        return false;
    memcpy(file->entry, entry, sizeof entry);
    file->run = run;
    return true;
}

/* Several processes may bring the same file at once, so each has its own draft. */
bool ut_spool_write_file(int directory, const char *name, bool (*fill)(int fd, const void *context),
                         const void *context)
{
    char draft[NAME_MAX + 1];

    if (directory < 0)
        return false;
    snprintf(draft, sizeof draft, "%.200s%s%d", name, UT_DRAFT_SUFFIX, (int)getpid());

    int fd = create_anew(directory, draft);

    if (fd < 0)
        return false;

    bool is_whole = fill(fd, context);
    int cause = errno;

    if (close(fd) == 0 && is_whole && renameat(directory, draft, directory, name) == 0)
        return true;
    cause = is_whole ? errno : cause;
    unlinkat(directory, draft, 0);
    errno = cause;
    return false;
}

/* Plain reads and writes are the one way to copy that all file systems have. */
static bool copy_from(int copy, const void *original)
{
    char last_resort[4096], *pages = ut_pages_alloc(COPY_BYTES);
    char *buffer = pages ? pages : last_resort;
    size_t capacity = pages ? COPY_BYTES : sizeof last_resort;
    off_t offset = 0;
    ssize_t size;

    while ((size = TEMP_FAILURE_RETRY(pread(*(const int *)original, buffer, capacity, offset))) >
               0 &&
           ut_write_at(copy, buffer, (size_t)size, (uint64_t)offset))
        offset += size;
    ut_pages_free(pages, COPY_BYTES);
    return size == 0;
}

bool ut_spool_copy_file(int fd, int directory, const char *name)
{
    return ut_spool_write_file(directory, name, copy_from, &fd);
}

bool ut_spool_file_fetch(struct ut_spool_file *file, struct ut_run_handle *run, const char *name,
                         const char *suffix)
{
    char entry[UT_ENTRY_SIZE];
    struct stat status;

    if (!file->exists || ut_spool_file_is_in_run(file))
        return true;

    int directory = ut_handle_descriptor(run);

    snprintf(entry, sizeof entry, "%s%s", name, suffix);
    if (ut_spool_file_descriptor(file) < 0 || !ut_spool_copy_file(file->fd, directory, entry) ||
        fstatat(directory, entry, &status, 0) != 0)
        return false;
    close(file->fd);
    if (file->path[0])
        unlink(file->path);
    *file = (struct ut_spool_file){ true, -1, .device = status.st_dev, .inode = status.st_ino,
                                    .run = run };
    memcpy(file->entry, entry, sizeof entry);
    return true;
}

void ut_spool_file_close(struct ut_spool_file *file)
{
    if (file->exists && holds_file(file))
        ut_sys_close(file->fd);
    file->exists = false;
}

void ut_spool_file_remove(struct ut_spool_file *file)
{
    if (!file->exists)
        return;
    ut_spool_file_close(file); /* NFS keeps an open, deleted file under another name */
    if (file->path[0])
        ut_sys_unlink(file->path);
    remove_entry(file);
}
