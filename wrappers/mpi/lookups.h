/* The program's calls of dlsym. They are how it finds MPI on a library's handle, as Julia does, and
 * how it enters a plug-in, whose imports must be rebound first. dlopen cannot be watched instead,
 * because it searches the run path of whoever it returns to. */
#ifndef UT_MPI_LOOKUPS_H
#define UT_MPI_LOOKUPS_H

#include "code/scopes.h"

/* Points an object's import of dlsym at our stub. Call it inside ut_scopes_visit. */
void ut_mpi_watch_lookups(struct ut_scopes *scopes, struct ut_elf *object,
                          const struct ut_import *import, bool is_unbound);

#endif
