#include "base/entries.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LEVELS = 4 };

struct level {
    const char *directory;
    int depth;
};

bool ut_has_entry(const char *directory, const char *name)
{
    char path[PATH_MAX];
    struct stat status;

    return ut_path_format(path, "%s/%s", directory, name) && lstat(path, &status) == 0;
}

bool ut_move_entry(const char *from, const char *to, const char *name)
{
    char old_path[PATH_MAX], new_path[PATH_MAX];

    return ut_path_format(old_path, "%s/%s", from, name) &&
           ut_path_format(new_path, "%s/%s", to, name) && rename(old_path, new_path) == 0;
}

/* Many file systems lack mknod, but it works when the program has used up all descriptors. */
bool ut_make_empty_file(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd < 0)
        return errno == EMFILE && mknod(path, S_IFREG | 0600, 0) == 0;
    close(fd);
    return true;
}

bool ut_make_file(const char *path, mode_t mode, const void *contents, size_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    bool is_written = fd >= 0 && ut_write_at(fd, contents, size, 0);

    return fd >= 0 && close(fd) == 0 && is_written;
}

static bool remove_entry(const char *name, void *context);

static void remove_at_depth(const char *path, int depth)
{
    struct stat status;

    if (unlink(path) == 0 || lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return;
    if (depth < MOST_LEVELS)
        ut_list_directory(path, remove_entry, &(struct level){ path, depth + 1 });
    rmdir(path);
}

static bool remove_entry(const char *name, void *context)
{
    const struct level *level = context;
    char path[PATH_MAX];

    if (ut_path_format(path, "%s/%s", level->directory, name))
        remove_at_depth(path, level->depth);
    return true;
}

void ut_remove_tree(const char *path)
{
    int saved_errno = errno;

    remove_at_depth(path, 0);
    errno = saved_errno;
}

void ut_remove_flat_directory(const char *directory)
{
    remove_at_depth(directory, MOST_LEVELS - 1);
}

struct removal {
    const char *directory, *start;
};

static bool remove_if_named(const char *name, void *context)
{
    const struct removal *removal = context;

    return !ut_starts_with(name, removal->start) ||
           remove_entry(name, &(struct level){ removal->directory, MOST_LEVELS - 1 });
}

void ut_remove_entries(const char *directory, const char *start)
{
    ut_list_directory(directory, remove_if_named, &(struct removal){ directory, start });
}
