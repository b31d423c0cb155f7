#pragma once

#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <cstdint>
#include <mpi.h>

namespace ityr::common
{

inline void mpi_barrier(MPI_Comm comm)
{
    MPI_Barrier(comm);
}

inline uint64_t mpi_reduce_value(uint64_t value, int root, MPI_Comm comm, MPI_Op op = MPI_SUM)
{
    uint64_t result = 0;

    MPI_Reduce(&value, &result, 1, MPI_UINT64_T, op, root, comm);
    return result;
}

template <typename T> void mpi_send_value(const T &value, int receiver, int tag, MPI_Comm comm)
{
    MPI_Send(&value, sizeof value, MPI_BYTE, receiver, tag, comm);
}

template <typename T> T mpi_recv_value(int sender, int tag, MPI_Comm comm)
{
    T value{};

    MPI_Recv(&value, sizeof value, MPI_BYTE, sender, tag, comm, MPI_STATUS_IGNORE);
    return value;
}

} // namespace ityr::common
