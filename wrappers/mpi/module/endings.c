#include "endings.h"

#include "neighbours.h"

static bool is_transfer(const struct ut_request *request)
{
    return request->kind == UT_REQUEST_READ || request->kind == UT_REQUEST_WRITE;
}

/* Comes once for each request, and ends the send that it may carry too. */
static bool shows_end(struct ut_call *call, const struct ut_request *request)
{
    if (request->id == 0) {
        ut_call_keep(call);
        return false;
    }
    if (UT_UNLIKELY(call->state != UT_CALL_SHOWN))
        ut_call_insist(call);
    if (UT_UNLIKELY(request->receive.send_id && request->kind == UT_REQUEST_RECV))
        UT_RECORD(call, ISEND_DONE, 0, request->receive.send_id);
    return ut_mpi_traces(call, request->object);
}

static bool was_cancelled(const struct ut_request *request, const MPI_Status *status)
{
    int cancelled = 0;

    if (request->cancel_asked)
        PMPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

static void record_cancelled(struct ut_call *call, const struct ut_request *request)
{
    if (is_transfer(request))
        UT_RECORD(call, IO_CANCELLED, request->object, request->id);
    else if (request->kind == UT_REQUEST_RMA)
        UT_RECORD(call, RMA_REQUEST_DONE, request->object, request->id);
    else
        UT_RECORD(call, REQUEST_CANCELLED, 0, request->id);
}

UT_INLINE void record_end(struct ut_call *call, const struct ut_request *request, uint64_t envelope,
                          uint64_t bytes)
{
    if (request->kind == UT_REQUEST_COLLECTIVE && request->collective.created_comm)
        ut_call_record(call, UT_EVENT_COMM_CREATE, request->collective.created_comm, NULL, 0);
    if (request->kind == UT_REQUEST_SEND)
        UT_RECORD(call, ISEND_DONE, 0, request->id);
    else if (request->kind == UT_REQUEST_RECV)
        UT_RECORD(call, IRECV, request->object, envelope, bytes, request->id);
    else if (request->kind == UT_REQUEST_RMA)
        UT_RECORD(call, RMA_REQUEST_DONE, request->object, request->id);
    else if (is_transfer(request))
        UT_RECORD(call, IO_DONE, request->object, bytes, request->id);
    else
        UT_RECORD(call, ICOLLECTIVE_DONE, request->object, request->envelope, request->sent,
                  request->received, request->id);
}

static void end_without_status(struct ut_call *call, const struct ut_request *request, bool shown)
{
    static atomic_bool has_noted;

    if ((int32_t)UT_HIGH(request->envelope) < 0 || (int32_t)UT_LOW(request->envelope) < 0) {
        ut_note_gap(UT_GAP_MESSAGES | UT_GAP_EXPLAINED);
        ut_note("this MPI does not tell what an MPI_Isendrecv with a wildcard has received; the "
                "trace shows such a receive as cancelled");
        if (shown)
            record_cancelled(call, request);
        return;
    }
    if (!has_noted && !atomic_exchange(&has_noted, true))
        ut_note("this MPI does not tell how much an MPI_Isendrecv has received; each such receive "
                "counts with the size of its buffer");
    ut_mpi_count_received(call, request->object, request->envelope, request->received);
    if (shown)
        record_end(call, request, request->envelope, request->received);
}

static void end_part(struct ut_call *call, const struct ut_request *part, bool has_failed)
{
    bool shown = shows_end(call, part);

    if (has_failed)
        ut_note_gap(UT_GAP_MESSAGES);
    else if (part->kind == UT_REQUEST_RECV)
        ut_mpi_count_received(call, part->object, part->envelope, part->received);
    if (shown && has_failed)
        record_cancelled(call, part);
    else if (shown)
        record_end(call, part, part->envelope, part->received);
}

void ut_request_ended(struct ut_call *call, const struct ut_request *request,
                      const MPI_Status *status)
{
    if (UT_UNLIKELY(request->kind == UT_REQUEST_NEIGHBOURS)) {
        ut_call_keep(call); /* also if all of its messages are empty */
        UT_FOR_EACH(part, *request->neighbours)
            end_part(call, part, !status);
        return;
    }

    bool shown = shows_end(call, request);

    if (UT_UNLIKELY(request->has_no_status) && status) {
        end_without_status(call, request, shown);
        return;
    }
    if (!status && !is_transfer(request))
        ut_note_gap(UT_GAP_MESSAGES);
    if (!status || was_cancelled(request, status)) {
        if (shown)
            record_cancelled(call, request);
        return;
    }

    bool is_receive = request->kind == UT_REQUEST_RECV;
    uint64_t bytes = is_receive || is_transfer(request) ? ut_mpi_bytes_in(status) : 0;
    uint64_t envelope = is_receive ? UT_PAIR(status->MPI_SOURCE, status->MPI_TAG) : 0;

    if (is_receive)
        ut_mpi_count_received(call, request->object, envelope, bytes);
    else if (is_transfer(request))
        ut_call_count_file(
            call, ut_file_of_handle(request->object),
            request->kind == UT_REQUEST_READ
                ? (struct ut_file_counts){ .reads = 1, .bytes_read = bytes }
                : (struct ut_file_counts){
                      .writes = 1, .bytes_written = bytes, .passes = 1, .bytes_passed = bytes });
    if (shown)
        record_end(call, request, envelope, bytes);
}

bool ut_mpi_describe_truncated(const MPI_Status *status, uint64_t *envelope, uint64_t *bytes)
{
    *bytes = 0;
    if (status)
        *envelope = UT_PAIR(status->MPI_SOURCE, status->MPI_TAG);
    if ((int32_t)UT_HIGH(*envelope) < 0 || (int32_t)UT_LOW(*envelope) < 0)
        return false;
#ifdef OPEN_MPI
    /* Open MPI gives the size that was sent. MPICH may leave that of an earlier message. */
    if (status) {
        *bytes = ut_mpi_bytes_in(status);
        return true;
    }
#endif
    ut_note("a receive was truncated, and MPI has not told the sizes of the call's messages; they "
            "count as 0 bytes received");
    return true;
}

void ut_request_failed(struct ut_call *call, const struct ut_request *request, int error,
                       const MPI_Status *status)
{
    uint64_t envelope = request->envelope, bytes;

    if (request->kind != UT_REQUEST_RECV || ut_mpi_error_class(error) != MPI_ERR_TRUNCATE ||
        !ut_mpi_describe_truncated(status, &envelope, &bytes)) {
        ut_request_ended(call, request, NULL);
        return;
    }

    bool shown = shows_end(call, request);

    ut_mpi_count_received(call, request->object, envelope, bytes);
    if (shown)
        record_end(call, request, envelope, bytes);
}

/* A send goes on by itself. Of anything else we never learn the end. */
static void abandon(struct ut_call *call, const struct ut_request *request)
{
    if (!shows_end(call, request))
        return;
    if (request->kind == UT_REQUEST_SEND || request->kind == UT_REQUEST_RMA) {
        record_end(call, request, 0, 0);
        return;
    }
    record_cancelled(call, request);
    ut_note_gap(UT_GAP_MESSAGES | UT_GAP_EXPLAINED);
    ut_note("requests were freed before they completed, or were still open at MPI_Finalize; the "
            "trace shows them as cancelled");
}

void ut_request_abandoned(struct ut_call *call, const struct ut_request *request)
{
    size_t count;
    const struct ut_request *parts = ut_request_parts(request, &count);

    for (size_t i = 0; i < count; i++)
        abandon(call, &parts[i]);
}

static void record_test(struct ut_call *call, const struct ut_request *request)
{
    if (!request->active || request->id == 0)
        return;
    if (is_transfer(request))
        UT_RECORD(call, IO_TESTED, request->object, request->id);
    else if (request->kind == UT_REQUEST_RMA)
        UT_RECORD(call, RMA_TESTED, request->object, request->id);
    else
        UT_RECORD(call, REQUEST_TESTED, 0, request->id);
}

void ut_request_tested(struct ut_call *call, const struct ut_request *request)
{
    size_t count;
    const struct ut_request *parts = ut_request_parts(request, &count);

    for (size_t i = 0; i < count; i++)
        record_test(call, &parts[i]);
}
