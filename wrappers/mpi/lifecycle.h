/* Starting and ending MPI, which is when a process joins its job and hands in its results. */
#ifndef UT_MPI_LIFECYCLE_H
#define UT_MPI_LIFECYCLE_H

#include "common.h"

/* The names of the generated wrappers, ending in NULL. */
extern const char *const ut_mpi_wrapped_names[];

#endif
