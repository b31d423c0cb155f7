/* Starting and ending MPI, which is when a process joins its job and hands in its results. */
#ifndef UT_MPI_LIFECYCLE_H
#define UT_MPI_LIFECYCLE_H

#include "common.h"

/* Unlike other wrappers, these have work to do even when MPI calls are not recorded. */
#define UT_LIFECYCLE_CALL(call, function)                                                          \
    struct ut_call call __attribute__((cleanup(ut_call_end))) = { .state = UT_CALL_UNSEEN };       \
                                                                                                   \
    if (ut_process_records(UT_TRIGGER_PROGRAM) && ut_process_wraps(UT_WRAP_MPI))                   \
    ut_call_begin(&(call), function, UT_ALWAYS, __builtin_frame_address(0))

/* The first of each pair returns what the second needs as `muted`. */
bool ut_mpi_before_init(void);
void ut_mpi_after_init(struct ut_call *call, int result, bool muted);
bool ut_mpi_before_finalize(struct ut_call *call);
void ut_mpi_after_finalize(bool muted);
/* The first gives whether this rank is the root, whose children the new processes become. */
bool ut_mpi_before_spawn(int root, MPI_Comm comm);
void ut_mpi_after_spawn(bool is_root);

/* Warns, once, that the trace cannot show messages to another job. */
void ut_mpi_warn_of_other_job(void);

#endif
