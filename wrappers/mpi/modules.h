/* Choosing and loading the module for the process's MPI. Call it inside a ut_guest bracket. */
#ifndef UT_MPI_MODULES_H
#define UT_MPI_MODULES_H

#include "module.h"

#define UT_ADD_MPI "To add wrappers for this MPI, run 'unitrace add-mpi' with the path of its mpicc"

/* These are for the MPI that has this PMPI_Init. The first gives NULL if its ABI is unknown. The
 * second warns and gives NULL if no module fits. */
const char *ut_mpi_abi_of(const void *init);
const struct ut_mpi_module *ut_mpi_load_module(const void *init);

#endif
