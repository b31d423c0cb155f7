#include "completion.h"

#include "messages.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(struct ut_watch *watch, size_t count, size_t spare_statuses)
{
    int saved_errno = errno;

    watch->heap = malloc(count * sizeof(MPI_Request) + spare_statuses * sizeof(MPI_Status));
    errno = saved_errno;
    if (!watch->heap) {
        ut_event_lost(UT_GAP_MESSAGES | UT_GAP_NO_MEMORY);
        return false;
    }
    watch->statuses = watch->heap;
    watch->before = (MPI_Request *)(watch->statuses + spare_statuses);
    return true;
}

MPI_Status *ut_watch_begin(struct ut_watch *watch, int count, const MPI_Request *variables,
                           enum ut_statuses kind, MPI_Status *statuses)
{
    bool ignored = kind == UT_STATUS_EACH ? statuses == MPI_STATUSES_IGNORE
                                          : kind == UT_ONE_STATUS && statuses == MPI_STATUS_IGNORE;
    size_t spare_statuses = !ignored ? 0 : kind == UT_STATUS_EACH ? (size_t)count : 1;

    watch->count = 0;
    watch->heap = NULL;
    watch->variables = variables;
    watch->before = watch->few_handles;
    watch->statuses = watch->few_statuses;
    if (count <= 0 || !variables ||
        (count > UT_WATCHED_ON_STACK && !make_room(watch, (size_t)count, spare_statuses)))
        return statuses;
    watch->count = count;
    memcpy(watch->before, variables, (size_t)count * sizeof(MPI_Request));
    if (!ignored)
        watch->statuses = statuses;
    return watch->statuses;
}

void ut_watch_end(struct ut_watch *watch)
{
    if (watch->heap) {
        int saved_errno = errno;

        free(watch->heap);
        errno = saved_errno;
    }
}

/* Copies out the request at `index`, and forgets it unless it can be started again. */
static bool take(const struct ut_watch *watch, int index, struct ut_request *request)
{
    struct ut_request *stored = ut_request_find(watch->before[index], &watch->variables[index]);

    if (!stored)
        return false;
    *request = *stored;
    stored->active = false;
    if (stored->persistent && watch->variables[index] != MPI_REQUEST_NULL)
        ut_request_put_back(stored);
    else
        ut_request_remove(stored);
    return request->active;
}

static bool was_cancelled(const struct ut_request *request, const MPI_Status *status)
{
    int cancelled = 0;

    if (request->cancel_asked)
        PMPI_Test_cancelled(status, &cancelled);
    return cancelled;
}

/* What the trace shows to start, it shows to end, even during a pause. */
static bool shows_end(struct ut_call *call, const struct ut_request *request)
{
    if (request->id == 0) {
        ut_call_keep(call);
        return false;
    }
    ut_call_insist(call);
    return ut_mpi_traces(call, request->comm);
}

static void record_end(struct ut_call *call, const struct ut_request *request,
                       const MPI_Status *status, uint64_t received)
{
    if (request->kind == UT_REQUEST_SEND) {
        UT_RECORD(call, ISEND_DONE, 0, request->id);
    } else if (request->kind == UT_REQUEST_RECV) {
        UT_RECORD(call, IRECV, request->comm, UT_PAIR(status->MPI_SOURCE, status->MPI_TAG),
                  received, request->id);
    } else {
        if (request->created_comm)
            ut_call_record(call, UT_EVENT_COMM_CREATE, request->created_comm, NULL, 0);
        UT_RECORD(call, ICOLLECTIVE_DONE, request->comm, request->envelope, request->sent,
                  request->received, request->id);
    }
}

/* `status` is NULL if the request has failed; the trace can only call that cancelled. */
static void complete(struct ut_call *call, const struct ut_watch *watch, int index,
                     const MPI_Status *status)
{
    struct ut_request request;

    if (index < 0 || index >= watch->count || !take(watch, index, &request))
        return;

    bool shown = shows_end(call, &request);

    if (!status)
        ut_event_lost(UT_GAP_MESSAGES);
    if (!status || was_cancelled(&request, status)) {
        if (shown)
            UT_RECORD(call, REQUEST_CANCELLED, 0, request.id);
        return;
    }

    uint64_t received = request.kind == UT_REQUEST_RECV ? ut_mpi_received_bytes(status) : 0;

    ut_call_add_bytes(call, 0, received);
    if (shown)
        record_end(call, &request, status, received);
}

