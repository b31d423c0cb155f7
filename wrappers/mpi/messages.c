#include "messages.h"

#include "base/trie.h"
#include "communicators.h"

struct matched_message {
    struct ut_trie_entry entry;
    _Atomic uint32_t comm;
};

static struct ut_trie messages_by_handle;

static struct ut_request describe(enum ut_request_kind kind, MPI_Count count, MPI_Datatype type,
                                  int peer, int tag, MPI_Comm comm)
{
    if (peer == MPI_PROC_NULL)
        return (struct ut_request){ .kind = UT_REQUEST_OTHER };
    return (struct ut_request){ .kind = kind,
                                .comm = ut_mpi_comm(comm)->id,
                                .envelope = UT_PAIR(peer, tag),
                                .sent = kind == UT_REQUEST_SEND ? ut_mpi_bytes(count, type) : 0 };
}

static void record_start(struct ut_call *call, struct ut_request *request)
{
    request->active = true;
    request->cancel_asked = false;
    request->id = 0;
    if (request->kind == UT_REQUEST_OTHER || !ut_mpi_traces(call, request->comm))
        return;
    request->id = ut_request_new_id();
    if (request->kind == UT_REQUEST_SEND)
        UT_RECORD(call, ISEND, request->comm, request->envelope, request->sent, request->id);
    else
        UT_RECORD(call, IRECV_POSTED, 0, request->id);
}

struct ut_request ut_mpi_sending(struct ut_call *call, bool blocking, MPI_Count count,
                                 MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    struct ut_request send = describe(UT_REQUEST_SEND, count, type, peer, tag, comm);

    /* The call will fail, and with the default error handler never return to retract a record. */
    if (send.comm != 0 && (peer < 0 || peer >= ut_mpi_comm(comm)->peers))
        return (struct ut_request){ .kind = UT_REQUEST_OTHER };
    if (!blocking)
        record_start(call, &send);
    else if (send.kind == UT_REQUEST_SEND && ut_mpi_traces(call, send.comm))
        UT_RECORD(call, SEND, send.comm, send.envelope, send.sent);
    return send;
}

void ut_mpi_sent(struct ut_call *call, int result, const struct ut_request *send,
                 const MPI_Request *variable)
{
    if (result != MPI_SUCCESS) {
        ut_call_retract(call);
        return;
    }
    ut_call_add_bytes(call, send->sent, 0);
    if (variable)
        ut_request_add(variable, send);
}

uint64_t ut_mpi_received_bytes(const MPI_Status *status)
{
    MPI_Count bytes = 0;

    PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
    return bytes > 0 ? (uint64_t)bytes : 0;
}

void ut_mpi_received(struct ut_call *call, int result, uint32_t comm, const MPI_Status *status)
{
    int error_class = MPI_SUCCESS;

    if (UT_UNLIKELY(result != MPI_SUCCESS)) {
        PMPI_Error_class(result, &error_class);
        if (error_class == MPI_ERR_TRUNCATE) /* it has used up a message */
            ut_event_lost(UT_GAP_MESSAGES);
        return;
    }
    if (status->MPI_SOURCE == MPI_PROC_NULL)
        return;

    uint64_t bytes = ut_mpi_received_bytes(status);

    ut_call_add_bytes(call, 0, bytes);
    if (ut_mpi_traces(call, comm))
        UT_RECORD(call, RECV, comm, UT_PAIR(status->MPI_SOURCE, status->MPI_TAG), bytes);
}

void ut_mpi_receive_posted(struct ut_call *call, int result, uint32_t comm, bool has_peer,
                           const MPI_Request *variable)
{
    struct ut_request receive = { .kind = has_peer ? UT_REQUEST_RECV : UT_REQUEST_OTHER,
                                  .comm = comm };

    if (result != MPI_SUCCESS)
        return;
    record_start(call, &receive);
    ut_request_add(variable, &receive);
}

void ut_mpi_matched(struct ut_call *call, bool found, MPI_Comm comm, const MPI_Message *message)
{
    struct matched_message *matched =
        found ? ut_trie_obtain(&messages_by_handle, UT_HANDLE_KEY(*message), sizeof *matched)
              : NULL;

    if (matched) {
        matched->comm = ut_mpi_comm(comm)->id;
        ut_call_keep(call);
    }
}

uint32_t ut_mpi_comm_of_message(const MPI_Message *message)
{
    const struct matched_message *matched =
        message ? ut_trie_find(&messages_by_handle, UT_HANDLE_KEY(*message)) : NULL;

    return matched ? matched->comm : 0;
}

void ut_mpi_prepared(int result, enum ut_request_kind kind, MPI_Count count, MPI_Datatype type,
                     int peer, int tag, MPI_Comm comm, const MPI_Request *variable)
{
    if (result != MPI_SUCCESS)
        return;

    struct ut_request request = describe(kind, count, type, peer, tag, comm);

    request.persistent = true;
    ut_request_add(variable, &request);
}

/* Open MPI may put a new handle in the variable, if the old request's data is still on its way. */
static void start_one(struct ut_call *call, MPI_Request before, const MPI_Request *variable)
{
    struct ut_request *stored = ut_request_find(before, variable);

    if (!stored)
        return;

    struct ut_request request = *stored;

    ut_request_remove(stored);
    record_start(call, &request);
    ut_call_add_bytes(call, request.sent, 0);
    ut_request_add(variable, &request);
}

void ut_mpi_started(struct ut_call *call, int result, int count, const MPI_Request *before,
                    const MPI_Request *variables)
{
    for (int i = 0; result == MPI_SUCCESS && i < count; i++)
        start_one(call, before[i], &variables[i]);
}

void ut_mpi_other_request(int result, const MPI_Request *variable)
{
    if (result == MPI_SUCCESS)
        ut_request_add(variable, &(struct ut_request){ .kind = UT_REQUEST_OTHER, .active = true });
}
