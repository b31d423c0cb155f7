/* The parts of the API that call the program's MPI. */
#include "dispatch.h"

unitrace_mpi_state unitrace_mpi_world(int *rank, int *ranks)
{
    return ut_mpi_module ? ut_mpi_module->world(rank, ranks) : UNITRACE_MPI_NOT_STARTED;
}

int unitrace_mpi_reduce(const void *own, void *result, int count, unitrace_reduction reduction)
{
    return ut_mpi_module && ut_mpi_module->reduce(own, result, count, reduction);
}
