/* What point-to-point calls mean. Functions that take a `result` follow the real call. */
#ifndef UT_MPI_MESSAGES_H
#define UT_MPI_MESSAGES_H

#include "requests.h"

/* A send is recorded before the call, so that a job killed in it shows whom it was for. */
struct ut_request ut_mpi_sending(struct ut_call *call, bool blocking, MPI_Count count,
                                 MPI_Datatype type, int peer, int tag, MPI_Comm comm);

/* `variable` is NULL for a blocking send. */
void ut_mpi_sent(struct ut_call *call, int result, const struct ut_request *send,
                 const MPI_Request *variable);

/* A status for us to read, even if the program wants none. */
static inline MPI_Status *ut_mpi_status(MPI_Status *wanted, MPI_Status *spare)
{
    return wanted == MPI_STATUS_IGNORE ? spare : wanted;
}

uint64_t ut_mpi_received_bytes(const MPI_Status *status);

/* `comm` is the communicator's definition. */
void ut_mpi_received(struct ut_call *call, int result, uint32_t comm, const MPI_Status *status);
void ut_mpi_receive_posted(struct ut_call *call, int result, uint32_t comm, bool has_peer,
                           const MPI_Request *variable);

/* Matched probes. */
void ut_mpi_matched(struct ut_call *call, bool found, MPI_Comm comm, const MPI_Message *message);
uint32_t ut_mpi_comm_of_message(const MPI_Message *message);

/* Persistent requests. */
void ut_mpi_prepared(int result, enum ut_request_kind kind, MPI_Count count, MPI_Datatype type,
                     int peer, int tag, MPI_Comm comm, const MPI_Request *variable);
void ut_mpi_started(struct ut_call *call, int result, int count, const MPI_Request *before,
                    const MPI_Request *variables);

/* A request that the trace has no record for. */
void ut_mpi_other_request(int result, const MPI_Request *variable);

#endif
