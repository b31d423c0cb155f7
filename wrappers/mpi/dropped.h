/* A linker drops MPI's libraries from a program if another library seems to define all that it
 * calls, as the first two releases of this one did. Such a program has no MPI unless we load it. */
#ifndef UT_MPI_DROPPED_H
#define UT_MPI_DROPPED_H

#include <stdbool.h>

/* Loads the likeliest of the MPIs that the modules were made for. Call it inside a ut_guest
 * bracket. */
bool ut_mpi_load_dropped(bool for_fortran, const void *caller);

#endif
