/* What `unitrace run` can tell about a program before it starts it. */
#ifndef UT_PROGRAM_H
#define UT_PROGRAM_H

#include <limits.h>
#include <stdbool.h>

/* The real path of the file that execvp would run. */
bool ut_program_find(const char *name, char path[PATH_MAX]);

bool ut_program_is_static(const char *path);
bool ut_program_is_open_mpi_launcher(const char *path);

/* The path of a file that is given from the directory of the command itself. */
bool ut_program_beside(char path[PATH_MAX], const char *relative);

#endif
