#include "partitions.h"

#include "messages.h"

void ut_mpi_partitions_prepared(int result, enum ut_request_kind kind, int partitions,
                                MPI_Count count, MPI_Datatype type, int peer, int tag,
                                MPI_Comm comm, struct ut_ref variable)
{
    if (result != MPI_SUCCESS)
        return;
    /* Some releases of Open MPI take a plain INTEGER for it, whose neighbour has been read too. */
    if (variable.language != UT_C)
        count = (uint32_t)count;

    struct ut_request request = ut_mpi_persistent(kind, partitions * count, type, peer, tag, comm);

    request.send.partitions = request.kind == UT_REQUEST_SEND ? (uint32_t)partitions : 0;
    ut_request_add(variable, &request);
}

void ut_mpi_partitions_ready(struct ut_call *call, MPI_Request handle, int count)
{
    struct ut_request *stored = count > 0 ? ut_request_find(handle, NULL) : NULL;

    if (!stored)
        return;

    bool is_last = stored->send.unready > 0 && stored->send.unready <= (uint32_t)count;
    struct ut_request request = *stored;

    stored->send.unready -= UT_MIN(stored->send.unready, (uint32_t)count);
    ut_request_put_back(stored);
    if (!is_last)
        return;
    ut_request_start(call, &request);
    ut_request_count_start(call, &request);
    /* The request cannot end before the real call. */
    if ((stored = ut_request_find(handle, NULL))) {
        stored->id = request.id;
        ut_request_put_back(stored);
    }
}
