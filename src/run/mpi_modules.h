/* The modules of an installation, one for each MPI. They lie in unitrace/mpi beside the library, as
 * ABI-VERSION.so. Beside each is a list of the libraries of the MPI that it was made for. */
#ifndef UT_MPI_MODULES_OF_INSTALLATION_H
#define UT_MPI_MODULES_OF_INSTALLATION_H

#include "run/launcher.h"

#include <limits.h>

/* Calls `visit` with the path of each module for an ABI, or for any if that is NULL. */
void ut_mpi_modules_visit(const char *abi, void (*visit)(const char *path, void *context),
                          void *context);

enum { UT_MPI_C_LIBRARY = 1 << 0, UT_MPI_FORTRAN_LIBRARIES = 1 << 1 };

/* For a process that lacks an MPI. Loads those libraries of the MPI that is installed nearest to a
 * file, or to the launcher if that is NULL, and gives the path of its module. */
bool ut_mpi_modules_load_mpi(const char *abi, const char *near, unsigned libraries,
                             char module[PATH_MAX]);

#endif
