#include "run/handle.h"

#include "base/descriptors.h"
#include "base/files.h"
#include "base/syscalls.h"
#include "model/run_files.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct search {
    struct ut_run_handle *run;
    const char *parent;
    bool has_found;
};

static bool is_spool_directory(const struct ut_run_handle *run, const struct stat *status)
{
    return status->st_dev == run->device && status->st_ino == run->inode;
}

static bool is_ours(const struct ut_run_handle *run, int fd)
{
    struct stat status;

    return ut_sys_fstat(fd, &status) == 0 && is_spool_directory(run, &status);
}

static bool has_proof(const struct ut_run_handle *run, int fd)
{
    struct stat status;

    return UT_SYSCALL(SYS_newfstatat, fd, run->proof, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* A directory that is made after ours was removed often gets the same inode number. */
static int open_by_name(const struct ut_run_handle *run)
{
    int fd = ut_open_high(run->spools, O_RDONLY | O_DIRECTORY);

    if (fd < 0 || has_proof(run, fd))
        return fd;
    ut_sys_close(fd);
    errno = ENOENT;
    return -1;
}

static bool set_names(struct ut_run_handle *run, const char *directory)
{
    return ut_path_format(run->spools, "%s/%s", directory, UT_SPOOL_NAME) &&
           ut_path_format(run->directory, "%s", directory);
}

bool ut_handle_open(struct ut_run_handle *run, const char *directory, const char *id,
                    const char *proof)
{
    struct stat status;

    snprintf(run->id, sizeof run->id, "%s", id);
    snprintf(run->proof, sizeof run->proof, "%s%s", proof ? proof : UT_ID_PREFIX, proof ? "" : id);
    run->fd = set_names(run, directory) ? open_by_name(run) : -1;
    run->is_open = run->fd >= 0 && ut_sys_fstat(run->fd, &status) == 0;
    if (run->is_open) {
        run->device = status.st_dev;
        run->inode = status.st_ino;
    }
    return run->is_open;
}

void ut_handle_close(struct ut_run_handle *run)
{
    if (run->is_open && is_ours(run, run->fd))
        ut_sys_close(run->fd);
    run->is_open = false;
}

int ut_handle_descriptor(struct ut_run_handle *run)
{
    int fd = run->fd;

    errno = ENOENT;
    if (!run->is_open || is_ours(run, fd))
        return run->is_open ? fd : -1;

    int again = open_by_name(run);

    if (again < 0)
        return -1;
    if (is_ours(run, again) && atomic_compare_exchange_strong(&run->fd, &fd, again))
        return again;
    /* It is a copy of the run, or another thread was quicker, perhaps to the same number. */
    if (again != run->fd || !is_ours(run, again))
        ut_sys_close(again);
    errno = ENOENT;
    return is_ours(run, run->fd) ? run->fd : -1;
}

/* Not /proc/self, which lists no descriptors once the main thread has ended. */
static void name_descriptor(char path[64], int fd)
{
    snprintf(path, 64, "/proc/thread-self/fd/%d", fd);
}

static bool leads_to_spools(const struct ut_run_handle *run, const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && is_spool_directory(run, &status);
}

bool ut_handle_path(struct ut_run_handle *run, char path[PATH_MAX], const char *format, ...)
{
    char through_proc[64], below[PATH_MAX];
    int fd = ut_handle_descriptor(run);
    va_list arguments;

    if (fd < 0)
        return false;
    va_start(arguments, format);
    vsnprintf(below, sizeof below, format, arguments);
    va_end(arguments);
    name_descriptor(through_proc, fd);
    if (leads_to_spools(run, through_proc))
        return ut_path_format(path, "%s/%s", through_proc, below);
    /* Without /proc the name must do, as long as it is right. */
    if (leads_to_spools(run, run->spools))
        return ut_path_format(path, "%s/%s", run->spools, below);
    errno = ENOENT;
    return false;
}

/* The marker is read too, since NFS remembers where `spool` led after another host has moved it. */
static bool holds_run(const struct ut_run_handle *run, const char *directory)
{
    char spools[PATH_MAX];

    return ut_marker_has_id(directory, run->id) &&
           ut_path_format(spools, "%s/%s", directory, UT_SPOOL_NAME) &&
           leads_to_spools(run, spools);
}

bool ut_handle_is_in_place(struct ut_run_handle *run)
{
    return run->is_open && holds_run(run, run->directory);
}

static bool try_entry(const char *name, void *context)
{
    struct search *search = context;
    char directory[PATH_MAX];

    search->has_found = ut_path_format(directory, "%s/%s", search->parent, name) &&
                        holds_run(search->run, directory) && set_names(search->run, directory);
    return !search->has_found;
}

static bool find_in(struct ut_run_handle *run, const char *parent)
{
    struct search search = { run, parent, false };

    ut_list_directory(parent, try_entry, &search);
    return search.has_found;
}

/* The kernel knows the new name if the run was moved on this host. Otherwise it is looked for
 * beside the old one, and inside it, which is where the next job puts an earlier run. */
static void find_new_name(struct ut_run_handle *run)
{
    char through_proc[64], path[PATH_MAX] = "";

    name_descriptor(through_proc, run->fd);
    if (readlink(through_proc, path, sizeof path - 1) > 0) {
        ut_path_cut(path);
        if (holds_run(run, path) && set_names(run, path))
            return;
    }
    memcpy(path, run->directory, sizeof path);
    if (find_in(run, path))
        return;
    ut_path_cut(path);
    find_in(run, path);
}

bool ut_handle_follow(struct ut_run_handle *run)
{
    char above[PATH_MAX];

    if (!run->is_open)
        return false;
    if (!ut_handle_is_in_place(run))
        find_new_name(run);

    bool is_found =
        ut_handle_path(run, above, "..") && holds_run(run, above) && has_proof(run, run->fd);

    errno = ENOENT;
    return is_found;
}
