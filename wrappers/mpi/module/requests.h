/* What each request stands for, from the call that makes it to the one that ends it. Any thread
 * may do either. Each handle has a lock of its own.
 *
 * A handle alone does not identify a request: Open MPI gives one shared handle to all sends that
 * complete at once, and MPI may reuse a handle before we have seen its earlier request end. So a
 * handle has a queue, from which the program's variable picks, or else the oldest is taken. */
#ifndef UT_MPI_REQUESTS_H
#define UT_MPI_REQUESTS_H

#include "common.h"
#include "messages/announcements.h"

enum ut_request_kind {
    UT_REQUEST_OTHER,
    UT_REQUEST_SEND,
    UT_REQUEST_RECV,
    UT_REQUEST_COLLECTIVE,
    UT_REQUEST_NEIGHBOURS,
    UT_REQUEST_RMA,
    UT_REQUEST_READ,
    UT_REQUEST_WRITE,
};

struct ut_request {
    enum ut_request_kind kind;
    bool persistent, active, cancel_asked;
    bool has_no_peer;   /* MPI_PROC_NULL */
    bool has_no_status; /* of a receive, whose message is taken to be what was asked for */
    uint32_t object;    /* the definition of its communicator, window or file handle */
    /* By kind. Each call copies its request, so the size counts. */
    union {
        struct {
            uint32_t created_comm; /* by MPI_Comm_idup */
            uint32_t place;        /* in the tally, or 0 */
        } collective;
        struct {
            uint32_t partitions, unready;
        } send;
        struct {
            uint64_t send_id; /* of the other half of an MPI_Isendrecv, or 0 */
        } receive;
        struct ut_neighbour_messages *neighbours;
    };
    uint64_t id;       /* 0 unless the trace shows its start */
    uint64_t envelope; /* peer|tag, or operation|root */
    uint64_t sent, received;
};

uint64_t ut_request_new_id(void);

/* Records the start of a send, a receive or a collective. */
void ut_request_start(struct ut_call *call, struct ut_request *request);

/* Counts the bytes of a request that MPI has accepted. */
UT_INLINE void ut_request_count_start(struct ut_call *call, const struct ut_request *request)
{
    ut_call_add_bytes(call, request->sent, request->received);
    if (request->kind == UT_REQUEST_SEND)
        ut_announcements_note_mpi(call, true, request->object, request->envelope, request->sent);
}

/* Counts the bytes of a message that has been received. */
UT_INLINE void ut_mpi_count_received(struct ut_call *call, uint32_t comm, uint64_t envelope,
                                     uint64_t bytes)
{
    ut_call_add_bytes(call, 0, bytes);
    ut_announcements_note_mpi(call, false, comm, envelope, bytes);
}

void ut_request_add(struct ut_ref variable, const struct ut_request *request);

/* `request` is what the variable held before the call. A request that is found stays locked until
 * it is put back or removed; call neither MPI nor the core in between. */
struct ut_request *ut_request_find(MPI_Request request, const void *variable);
void ut_request_put_back(struct ut_request *request);
void ut_request_remove(struct ut_request *request);

/* Whether MPI's thread level keeps threads from being in its calls at once. */
extern UT_HIDDEN bool ut_requests_take_turns;

/* Without a lock, if so: the handle's only request if it was put in this variable; or else NULL. */
const struct ut_request *ut_request_glance(MPI_Request request, const void *variable);

/* For MPI_Finalize, when no other thread may be in MPI. `handle` is MPI_REQUEST_NULL for a request
 * whose handle has gone to a later one. */
void ut_request_visit_all(void (*visit)(MPI_Request handle, const struct ut_request *request,
                                        void *context),
                          void *context);

#endif
