#include "completion.h"

#include "endings.h"
#include "freed_receives.h"
#include "neighbours.h"
#include "spool/writer.h"

#include <errno.h>
#include <stdlib.h>

void *ut_watch_allocate(size_t count, size_t spare_statuses)
{
    int saved_errno = errno;
    void *heap = malloc(spare_statuses * sizeof(MPI_Status) + count * sizeof(MPI_Request));

    errno = saved_errno;
    if (!heap)
        ut_note_gap(UT_GAP_MESSAGES | UT_GAP_NO_MEMORY);
    return heap;
}

void ut_watch_free(void *heap)
{
    int saved_errno = errno;

    free(heap);
    errno = saved_errno;
}

static struct ut_request *find(const struct ut_watch *watch, int index)
{
    if (index < 0 || index >= watch->count)
        return NULL;
    return ut_request_find(watch->before[index], ut_ref_variable(watch->variables, index).address);
}

static bool peek(const struct ut_watch *watch, int index, struct ut_request *request)
{
    struct ut_request *stored = find(watch, index);

    if (stored) {
        *request = *stored;
        ut_request_put_back(stored);
    }
    return stored && request->active;
}

void ut_mpi_waiting(struct ut_call *call, const struct ut_watch *watch)
{
    static const enum ut_wait_kind kinds[UT_REQUEST_WRITE + 1] = { [UT_REQUEST_SEND] = UT_WAIT_SEND,
                                                                   [UT_REQUEST_RECV] =
                                                                       UT_WAIT_RECEIVE,
                                                                   [UT_REQUEST_COLLECTIVE] =
                                                                       UT_WAIT_COLLECTIVE };
    struct ut_request copy;

    for (int i = 0; call->state == UT_CALL_SHOWN && call->waits <= UT_MAX_WAITS && i < watch->count;
         i++) {
        const struct ut_request *request =
            ut_request_glance(watch->before[i], ut_ref_variable(watch->variables, i).address);

        if (!request && peek(watch, i, &copy))
            request = &copy;
        if (!request || !request->active || request->has_no_peer)
            continue;
        if (UT_UNLIKELY(request->kind == UT_REQUEST_NEIGHBOURS)) {
            ut_neighbours_wait_for(call, request->neighbours);
            continue;
        }

        uint32_t tag = request->kind == UT_REQUEST_COLLECTIVE ? request->collective.place
                                                              : UT_LOW(request->envelope);

        ut_call_wait_for(call, (struct ut_spool_wait){ kinds[request->kind], request->object,
                                                       (int32_t)UT_HIGH(request->envelope),
                                                       (int32_t)tag });
    }
}

/* Follows the record of the end of a request that has been taken. */
UT_INLINE void let_go(const struct ut_request *request)
{
    if (UT_UNLIKELY(request->kind == UT_REQUEST_NEIGHBOURS) && !request->persistent)
        ut_neighbours_free(request->neighbours);
}

/* Copies out the request at `index`, and forgets it unless it can be started again. If it was
 * active, the caller records its end and then lets it go. */
UT_INLINE bool take(const struct ut_watch *watch, int index, bool is_freed,
                    struct ut_request *request)
{
    struct ut_request *stored = find(watch, index);

    if (!stored)
        return false;
    *request = *stored;
    stored->active = false;
    request->persistent &= !is_freed;
    if (request->persistent)
        ut_request_put_back(stored);
    else
        ut_request_remove(stored);
    if (!request->active)
        let_go(request);
    return request->active;
}

static bool is_null(const struct ut_watch *watch, int index)
{
    return ut_ref_request(watch->variables, index) == MPI_REQUEST_NULL;
}

static void complete(struct ut_call *call, const struct ut_watch *watch, int index, int place,
                     int result)
{
    struct ut_request request;
    MPI_Status copy;

    if (index < 0 || index >= watch->count)
        return;

    const MPI_Status *status = ut_ref_status(watch->statuses, place, &copy);
    int error = result == MPI_SUCCESS ? MPI_SUCCESS : status->MPI_ERROR;

    if (error == MPI_ERR_PENDING ||
        !take(watch, index, error != MPI_SUCCESS && is_null(watch, index), &request))
        return;
    if (request.kind == UT_REQUEST_RECV)
        ut_freed_receives_test(call);
    if (UT_LIKELY(error == MPI_SUCCESS))
        ut_request_ended(call, &request, status);
    else
        ut_request_failed(call, &request, error, status);
    let_go(&request);
}

static void record_vain_tests(struct ut_call *call, const struct ut_watch *watch)
{
    struct ut_request request;

    for (int i = 0; call->state == UT_CALL_SHOWN && i < watch->count; i++) {
        if (peek(watch, i, &request))
            ut_request_tested(call, &request);
    }
}

/* After an error that leaves no statuses, a freed handle has surely ended. If the error is only in
 * those statuses, a truncated receive is by far its likeliest cause, and the messages have gone. */
static void complete_failed(struct ut_call *call, int result, const struct ut_watch *watch)
{
    bool have_gone = ut_mpi_error_class(result) == MPI_ERR_IN_STATUS;
    struct ut_request request;

    for (int i = 0; i < watch->count; i++) {
        bool has_ended =
            is_null(watch, i) || ut_ref_request(watch->variables, i) != watch->before[i];

        if (!has_ended || !take(watch, i, true, &request))
            continue;
        if (have_gone && !request.cancel_asked && request.kind == UT_REQUEST_SEND)
            ut_request_abandoned(call, &request);
        else
            ut_request_failed(call, &request,
                              have_gone && !request.cancel_asked ? MPI_ERR_TRUNCATE : result, NULL);
        let_go(&request);
    }
}

