/* What point-to-point calls mean. Functions that take a `result` follow the real call. */
#ifndef UT_MPI_MESSAGES_H
#define UT_MPI_MESSAGES_H

#include "communicators.h"
#include "freed_receives.h"

/* The envelope that a receive asks for, with MPI's wildcards made ours. */
UT_INLINE_FOR_SPEED uint64_t ut_mpi_wanted(int peer, int tag)
{
    return UT_PAIR(peer == MPI_ANY_SOURCE ? UT_WAIT_ANY : peer,
                   tag == MPI_ANY_TAG ? UT_WAIT_ANY : tag);
}

UT_INLINE_FOR_SPEED struct ut_request ut_mpi_describe(enum ut_request_kind kind, MPI_Count count,
                                                      MPI_Datatype type, int peer, int tag,
                                                      uint32_t comm)
{
    if (peer == MPI_PROC_NULL)
        return (struct ut_request){ .kind = UT_REQUEST_OTHER, .has_no_peer = true };
    return (struct ut_request){ .kind = kind,
                                .object = comm,
                                .envelope = kind == UT_REQUEST_SEND ? UT_PAIR(peer, tag)
                                                                    : ut_mpi_wanted(peer, tag),
                                .sent = kind == UT_REQUEST_SEND ? ut_mpi_bytes(count, type) : 0 };
}

/* A send is recorded before the call, so that a job killed in it shows whom it was for. */
UT_INLINE_FOR_SPEED struct ut_request ut_mpi_sending(struct ut_call *call, bool blocking,
                                                     MPI_Count count, MPI_Datatype type, int peer,
                                                     int tag, MPI_Comm comm)
{
    const struct ut_mpi_comm *known = ut_mpi_comm(comm);
    struct ut_request send = ut_mpi_describe(UT_REQUEST_SEND, count, type, peer, tag, known->id);

    /* The call will fail, and with the default error handler never return to retract a record. */
    if (send.object != 0 && (peer < 0 || peer >= known->peers))
        return (struct ut_request){ .kind = UT_REQUEST_OTHER };
    if (blocking && send.kind == UT_REQUEST_SEND)
        ut_call_wait_for(call, (struct ut_spool_wait){ UT_WAIT_SEND, send.object, peer, tag });
    if (!blocking)
        ut_request_start(call, &send);
    else if (send.kind == UT_REQUEST_SEND && ut_mpi_traces(call, send.object))
        UT_RECORD(call, SEND, send.object, send.envelope, send.sent);
    return send;
}

/* A blocking send has no `variable`. */
UT_INLINE_FOR_SPEED void ut_mpi_sent(struct ut_call *call, int result,
                                     const struct ut_request *send, struct ut_ref variable)
{
    /* That error is of the receiving half of MPI_Sendrecv. */
    if (ut_mpi_error_class(result) != MPI_ERR_TRUNCATE && !ut_mpi_succeeded(call, result))
        return;
    ut_request_count_start(call, send);
    if (variable.address)
        ut_request_add(variable, send);
}

/* Comes before a blocking receive or probe. Here and below, `comm` is the communicator's
 * definition. */
UT_INLINE_FOR_SPEED void ut_mpi_receiving(struct ut_call *call, uint32_t comm, int peer, int tag)
{
    uint64_t wanted = ut_mpi_wanted(peer, tag);

    if (peer != MPI_PROC_NULL)
        ut_call_wait_for(call,
                         (struct ut_spool_wait){ UT_WAIT_RECEIVE, comm, (int32_t)UT_HIGH(wanted),
                                                 (int32_t)UT_LOW(wanted) });
}

UT_INLINE_FOR_SPEED void ut_mpi_record_receive(struct ut_call *call, uint32_t comm,
                                               uint64_t envelope, uint64_t bytes)
{
    ut_freed_receives_test(call);
    ut_mpi_count_received(call, comm, envelope, bytes);
    if (ut_mpi_traces(call, comm))
        UT_RECORD(call, RECV, comm, envelope, bytes);
}

void ut_mpi_received_truncated(struct ut_call *call, uint32_t comm, uint64_t envelope,
                               struct ut_ref filled);

UT_INLINE_FOR_SPEED void ut_mpi_received(struct ut_call *call, int result, uint32_t comm, int peer,
                                         int tag, struct ut_ref filled)
{
    MPI_Status copy;

    if (UT_UNLIKELY(result != MPI_SUCCESS)) {
        if (ut_mpi_error_class(result) == MPI_ERR_TRUNCATE)
            ut_mpi_received_truncated(call, comm, ut_mpi_wanted(peer, tag), filled);
        return;
    }

    const MPI_Status *status = ut_ref_status(filled, 0, &copy);

    if (status->MPI_SOURCE != MPI_PROC_NULL)
        ut_mpi_record_receive(call, comm, UT_PAIR(status->MPI_SOURCE, status->MPI_TAG),
                              ut_mpi_bytes_in(status));
}

void ut_mpi_receive_posted(struct ut_call *call, int result, uint32_t comm, bool has_peer,
                           uint64_t wanted, struct ut_ref variable);

/* MPI_Isendrecv, with its send and the arguments of its receive. */
void ut_mpi_exchange_posted(struct ut_call *call, int result, const struct ut_request *send,
                            MPI_Count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                            struct ut_ref variable);

/* Matched probes. */
void ut_mpi_matched(struct ut_call *call, bool found, MPI_Comm comm, struct ut_ref message);
uint32_t ut_mpi_comm_of_message(struct ut_ref message);

/* Persistent requests. */
struct ut_request ut_mpi_persistent(enum ut_request_kind kind, MPI_Count count, MPI_Datatype type,
                                    int peer, int tag, MPI_Comm comm);
void ut_mpi_prepared(int result, enum ut_request_kind kind, MPI_Count count, MPI_Datatype type,
                     int peer, int tag, MPI_Comm comm, struct ut_ref variable);

/* A request that the trace has no record for. */
void ut_mpi_other_request(int result, struct ut_ref variable);

#endif
