/* Finds the files that are installed beside the library, and loaded on demand. */
#ifndef UT_MODULES_H
#define UT_MODULES_H

#include <limits.h>
#include <stdbool.h>

/* The command sets this to the library's directory. */
extern const char *ut_module_directory;

/* A program that has the static library has that directory on its run path. */
bool ut_module_find(char path[PATH_MAX], const char *file);

/* Returns what to give the loader: `path`, filled in, or else the bare name. */
const char *ut_module_locate(char path[PATH_MAX], const char *file);

#endif