static int from_zero(const struct ut_watch *watch, int index)
{
    return index - ut_first_index(watch->variables.language);
}

/* For the calls that end one request, and return its error as their own. */
static void complete_failed_one(struct ut_call *call, int result, const struct ut_watch *watch,
                                const int *index)
{
    bool has_outputs = ut_mpi_fills_status_on_error(watch->variables.language);
    struct ut_request request;
    MPI_Status copy;

    if (ut_mpi_error_class(result) == MPI_ERR_TRUNCATE && (has_outputs || !index)) {
        int place = index ? from_zero(watch, *index) : 0;

        if (place >= 0 && place < watch->count &&
            take(watch, place, is_null(watch, place), &request)) {
            ut_request_failed(call, &request, result,
                              has_outputs ? ut_ref_status(watch->statuses, 0, &copy) : NULL);
            let_go(&request);
        }
    }
    complete_failed(call, result, watch);
}

static bool statuses_tell(const struct ut_watch *watch, int result)
{
    return result == MPI_SUCCESS || (ut_mpi_fills_status_on_error(watch->variables.language) &&
                                     ut_mpi_error_class(result) == MPI_ERR_IN_STATUS);
}

void ut_mpi_completed_any(struct ut_call *call, int result, const struct ut_watch *watch,
                          const int *flag, const int *index)
{
    if (result != MPI_SUCCESS)
        complete_failed_one(call, result, watch, index);
    else if (flag && !*flag)
        record_vain_tests(call, watch);
    else if (!index || *index != MPI_UNDEFINED)
        complete(call, watch, index ? from_zero(watch, *index) : 0, 0, result);
}

void ut_mpi_completed_all(struct ut_call *call, int result, const struct ut_watch *watch,
                          const int *flag)
{
    if (!statuses_tell(watch, result)) {
        complete_failed(call, result, watch);
    } else if (result == MPI_SUCCESS && flag && !*flag) {
        record_vain_tests(call, watch);
    } else {
        for (int i = 0; i < watch->count; i++)
            complete(call, watch, i, i, result);
    }
}

void ut_mpi_completed_some(struct ut_call *call, int result, const struct ut_watch *watch,
                           const int *count, const int *indices)
{
    if (!statuses_tell(watch, result)) {
        complete_failed(call, result, watch);
    } else if (watch->count > 0 && *count == 0) {
        record_vain_tests(call, watch);
    } else {
        for (int i = 0; watch->count > 0 && *count != MPI_UNDEFINED && i < *count; i++)
            complete(call, watch, from_zero(watch, indices[i]), i, result);
    }
}

/* Open MPI may put a new handle in the variable, if the old request's data is still on its way. */
void ut_mpi_started(struct ut_call *call, int result, const struct ut_watch *watch)
{
    uint64_t end = call->end;

    call->end = 0; /* a message may have arrived by then, so its start gets the time of entry */
    for (int i = 0; result == MPI_SUCCESS && i < watch->count; i++) {
        struct ut_request *stored = find(watch, i);

        if (!stored)
            continue;

        struct ut_request request = *stored;

        ut_request_remove(stored);
        if (request.kind == UT_REQUEST_SEND &&
            (request.send.unready = request.send.partitions) > 0) {
            request.active = true;
            request.id = 0;
        } else if (request.kind == UT_REQUEST_NEIGHBOURS) {
            request.active = true;
            ut_neighbours_start_again(call, request.neighbours);
        } else {
            ut_request_start(call, &request);
            ut_request_count_start(call, &request);
        }
        ut_request_add(ut_ref_variable(watch->variables, i), &request);
    }
    call->end = end;
}

/* Only these have an outcome that their start does not tell. */
static bool has_open_outcome(const struct ut_request *request)
{
    return request->id != 0 && (request->kind == UT_REQUEST_RECV ||
                                (request->kind == UT_REQUEST_SEND && request->cancel_asked));
}

void ut_mpi_freeing_request(struct ut_call *call, const struct ut_watch *watch)
{
    struct ut_request request;

    if (!take(watch, 0, true, &request))
        return;
    if (!has_open_outcome(&request) || !ut_freed_receives_keep(watch->variables, &request))
        ut_request_abandoned(call, &request);
    let_go(&request);
}

static void abandon_if_open(UT_UNUSED MPI_Request handle, const struct ut_request *request,
                            void *call)
{
    if (request->active)
        ut_request_abandoned(call, request);
}

static void close_if_open(MPI_Request handle, const struct ut_request *request, void *call)
{
    if (request->active && !(handle != MPI_REQUEST_NULL && has_open_outcome(request) &&
                             ut_request_record_if_ended(call, handle, request)))
        ut_request_abandoned(call, request);
}

void ut_mpi_close_open_requests(struct ut_call *call)
{
    /* After a gap, a request may have ended without our noticing, and its handle be invalid. */
    bool has_gap = ut_spool_header->gaps & UT_GAP_MESSAGES;

    ut_requests_take_turns = true;
    ut_freed_receives_give_up(call, 0);
    ut_request_visit_all(has_gap ? abandon_if_open : close_if_open, call);
}

void ut_mpi_cancelling(struct ut_ref variable)
{
    struct ut_request *request = ut_request_find(ut_ref_request(variable, 0), variable.address);

    if (request) {
        request->cancel_asked = true;
        ut_request_put_back(request);
    }
}
