/* One of a spool's two files. The program may close our descriptor and reuse its number, so
 * each use checks it first. Callers serialise access. */
#ifndef UT_SPOOL_FILE_H
#define UT_SPOOL_FILE_H

#include "run/handle.h"

#include <sys/stat.h>

enum { UT_ENTRY_SIZE = 32 };

/* A file with both a path and an entry lies at the path, and the entry is a link to it. One with
 * neither belonged to a run that is gone, and lasts as long as its descriptor. */
struct ut_spool_file {
    bool exists;
    int fd;
    dev_t device;
    ino_t inode;
    char path[PATH_MAX];       /* outside the run; or empty */
    char entry[UT_ENTRY_SIZE]; /* in the run's spool directory; or empty */
    struct ut_run_handle *run; /* of the entry */
};

/* Whether a file there may be mapped. On a network file system a store to a mapping can block on a
 * server or end in SIGBUS. Unknown types count as such. */
bool ut_spool_is_local(const char *path);

/* Creates a file that only the user can read; false with errno. It replaces one that
 * this process left under that name before an exec. */
bool ut_spool_file_create(struct ut_spool_file *file, const char *directory, const char *name,
                          const char *suffix);

/* A descriptor for the file, or -1 with errno. The caller does not close it. */
int ut_spool_file_descriptor(struct ut_spool_file *file);

/* The one that a thread with descriptors of its own has got already, or -1. This needs no lock. */
int ut_spool_file_own_descriptor(const struct ut_spool_file *file);

/* Such a thread must close them before the end, or a network file system cannot remove the files.
 */
void ut_spool_files_close_own(void);

/* Gives the file an entry in the run: by moving it if allowed and possible, else by a link. */
bool ut_spool_file_join(struct ut_spool_file *file, struct ut_run_handle *run, const char *name,
                        const char *suffix, bool may_move);

static inline bool ut_spool_file_is_in_run(const struct ut_spool_file *file)
{
    return file->entry[0] && !file->path[0];
}

/* Copies a file that is not in the run into it, and removes the original. */
bool ut_spool_file_fetch(struct ut_spool_file *file, struct ut_run_handle *run, const char *name,
                         const char *suffix);

/* After either, the file no longer exists for this process. */
void ut_spool_file_close(struct ut_spool_file *file);
void ut_spool_file_remove(struct ut_spool_file *file);

/* Whether the entry of a spool directory, of which lstat has told `status`, is a link. */
bool ut_spool_read_link(const char *entry, const struct stat *status, char target[PATH_MAX]);

/* Lets `fill` write a file, which then appears under `name` in the open directory, whole or not at
 * all. False with errno. */
bool ut_spool_write_file(int directory, const char *name, bool (*fill)(int fd, const void *context),
                         const void *context);

/* The same for a copy of an open file. */
bool ut_spool_copy_file(int fd, int directory, const char *name);

#endif
