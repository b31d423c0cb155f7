/* Receives that the program frees, or never waits for. Each still takes a message, and without its
 * record all later messages with that envelope would be paired with the wrong receive. So we keep
 * a freed request, and record its end in whichever later call notices it. */
#ifndef UT_MPI_FREED_RECEIVES_H
#define UT_MPI_FREED_RECEIVES_H

#include "requests.h"

extern UT_HIDDEN atomic_size_t ut_freed_receive_count;

/* Before MPI_Request_free: takes over the request, and puts one that does nothing in the program's
 * variable. False if that has failed. */
bool ut_freed_receives_keep(struct ut_ref variable, const struct ut_request *request);

void ut_freed_receives_test_now(struct ut_call *call);

/* Records those that have ended. It comes before the record of any other receive. */
UT_INLINE void ut_freed_receives_test(struct ut_call *call)
{
    if (UT_UNLIKELY(atomic_load_explicit(&ut_freed_receive_count, memory_order_relaxed)))
        ut_freed_receives_test_now(call);
}

/* Frees those of a communicator, for which MPI_Comm_disconnect would wait; with 0, all. */
void ut_freed_receives_give_up(struct ut_call *call, uint32_t comm);

/* Records the end of a request and returns true, if it has ended. The request stays as it is. */
bool ut_request_record_if_ended(struct ut_call *call, MPI_Request handle,
                                const struct ut_request *request);

#endif
