/* In a file of its own, so that a new stamp does not compile the wrappers again. */
#include "common.h"

const char ut_mpi_stamp[] = UT_MPI_STAMP;
