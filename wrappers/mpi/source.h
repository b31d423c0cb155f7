/* What the runtime asks about MPI. Call these inside a ut_guest bracket. */
#ifndef UT_MPI_SOURCE_H
#define UT_MPI_SOURCE_H

#include <stdbool.h>

/* Whether the objects that are loaded may start MPI. */
bool ut_mpi_is_used(void);

/* At the end of a process whose MPI_Init we never saw: whether there was one. If so, the user is
 * told why its calls are missing. */
bool ut_mpi_warn_if_it_ran(void);

#endif
