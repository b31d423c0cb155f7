/* Whether the program's MPI is the one that we were built for. Open MPI's handles are pointers and
 * MPICH's are integers, so either would misread the other's. */
#ifndef UT_MPI_VENDOR_H
#define UT_MPI_VENDOR_H

#include <stdbool.h>

/* Call it before MPI_Init. If not, it says so with the fix; and ends the process if the program's
 * calls cannot reach its own MPI, or if `unitrace run` has started it only to record it. */
bool ut_mpi_is_our_vendor(const void *caller);

/* The second of those alone, for the library around an address. */
void ut_mpi_end_if_hidden(const void *code);

#endif
