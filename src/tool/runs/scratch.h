/* Directories under TMPDIR that last until the command ends, also if a signal ends it. */
#ifndef UT_SCRATCH_H
#define UT_SCRATCH_H

#include <limits.h>
#include <stdbool.h>

/* Makes an empty one. Says why if it returns false. */
bool ut_scratch_directory(char path[PATH_MAX]);

#endif
