/* What MPI's file calls mean. Functions that take a `result` follow the real call. */
#ifndef UT_MPI_FILES_H
#define UT_MPI_FILES_H

#include "requests.h"

/* A path comes with its length from Fortran; from C it is terminated, and `length` is unused. */
void ut_mpi_file_opened(struct ut_call *call, int result, MPI_Comm comm, struct ut_ref path,
                        size_t length, int mode, struct ut_ref made);
void ut_mpi_file_deleted(struct ut_call *call, int result, struct ut_ref path, size_t length);

/* The first precedes the call, since another thread may then get the same handle. */
uint32_t ut_mpi_file_forget(MPI_File handle);
void ut_mpi_file_closed(struct ut_call *call, int result, MPI_File handle, uint32_t id);

void ut_mpi_file_sought(struct ut_call *call, int result, MPI_File handle, MPI_Offset offset,
                        int whence, bool shared);

/* Precedes a read or a write. `flags` are of enum ut_io_flag; `offset` may be negative for none. */
struct ut_request ut_mpi_transferring(struct ut_call *call, MPI_File handle, uint32_t flags,
                                      MPI_Offset offset, MPI_Count count, MPI_Datatype type);

/* One of these follows: for a blocking call, one with a request, or the first half of a split one.
 */
void ut_mpi_transferred(struct ut_call *call, int result, const struct ut_request *transfer,
                        struct ut_ref status);
void ut_mpi_transfer_issued(struct ut_call *call, int result, const struct ut_request *transfer,
                            struct ut_ref variable);
void ut_mpi_transfer_split(struct ut_call *call, int result, const struct ut_request *transfer,
                           MPI_File handle);
void ut_mpi_transfer_joined(struct ut_call *call, int result, MPI_File handle,
                            struct ut_ref status);

#endif
