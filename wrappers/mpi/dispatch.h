/* Where the stubs jump. The first call of MPI chooses the process's MPI and loads the module for
 * its ABI. A stub then jumps to its wrapper, or straight to its original if no wrapper fits. */
#ifndef UT_MPI_DISPATCH_H
#define UT_MPI_DISPATCH_H

#include "module.h"

/* NULL before that call, and if no module fits. */
extern UT_HIDDEN _Atomic(const struct ut_mpi_module *) ut_mpi_module;

/* A stub without a target calls this. */
void *ut_mpi_dispatch(size_t place, void *const arguments[2], const void *returns_to);

/* Gives targets to the stubs that have been claimed since that first call. A function's own first
 * call may come from a signal handler, where this could not be done. Call it inside a ut_guest
 * bracket. */
void ut_mpi_settle_targets(void);

/* Whether the process's MPI has no module. The user has then been told. */
bool ut_mpi_lacks_module(void);

#endif
