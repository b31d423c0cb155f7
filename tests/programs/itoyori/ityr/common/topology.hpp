#pragma once

#include "mpi_util.hpp"

namespace ityr::common::topology
{

using rank_t = int;

inline MPI_Comm own_comm;
inline rank_t own_rank, rank_count;

inline MPI_Comm mpicomm()
{
    return own_comm;
}

inline rank_t my_rank()
{
    return own_rank;
}

inline rank_t n_ranks()
{
    return rank_count;
}

} // namespace ityr::common::topology
