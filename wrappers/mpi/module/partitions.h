/* MPI 4's partitioned messages. Each start of a request is one message, which is sent when its last
 * partition is ready. */
#ifndef UT_MPI_PARTITIONS_H
#define UT_MPI_PARTITIONS_H

#include "requests.h"

/* After MPI_Psend_init or MPI_Precv_init. `count` is that of one partition. */
void ut_mpi_partitions_prepared(int result, enum ut_request_kind kind, int partitions,
                                MPI_Count count, MPI_Datatype type, int peer, int tag,
                                MPI_Comm comm, struct ut_ref variable);

/* Before a call that marks so many partitions as ready. */
void ut_mpi_partitions_ready(struct ut_call *call, MPI_Request handle, int count);

#endif
