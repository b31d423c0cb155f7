#include "collectives.h"

#include "freed_receives.h"

static struct ut_request describe(const struct ut_collective *collective,
                                  enum ut_operation operation, struct ut_collective_bytes bytes)
{
    return (struct ut_request){ .kind = UT_REQUEST_COLLECTIVE,
                                .active = true,
                                .object = collective->comm.id,
                                .collective.place = collective->place,
                                .id = collective->request_id,
                                .envelope = UT_PAIR(operation, bytes.root),
                                .sent = bytes.sent,
                                .received = bytes.received };
}

void ut_mpi_collective_posted(const struct ut_collective *collective, enum ut_operation operation,
                              struct ut_collective_bytes bytes, struct ut_ref variable)
{
    struct ut_request request = describe(collective, operation, bytes);

    ut_request_add(variable, &request);
}

void ut_mpi_collective_prepared(int result, const struct ut_collective *collective,
                                enum ut_operation operation, struct ut_collective_bytes bytes,
                                struct ut_ref variable)
{
    struct ut_request request = describe(collective, operation, bytes);

    request.persistent = true;
    request.active = false;
    if (result == MPI_SUCCESS)
        ut_request_add(variable, &request);
}

void ut_mpi_handle_call_end(struct ut_call *call, const struct ut_collective *collective,
                            enum ut_operation operation, uint32_t comm)
{
    if (collective->traced && comm != 0)
        ut_call_record(
            call, operation == UT_OP_CREATE_HANDLE ? UT_EVENT_COMM_CREATE : UT_EVENT_COMM_DESTROY,
            comm, NULL, 0);
    ut_mpi_collective_end(call, MPI_SUCCESS, collective, operation, UT_NO_BYTES, UT_NO_REF);
}

void ut_mpi_comm_derived(struct ut_call *call, int result, const struct ut_collective *collective,
                         struct ut_ref made)
{
    if (ut_mpi_succeeded(call, result))
        ut_mpi_handle_call_end(call, collective, UT_OP_CREATE_HANDLE,
                               ut_mpi_comm_add(ut_ref_comm(made, 0), collective->comm.id, 0));
}

void ut_mpi_comm_copied(struct ut_call *call, int result, const struct ut_collective *collective,
                        struct ut_ref made, struct ut_ref variable)
{
    struct ut_request request = describe(collective, UT_OP_CREATE_HANDLE, UT_NO_BYTES);

    if (!ut_mpi_succeeded(call, result))
        return;
    /* A library's private copy of a communicator that we did not see being made is still known. */
    request.collective.created_comm =
        collective->comm.id == 0 && !variable.address
            ? ut_mpi_comm_add(ut_ref_comm(made, 0), 0, 0)
            : ut_mpi_comm_add_copy(ut_ref_comm(made, 0), &collective->comm);
    if (variable.address)
        ut_request_add(variable, &request);
    else
        ut_mpi_handle_call_end(call, collective, UT_OP_CREATE_HANDLE,
                               request.collective.created_comm);
}

void ut_mpi_comm_founded(struct ut_call *call, int result, const struct ut_collective *collective,
                         uint32_t parent, int tag, struct ut_ref made)
{
    struct ut_collective on_new = *collective;

    /* Tag 0 is that of the calls in which all of the parent takes part. */
    on_new.comm.id = result == MPI_SUCCESS
                         ? ut_mpi_comm_add(ut_ref_comm(made, 0), parent, (uint32_t)tag + 1)
                         : 0;
    if (on_new.comm.id != 0)
        ut_mpi_handle_call_end(call, &on_new, UT_OP_CREATE_HANDLE, on_new.comm.id);
    else
        ut_call_retract(call);
}

void ut_mpi_comm_disconnecting(struct ut_call *call, MPI_Comm handle)
{
    if (ut_mpi_comm(handle)->id != 0)
        ut_freed_receives_give_up(call, ut_mpi_comm(handle)->id);
}

void ut_mpi_comm_freed(struct ut_call *call, int result, const struct ut_collective *collective,
                       MPI_Comm handle)
{
    if (!ut_mpi_succeeded(call, result))
        return;
    ut_mpi_handle_call_end(call, collective, UT_OP_DESTROY_HANDLE, collective->comm.id);
    ut_mpi_comm_forget(handle, collective->comm.id);
}
