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
                        const char *suffix, bool may_move, const char *run_id);

/* Puts a file that has a link in that link's place. */
bool ut_spool_file_fetch(struct ut_spool_file *file);

/* Where a file is written before it gets its path. -1 with errno. */
int ut_spool_draft_open(char draft[PATH_MAX], const char *path);

/* Closes the draft, and gives it the path if it is whole. Otherwise it is removed. */
bool ut_spool_draft_end(int fd, bool is_whole, const char *draft, const char *path);

/* Copies an open file to a path, at which it appears whole or not at all. */
bool ut_spool_copy_file(int fd, const char *path);

void ut_spool_file_remove(struct ut_spool_file *file);

#endif
