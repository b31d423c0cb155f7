/* What all parts of the MPI wrappers need. */
#ifndef UT_MPI_COMMON_H
#define UT_MPI_COMMON_H

#include "arguments.h"
#include "code/next.h"
#include "core/transfers.h"
#include "core/waits.h"
#include "sizes.h"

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

static inline int ut_mpi_error_class(int result)
{
    int error_class = MPI_SUCCESS;

    if (UT_UNLIKELY(result != MPI_SUCCESS))
        PMPI_Error_class(result, &error_class);
    return error_class;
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