static void record_vain_tests(struct ut_call *call, const struct ut_watch *watch)
{
    for (int i = 0; call->state == UT_CALL_SHOWN && i < watch->count; i++) {
        struct ut_request *request = ut_request_find(watch->before[i], &watch->variables[i]);
        uint64_t id = request && request->active ? request->id : 0;

        if (request)
            ut_request_put_back(request);
        if (id != 0)
            UT_RECORD(call, REQUEST_TESTED, 0, id);
    }
}

/* After an error the output arguments say nothing, but a freed handle has surely ended. */
static void complete_freed(struct ut_call *call, const struct ut_watch *watch)
{
    for (int i = 0; i < watch->count; i++) {
        if (watch->variables[i] == MPI_REQUEST_NULL)
            complete(call, watch, i, NULL);
    }
}

static bool errors_are_in_statuses(int result)
{
    int error_class = MPI_SUCCESS;

    PMPI_Error_class(result, &error_class);
    return error_class == MPI_ERR_IN_STATUS;
}

static void complete_by_status(struct ut_call *call, int result, const struct ut_watch *watch,
                               int index, const MPI_Status *status)
{
    int error = result == MPI_SUCCESS ? MPI_SUCCESS : status->MPI_ERROR;

    if (error != MPI_ERR_PENDING)
        complete(call, watch, index, error == MPI_SUCCESS ? status : NULL);
}

void ut_mpi_completed_any(struct ut_call *call, int result, const struct ut_watch *watch,
                          const int *flag, const int *index)
{
    if (result != MPI_SUCCESS)
        complete_freed(call, watch);
    else if (flag && !*flag)
        record_vain_tests(call, watch);
    else if (!index || *index != MPI_UNDEFINED)
        complete(call, watch, index ? *index : 0, watch->statuses);
}

void ut_mpi_completed_all(struct ut_call *call, int result, const struct ut_watch *watch,
                          const int *flag)
{
    if (result != MPI_SUCCESS && !errors_are_in_statuses(result)) {
        complete_freed(call, watch);
    } else if (result == MPI_SUCCESS && flag && !*flag) {
        record_vain_tests(call, watch);
    } else {
        for (int i = 0; i < watch->count; i++)
            complete_by_status(call, result, watch, i, &watch->statuses[i]);
    }
}

void ut_mpi_completed_some(struct ut_call *call, int result, const struct ut_watch *watch,
                           const int *count, const int *indices)
{
    if (result != MPI_SUCCESS && !errors_are_in_statuses(result)) {
        complete_freed(call, watch);
    } else if (watch->count > 0 && *count == 0) {
        record_vain_tests(call, watch);
    } else {
        for (int i = 0; watch->count > 0 && *count != MPI_UNDEFINED && i < *count; i++)
            complete_by_status(call, result, watch, indices[i], &watch->statuses[i]);
    }
}

bool ut_mpi_freeing_request(const struct ut_watch *watch, MPI_Status *status)
{
    struct ut_request *request =
        watch->count > 0 ? ut_request_find(watch->before[0], watch->variables) : NULL;
    bool matters =
        request && request->active && (request->kind == UT_REQUEST_RECV || request->cancel_asked);
    int is_complete = 0;

    if (request)
        ut_request_put_back(request);
    return matters &&
           PMPI_Request_get_status(watch->before[0], &is_complete, status) == MPI_SUCCESS &&
           is_complete;
}

/* A send goes on by itself. Of anything else we never learn the end. */
static void abandon(struct ut_call *call, const struct ut_request *request)
{
    if (request->kind == UT_REQUEST_SEND) {
        UT_RECORD(call, ISEND_DONE, 0, request->id);
        return;
    }
    UT_RECORD(call, REQUEST_CANCELLED, 0, request->id);
    ut_event_lost(UT_GAP_MESSAGES);
    ut_note("requests were freed before they completed, or were still open at MPI_Finalize; the "
            "trace shows them as cancelled");
}

void ut_mpi_request_freed(struct ut_call *call, int result, const struct ut_watch *watch,
                          const MPI_Status *status)
{
    struct ut_request request;

    if (result == MPI_SUCCESS && status)
        complete(call, watch, 0, status);
    else if (result == MPI_SUCCESS && watch->count > 0 && take(watch, 0, &request) &&
             shows_end(call, &request))
        abandon(call, &request);
}

static void close_if_open(const struct ut_request *request, void *call)
{
    if (request->active && request->id != 0)
        abandon(call, request);
}

void ut_mpi_close_open_requests(struct ut_call *call)
{
    ut_request_visit_all(close_if_open, call);
}

void ut_mpi_cancelling(const MPI_Request *variable)
{
    struct ut_request *request = variable ? ut_request_find(*variable, variable) : NULL;

    if (request) {
        request->cancel_asked = true;
        ut_request_put_back(request);
    }
}
