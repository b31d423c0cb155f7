/* What all parts of the MPI wrappers need. */
#ifndef UT_MPI_COMMON_H
#define UT_MPI_COMMON_H

#include "arguments.h"
#include "code/next.h"
#include "core/transfers.h"
#include "core/waits.h"

/* Whether MPI_Init or MPI_Session_init has come through us and succeeded; and whether the first
 * has, and MPI_COMM_WORLD and MPI_COMM_SELF can still be used. */
extern bool ut_mpi_is_started, ut_mpi_has_world;

/* Of the sources that the module is built from. */
extern const char ut_mpi_stamp[];

/* Open MPI 5 has them, but says that it is MPI 3.1. */
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define UT_MPI_HAS_SESSIONS 1
#else
#define UT_MPI_HAS_SESSIONS 0
#endif

/* Handles are pointers in Open MPI and integers in MPICH. */
#define UT_HANDLE_KEY(handle) ((uint64_t)(uintptr_t)(handle))

/* Open MPI turns a bad Fortran handle into NULL. MPICH has the kind of object in four bits. */
static inline bool ut_mpi_is_type(MPI_Datatype type)
{
#ifdef MPICH
    if ((type ^ MPI_INT) & 0x3c000000)
        return false;
#endif
    return type && type != MPI_DATATYPE_NULL;
}

static inline int ut_mpi_error_class(int result)
{
    int error_class = MPI_SUCCESS;

    if (UT_UNLIKELY(result != MPI_SUCCESS))
        PMPI_Error_class(result, &error_class);
    return error_class;
}

/* The size of a buffer. It may be asked before MPI has checked the arguments, so it must not
 * raise the error that the program's own call is about to get. */
static inline uint64_t ut_mpi_bytes(MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;

    if (count <= 0 || !ut_mpi_is_type(type))
        return 0;
    PMPI_Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

static inline uint64_t ut_mpi_bytes_in(const MPI_Status *status)
{
    MPI_Count bytes = 0;
    int count = MPI_UNDEFINED;

    PMPI_Get_count(status, MPI_BYTE, &count); /* much quicker, where an int holds it */
    if (UT_LIKELY(count >= 0))
        return (uint64_t)count;
    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes > 0 ? (uint64_t)bytes : 0;
}

/* Whether a call that has failed passes back its statuses. Open MPI's Fortran bindings do not. */
static inline bool ut_mpi_fills_status_on_error(UT_UNUSED enum ut_language language)
{
#ifdef OPEN_MPI
    return language == UT_C;
#else
    return true;
#endif
}

/* Takes back what was recorded before a call that has failed. */
static inline bool ut_mpi_succeeded(struct ut_call *call, int result)
{
    if (UT_UNLIKELY(result != MPI_SUCCESS))
        ut_call_retract(call);
    return result == MPI_SUCCESS;
}

/* Whether a call's communication goes into the trace. If not, the results say that some is lost. */
static inline bool ut_mpi_traces(const struct ut_call *call, uint32_t object)
{
    if (UT_LIKELY(call->state == UT_CALL_SHOWN && object != 0))
        return true;
    ut_note_gap(UT_GAP_MESSAGES);
    return false;
}

#endif
