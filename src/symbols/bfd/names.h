/* Turns what compilers call a function into what its author calls it. */
#ifndef UT_BFD_NAMES_H
#define UT_BFD_NAMES_H

#include <stdbool.h>

/* Each may be NULL: the linker's symbol, and the name and file in the debug information. The caller
 * frees the result, which is NULL if there is no name or memory has run out. */
char *ut_readable_name(const char *symbol, const char *debug_name, const char *file);

/* Whether the source may have another name for it: Fortran appends underscores. */
bool ut_name_needs_debug(const char *symbol);

#endif
