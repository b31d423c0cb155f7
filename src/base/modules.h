/* Finds the shared objects that are installed beside the library, and loaded on demand. */
#ifndef UT_MODULES_H
#define UT_MODULES_H

#include <limits.h>

/* The command sets this to the library's directory. */
extern const char *ut_module_directory;

/* Returns what to give the loader: `path`, filled in, or the bare name for a program that has the
 * static library, and so has its directory on its run path. */
const char *ut_module_locate(char path[PATH_MAX], const char *file);

#endif
