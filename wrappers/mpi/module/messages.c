#include "messages.h"

#include "base/trie.h"
#include "communicators.h"
#include "endings.h"
#include "freed_receives.h"

struct matched_message {
    struct ut_trie_entry entry;
    _Atomic uint32_t comm;
};

static struct ut_trie messages_by_handle;

UT_INLINE struct ut_request describe(enum ut_request_kind kind, MPI_Count count, MPI_Datatype type,
                                     int peer, int tag, uint32_t comm)
{
    if (peer == MPI_PROC_NULL)
        return (struct ut_request){ .kind = UT_REQUEST_OTHER, .has_no_peer = true };
    return (struct ut_request){ .kind = kind,
                                .object = comm,
                                .envelope = kind == UT_REQUEST_SEND ? UT_PAIR(peer, tag)
                                                                    : ut_mpi_wanted(peer, tag),
                                .sent = kind == UT_REQUEST_SEND ? ut_mpi_bytes(count, type) : 0 };
}

struct ut_request ut_mpi_sending(struct ut_call *call, bool blocking, MPI_Count count,
                                 MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    const struct ut_mpi_comm *known = ut_mpi_comm(comm);
    struct ut_request send = describe(UT_REQUEST_SEND, count, type, peer, tag, known->id);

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

void ut_mpi_sent(struct ut_call *call, int result, const struct ut_request *send,
                 struct ut_ref variable)
{
    /* That error is of the receiving half of MPI_Sendrecv. */
    if (ut_mpi_error_class(result) != MPI_ERR_TRUNCATE && !ut_mpi_succeeded(call, result))
        return;
    ut_request_count_start(call, send);
    if (variable.address)
        ut_request_add(variable, send);
}

uint64_t ut_mpi_wanted(int peer, int tag)
{
    return UT_PAIR(peer == MPI_ANY_SOURCE ? UT_WAIT_ANY : peer,
                   tag == MPI_ANY_TAG ? UT_WAIT_ANY : tag);
}

void ut_mpi_receiving(struct ut_call *call, uint32_t comm, int peer, int tag)
{
    uint64_t wanted = ut_mpi_wanted(peer, tag);

    if (peer != MPI_PROC_NULL)
        ut_call_wait_for(call,
                         (struct ut_spool_wait){ UT_WAIT_RECEIVE, comm, (int32_t)UT_HIGH(wanted),
                                                 (int32_t)UT_LOW(wanted) });
}

UT_INLINE void record_receive(struct ut_call *call, uint32_t comm, uint64_t envelope,
                              uint64_t bytes)
{
    ut_freed_receives_test(call);
    ut_mpi_count_received(call, comm, envelope, bytes);
    if (ut_mpi_traces(call, comm))
        UT_RECORD(call, RECV, comm, envelope, bytes);
}

static UT_NOINLINE void record_truncated(struct ut_call *call, uint32_t comm, uint64_t envelope,
                                         struct ut_ref filled)
{
    MPI_Status copy;
    const MPI_Status *status =
        ut_mpi_fills_status_on_error(filled.language) ? ut_ref_status(filled, 0, &copy) : NULL;
    uint64_t bytes;

    if (ut_mpi_describe_truncated(status, &envelope, &bytes))
        record_receive(call, comm, envelope, bytes);
    else
        ut_note_gap(UT_GAP_MESSAGES);
}

void ut_mpi_received(struct ut_call *call, int result, uint32_t comm, int peer, int tag,
                     struct ut_ref filled)
{
    MPI_Status copy;

    if (UT_UNLIKELY(result != MPI_SUCCESS)) {
        if (ut_mpi_error_class(result) == MPI_ERR_TRUNCATE)
            record_truncated(call, comm, ut_mpi_wanted(peer, tag), filled);
        return;
    }

    const MPI_Status *status = ut_ref_status(filled, 0, &copy);

    if (status->MPI_SOURCE != MPI_PROC_NULL)
        record_receive(call, comm, UT_PAIR(status->MPI_SOURCE, status->MPI_TAG),
                       ut_mpi_bytes_in(status));
}

void ut_mpi_receive_posted(struct ut_call *call, int result, uint32_t comm, bool has_peer,
                           uint64_t wanted, struct ut_ref variable)
{
    struct ut_request receive = { .kind = has_peer ? UT_REQUEST_RECV : UT_REQUEST_OTHER,
                                  .has_no_peer = !has_peer,
                                  .object = comm,
                                  .envelope = wanted };

    if (result != MPI_SUCCESS)
        return;
    ut_request_start(call, &receive);
    ut_request_add(variable, &receive);
}

void ut_mpi_matched(struct ut_call *call, bool found, MPI_Comm comm, struct ut_ref message)
{
    struct matched_message *matched =
        found ? ut_trie_obtain(&messages_by_handle, UT_HANDLE_KEY(ut_ref_message(message, 0)),
                               sizeof *matched)
              : NULL;

    if (matched) {
        matched->comm = ut_mpi_comm(comm)->id;
        ut_call_keep(call);
    }
}

uint32_t ut_mpi_comm_of_message(struct ut_ref message)
{
    const struct matched_message *matched =
        ut_trie_find(&messages_by_handle, UT_HANDLE_KEY(ut_ref_message(message, 0)));

    return matched ? matched->comm : 0;
}

/* MPICH and its relatives leave an earlier request's status in that of MPI_Isendrecv. */
void ut_mpi_exchange_posted(struct ut_call *call, int result, const struct ut_request *send,
                            MPI_Count count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                            struct ut_ref variable)
{
    bool only_sends = peer == MPI_PROC_NULL;

    ut_mpi_sent(call, result, send, only_sends ? variable : UT_NO_REF);
    if (result != MPI_SUCCESS || only_sends)
        return;

    struct ut_request receive =
        describe(UT_REQUEST_RECV, 0, type, peer, tag, ut_mpi_comm(comm)->id);

    receive.receive.send_id = send->id;
    receive.received = ut_mpi_bytes(count, type);
#ifndef OPEN_MPI
    receive.has_no_status = true;
#endif
    ut_request_start(call, &receive);
    ut_request_add(variable, &receive);
}

struct ut_request ut_mpi_persistent(enum ut_request_kind kind, MPI_Count count, MPI_Datatype type,
                                    int peer, int tag, MPI_Comm comm)
{
    struct ut_request request = describe(kind, count, type, peer, tag, ut_mpi_comm(comm)->id);

    request.persistent = true;
    return request;
}

void ut_mpi_prepared(int result, enum ut_request_kind kind, MPI_Count count, MPI_Datatype type,
                     int peer, int tag, MPI_Comm comm, struct ut_ref variable)
{
    if (result != MPI_SUCCESS)
        return;

    struct ut_request request = ut_mpi_persistent(kind, count, type, peer, tag, comm);

    ut_request_add(variable, &request);
}

void ut_mpi_other_request(int result, struct ut_ref variable)
{
    if (result == MPI_SUCCESS)
        ut_request_add(variable, &(struct ut_request){ .kind = UT_REQUEST_OTHER, .active = true });
}
