/* MPI_COMM_WORLD for adapters, which are built for no MPI in particular. unitrace_tools.h describes
 * these. */
#ifndef UT_MPI_WORLD_H
#define UT_MPI_WORLD_H

#include "unitrace_tools.h"

unitrace_mpi_state ut_mpi_world(int *rank, int *ranks);
int ut_mpi_reduce(const void *own, void *result, int count, unitrace_reduction reduction);

#endif
