#include "world.h"

#include <mpi.h>

unitrace_mpi_state ut_mpi_world(int *rank, int *ranks)
{
    int is_initialized = 0, is_finalized = 0;

    PMPI_Initialized(&is_initialized);
    PMPI_Finalized(&is_finalized);
    if (!is_initialized || is_finalized)
        return is_finalized ? UNITRACE_MPI_FINALIZED : UNITRACE_MPI_NOT_STARTED;
    PMPI_Comm_rank(MPI_COMM_WORLD, rank);
    PMPI_Comm_size(MPI_COMM_WORLD, ranks);
    return UNITRACE_MPI_RUNNING;
}

int ut_mpi_reduce(const void *own, void *result, int count, unitrace_reduction reduction)
{
    MPI_Datatype type = reduction == UNITRACE_REDUCE_SUM ? MPI_DOUBLE : MPI_DOUBLE_INT;
    MPI_Op operation = reduction == UNITRACE_REDUCE_SUM      ? MPI_SUM
                       : reduction == UNITRACE_REDUCE_MINLOC ? MPI_MINLOC
                                                             : MPI_MAXLOC;

    return PMPI_Reduce(own, result, count, type, operation, 0, MPI_COMM_WORLD) == MPI_SUCCESS;
}
