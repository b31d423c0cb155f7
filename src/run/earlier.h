/* Moves the run that a directory holds out of the way of the next. Nothing here calls malloc. */
#ifndef UT_EARLIER_H
#define UT_EARLIER_H

#include <limits.h>
#include <stdbool.h>

/* Makes `stem` + `separator` + `number`, where 0 stands for `stem` alone. False with errno. */
bool ut_numbered_name(char path[PATH_MAX], const char *stem, const char *separator, int number);

/* Whether the directory holds anything of a run but its marker and its spools. */
bool ut_earlier_has_results(const char *directory);

/* Makes a new directory `earlier`, and gives it those results and a copy of the marker, which is
 * open as `marker`. The directory itself stays, since the program may keep files of its own there.
 * False with errno. */
bool ut_earlier_move_results(const char *directory, int marker, char earlier[PATH_MAX]);

/* The directory to which a later job has moved the run with this id. False if there is none. */
bool ut_earlier_find(const char *directory, const char *id, char earlier[PATH_MAX]);

#endif
