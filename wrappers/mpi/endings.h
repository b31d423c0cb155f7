/* The records with which each kind of request goes on or ends. What the trace shows to start, it
 * shows to end, even during a pause. */
#ifndef UT_MPI_ENDINGS_H
#define UT_MPI_ENDINGS_H

#include "requests.h"

/* `status` is NULL if the request has failed; the trace can only call that cancelled. */
void ut_request_ended(struct ut_call *call, const struct ut_request *request,
                      const MPI_Status *status);

/* The program has let go of it before its end. */
void ut_request_abandoned(struct ut_call *call, const struct ut_request *request);

void ut_request_tested(struct ut_call *call, const struct ut_request *request);

#endif
