/* A hold on one run's spool directory. A run may be moved, and another take its name, at any time.
 * So whatever changes a run goes through this descriptor, and not through the name. Nothing here
 * calls malloc. */
#ifndef UT_HANDLE_H
#define UT_HANDLE_H

#include "base/compiler.h"
#include "run/marker.h"

#include <limits.h>
#include <stdatomic.h>
#include <sys/types.h>

struct ut_run_handle {
    bool is_open;
    atomic_int fd;
    dev_t device;
    ino_t inode;
    char id[UT_MARKER_ID_SIZE]; /* in the run's marker */
    char proof[128];            /* an entry that no other run's spool directory has */
    char directory[PATH_MAX];   /* where the run was last seen */
    char spools[PATH_MAX];      /* the spool directory in `directory` */
};

/* Opens the spool directory of the run with this id. `proof` is NULL for the entry that names the
 * id, which the runs of earlier releases lack. False with errno. */
bool ut_handle_open(struct ut_run_handle *run, const char *directory, const char *id,
                    const char *proof);
void ut_handle_close(struct ut_run_handle *run);

/* The descriptor, which is opened again if the program has closed it; or -1 with errno. The caller
 * does not close it. Any thread may call this, also in an event. */
int ut_handle_descriptor(struct ut_run_handle *run);

/* A path that leads through the descriptor, for use at once. The format gives the part below the
 * spool directory, so ".." is the run's directory. False with errno. */
bool ut_handle_path(struct ut_run_handle *run, char path[PATH_MAX], const char *format, ...)
    UT_PRINTF(3);

/* Whether the run is still in `run->directory`. */
bool ut_handle_is_in_place(struct ut_run_handle *run);

/* Finds the run wherever it is now, so that ".." leads to its directory, and updates the names if
 * it can. False if the run has been removed. */
bool ut_handle_follow(struct ut_run_handle *run);

#endif
