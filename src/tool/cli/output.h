/* Where a command's result goes: to the file that -o names, or to stdout if that is NULL. */
#ifndef UT_CLI_OUTPUT_H
#define UT_CLI_OUTPUT_H

#include "tool/runs/locate.h"

#include <stdio.h>

/* The choice that the file's ending names, and else the first. */
int ut_format_of_ending(const char *choices, const char *path);

/* NULL, with errno, if the file cannot be opened. */
FILE *ut_command_open_output(const char *path);

/* Closes the stream, which may be NULL. Says why if it returns false. `what` is such as "report".
 */
bool ut_command_close_output(FILE *stream, const char *path, bool is_formatted, const char *what);

bool ut_is_same_file(const char *one, const char *other);

/* False if the output would replace the run's profile or its anchor file, and then says so. */
bool ut_output_spares_run(const char *path, const struct ut_run_paths *run, const char *what);

#endif
