/* Each rank's directory of processes in a run. It holds the spools of the rank's descendants, and
 * what the rank has recorded since the run's results were written. If descendants have started
 * before the rank had a run, the entry is a link to where they are. Nothing here calls malloc. */
#ifndef UT_RUN_PROCESSES_H
#define UT_RUN_PROCESSES_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* The path of the entry, whether it exists or not. */
bool ut_processes_entry(char entry[PATH_MAX], const char *run, uint32_t rank);

/* Gives the directory, past a link. False if there is none, or if a link leads to anything but such
 * a directory of the user who made it. */
bool ut_processes_find(char directory[PATH_MAX], const char *run, uint32_t rank);

/* Makes the directory of this path, and the one above it, unless they exist. It may be called in an
 * event, and changes the path only for a moment. False with errno. */
bool ut_processes_make(char path[PATH_MAX]);

/* False with errno. */
bool ut_processes_link(const char *run, uint32_t rank, const char *target);

/* Removes the entry if it is empty or its target is gone, and then the directory above it if that
 * is empty. */
void ut_processes_tidy(const char *run, uint32_t rank);

#endif
