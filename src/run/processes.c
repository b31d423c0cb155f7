#include "run/processes.h"

#include "base/entries.h"
#include "base/files.h"
#include "base/syscalls.h"
#include "base/text.h"
#include "model/run_files.h"

#include <inttypes.h>
#include <string.h>

/* Another rank may remove the empty directory above an entry while the entry is being made. */
enum { TRIES = 4 };

bool ut_processes_entry(char entry[PATH_MAX], const char *run, uint32_t rank)
{
    return ut_path_format(entry, "%s/%s/%" PRIu32, run, UT_PROCESSES_NAME, rank);
}

/* Where there are no symbolic links, a file that holds the path stands for one. */
static void read_link(const char *entry, const struct stat *status, char target[PATH_MAX])
{
    ssize_t length = S_ISLNK(status->st_mode) ? readlink(entry, target, PATH_MAX - 1)
                                              : (ssize_t)ut_read_start(entry, target, PATH_MAX);

    target[UT_MAX(length, 0)] = '\0';
}

bool ut_processes_find(char directory[PATH_MAX], const char *run, uint32_t rank)
{
    char entry[PATH_MAX];
    struct stat link, target;

    if (!ut_processes_entry(entry, run, rank) || lstat(entry, &link) != 0)
        return false;
    if (S_ISDIR(link.st_mode))
        return ut_path_format(directory, "%s", entry);
    read_link(entry, &link, directory);
    return *directory == '/' && ut_starts_with(basename(directory), UT_EARLY_SPOOL_PREFIX) &&
           lstat(directory, &target) == 0 && S_ISDIR(target.st_mode) &&
           target.st_uid == link.st_uid;
}

static bool make_directory(const char *path)
{
    return UT_SYSCALL(SYS_mkdirat, AT_FDCWD, path, 0777) == 0 || errno == EEXIST;
}

static void make_directory_above(char *path)
{
    char *slash = strrchr(path, '/');

    *slash = '\0';
    make_directory(path);
    *slash = '/';
}

bool ut_processes_make(char path[PATH_MAX])
{
    for (int tries = 0; !make_directory(path); tries++) {
        if (errno != ENOENT || tries == TRIES)
            return false;
        make_directory_above(path);
    }
    return true;
}

bool ut_processes_link(const char *run, uint32_t rank, const char *target)
{
    char entry[PATH_MAX];

    if (!ut_processes_entry(entry, run, rank))
        return false;
    for (int tries = 0; tries < TRIES; tries++) {
        make_directory_above(entry);
        if (symlink(target, entry) == 0)
            return true;
    }
    return ut_make_file(entry, 0666, target, strlen(target));
}

void ut_processes_tidy(const char *run, uint32_t rank)
{
    char entry[PATH_MAX], directory[PATH_MAX];

    if (!ut_processes_entry(entry, run, rank))
        return;
    if (rmdir(entry) != 0 && errno == ENOTDIR && !ut_processes_find(directory, run, rank))
        unlink(entry);
    ut_path_cut(entry);
    rmdir(entry);
}
