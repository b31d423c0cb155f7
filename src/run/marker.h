/* The file that makes a directory a run, and says which one. Nothing here calls malloc. */
#ifndef UT_MARKER_H
#define UT_MARKER_H

#include "run/batch.h"

#include <stdbool.h>
#include <stdint.h>

enum { UT_MARKER_ID_SIZE = 48 };

/* Texts are empty, and numbers 0, where the file says nothing. */
struct ut_marker {
    char id[UT_MARKER_ID_SIZE]; /* ids sort by start time */
    uint32_t ranks;
    uint64_t launch_key;
    char job[72], step[72]; /* of the batch system */
    char array[144];        /* the array and the task in it, such as "120_3" */
};

void ut_marker_set_batch_ids(struct ut_marker *marker, struct ut_batch_ids ids);

/* False if the directory has no marker. */
bool ut_directory_read_marker(const char *directory, struct ut_marker *marker);

/* Whether the directory has a marker with this id. */
bool ut_marker_has_id(const char *directory, const char *id);

/* A descriptor with which the functions below work; the file is made if it is missing. */
int ut_marker_open(const char *directory);

/* These return false with errno. The copy must not exist yet. */
bool ut_marker_write(int fd, const struct ut_marker *marker);
bool ut_marker_copy(int fd, const char *to_directory);

/* The lock is a sign of life and no more: many cluster file systems show it on one node only, or
 * have none. So this fails only if another process is seen to hold it. */
bool ut_marker_lock(int fd);
bool ut_marker_is_locked(const char *directory);

/* Keeps the lock, and shows this process in /proc as the run's, until it is dropped or the process
 * ends. NULL if that is not possible. */
void *ut_marker_hold(int fd);
void ut_marker_drop(void *hold);

#endif
