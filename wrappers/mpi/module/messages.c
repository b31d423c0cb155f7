#include "messages.h"

#include "base/trie.h"
#include "endings.h"

struct matched_message {
    struct ut_trie_entry entry;
    _Atomic uint32_t comm;
};

static struct ut_trie messages_by_handle;

void ut_mpi_received_truncated(struct ut_call *call, uint32_t comm, uint64_t envelope,
                               struct ut_ref filled)
{
    MPI_Status copy;
    const MPI_Status *status =
        ut_mpi_fills_status_on_error(filled.language) ? ut_ref_status(filled, 0, &copy) : NULL;
    uint64_t bytes;

    if (ut_mpi_describe_truncated(status, &envelope, &bytes))
        ut_mpi_record_receive(call, comm, envelope, bytes);
    else
        ut_note_gap(UT_GAP_MESSAGES);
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
        ut_mpi_describe(UT_REQUEST_RECV, 0, type, peer, tag, ut_mpi_comm(comm)->id);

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
    struct ut_request request =
        ut_mpi_describe(kind, count, type, peer, tag, ut_mpi_comm(comm)->id);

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
