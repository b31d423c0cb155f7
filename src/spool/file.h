/* One of a spool's two files. The program may close our descriptor and reuse its number, so
 * each use checks it first. Callers serialise access. */
#ifndef UT_SPOOL_FILE_H
#define UT_SPOOL_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

struct ut_spool_file {
    bool exists;
    int fd;
    dev_t device;
    ino_t inode;
    char path[PATH_MAX];
    char link[PATH_MAX]; /* in the run's directory, if the file itself lies elsewhere */
};

/* Creates a file that only the user can read; false with errno. It replaces one that
 * this process left under that name before an exec. */
bool ut_spool_file_create(struct ut_spool_file *file, const char *directory, const char *name,
                          const char *suffix);

/* A descriptor for the file, or -1 with errno. The caller does not close it. */
int ut_spool_file_descriptor(struct ut_spool_file *file);

/* Gives the file a name in `directory`: by moving it if allowed and possible, else by a link. */
bool ut_spool_file_join(struct ut_spool_file *file, const char *directory, const char *name,
                        const char *suffix, bool may_move);

void ut_spool_file_remove(struct ut_spool_file *file);

#endif
