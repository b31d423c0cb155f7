/* What the library knows of MPI without mpi.h. It is there even if a build or a static link has
 * left the wrappers out. */
#ifndef UT_MPI_SOURCE_H
#define UT_MPI_SOURCE_H

#include <stdbool.h>

/* Defined beside the wrappers. */
extern const bool ut_has_mpi_wrappers;

bool ut_mpi_is_used(void);

/* At the start of a program that uses MPI: warns, with the fix, if MPI_Init will not reach us. */
bool ut_mpi_warn_if_bypassed(void);

/* At the end of a process whose MPI_Init we never saw: warns if there was one. */
bool ut_mpi_warn_if_it_ran(void);

#endif
