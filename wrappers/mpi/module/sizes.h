/* The bytes of buffers and of received messages. Asking MPI for those takes as long as a time
 * stamp, so the usual cases go without. */
#ifndef UT_MPI_SIZES_H
#define UT_MPI_SIZES_H

#include "arguments.h"

#include <stdatomic.h>

/* A predefined datatype. Its size is 0 until it has been used, since this MPI may lack it. */
struct ut_mpi_usual_type {
    MPI_Datatype type;
    _Atomic uint32_t size;
};

enum { UT_USUAL_TYPE_BITS = 8 };

extern UT_MPI_HIDDEN struct ut_mpi_usual_type ut_mpi_usual_types[1 << UT_USUAL_TYPE_BITS];

/* Whether ut_mpi_stored_bytes has been seen to be right for this MPI. */
extern UT_MPI_HIDDEN bool ut_mpi_status_is_readable;

/* In MPI_Init. */
void ut_mpi_sizes_start(void);

uint64_t ut_mpi_ask_size(MPI_Datatype type);
uint64_t ut_mpi_ask_bytes_in(const MPI_Status *status);

UT_INLINE struct ut_mpi_usual_type *ut_mpi_usual_slot(MPI_Datatype type)
{
    return &ut_mpi_usual_types[UT_HANDLE_KEY(type) * UINT64_C(0x9e3779b97f4a7c15) >>
                               (64 - UT_USUAL_TYPE_BITS)];
}

/* The size of a buffer. It may be asked before MPI has checked the arguments, so it must not
 * raise the error that the program's own call is about to get. */
static inline uint64_t ut_mpi_bytes(MPI_Count count, MPI_Datatype type)
{
    const struct ut_mpi_usual_type *usual = ut_mpi_usual_slot(type);
    uint64_t size = atomic_load_explicit(&usual->size, memory_order_relaxed);

    if (UT_UNLIKELY(count <= 0))
        return 0;
    return (uint64_t)count *
           (UT_LIKELY(usual->type == type && size) ? size : ut_mpi_ask_size(type));
}

/* These fields are a part of each MPI's ABI, but their meaning is not. */
UT_INLINE uint64_t ut_mpi_stored_bytes(UT_UNUSED const MPI_Status *status)
{
#if defined OPEN_MPI
    return status->_ucount;
#elif defined MPICH
    return (uint64_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 |
           (uint32_t)status->count_lo;
#else
    return 0;
#endif
}

static inline uint64_t ut_mpi_bytes_in(const MPI_Status *status)
{
    return UT_LIKELY(ut_mpi_status_is_readable) ? ut_mpi_stored_bytes(status)
                                                : ut_mpi_ask_bytes_in(status);
}

#endif
