// What an application sees.
#pragma once

#include "events.hpp"

namespace ityr
{

using runtime = common::singleton<profiler_with_events>;

inline void init()
{
    using namespace common::topology;

    MPI_Init(nullptr, nullptr);
    MPI_Comm_dup(MPI_COMM_WORLD, &own_comm);
    MPI_Comm_rank(own_comm, &own_rank);
    MPI_Comm_size(own_comm, &rank_count);
    runtime::init();
}

inline void fini()
{
    runtime::fini();
    MPI_Comm_free(&common::topology::own_comm);
    MPI_Finalize();
}

inline void profiler_begin()
{
    prof::begin();
}

inline void profiler_end()
{
    prof::end();
}

inline void profiler_flush()
{
    prof::flush();
}

} // namespace ityr
