/* The records with which each kind of request goes on or ends. What the trace shows to start, it
 * shows to end, even during a pause. */
#ifndef UT_MPI_ENDINGS_H
#define UT_MPI_ENDINGS_H

#include "requests.h"

/* `status` is NULL if the request has failed; the trace can only call that cancelled. */
void ut_request_ended(struct ut_call *call, const struct ut_request *request,
                      const MPI_Status *status);

/* A receive that fails with MPI_ERR_TRUNCATE has still taken a message, which is recorded. `status`
 * is NULL if MPI has not passed it back. */
void ut_request_failed(struct ut_call *call, const struct ut_request *request, int error,
                       const MPI_Status *status);

/* What is known of such a message. `envelope` starts as the one that was asked for. False if the
 * sender or the tag stays unknown. */
bool ut_mpi_describe_truncated(const MPI_Status *status, uint64_t *envelope, uint64_t *bytes);

/* The program has let go of it before its end. */
void ut_request_abandoned(struct ut_call *call, const struct ut_request *request);

void ut_request_tested(struct ut_call *call, const struct ut_request *request);

#endif
