/* What all parts of the MPI wrappers need. */
#ifndef UT_MPI_COMMON_H
#define UT_MPI_COMMON_H

#include "core/event.h"

#include <mpi.h>

/* Handles are pointers in Open MPI and integers in MPICH. */
#define UT_HANDLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))

/* The size of a buffer. It may be asked before MPI has checked the arguments, so it must not
 * raise the error that the program's own call is about to get. */
static inline uint64_t ut_mpi_bytes(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;

    if (count <= 0 || !type || type == MPI_DATATYPE_NULL)
        return 0;
    PMPI_Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

/* Whether a call's communication goes into the trace. If not, the results say that some is lost. */
static inline bool ut_mpi_traces(const struct ut_call *call, uint32_t comm)
{
    if (UT_LIKELY(call->state == UT_CALL_SHOWN && comm != 0))
        return true;
    ut_event_lost(UT_GAP_MESSAGES);
    return false;
}

#endif
