#include "freed_receives.h"

#include "base/lock.h"
#include "base/memory.h"
#include "endings.h"

/* Bounds what one call pays for many receives that are still open. They take turns. */
enum { MOST_TESTED_IN_VAIN = 16 };

struct freed_receive {
    MPI_Request handle;
    struct ut_request request;
    struct freed_receive *next;
};

atomic_size_t ut_freed_receive_count;

static struct {
    struct ut_lock lock;
    struct freed_receive *first, *last, *spare;
} kept;

static void push(struct freed_receive *receive)
{
    receive->next = NULL;
    ut_lock_take(&kept.lock);
    *(kept.first ? &kept.last->next : &kept.first) = receive;
    kept.last = receive;
    ut_freed_receive_count++;
    ut_lock_drop(&kept.lock);
}

/* From the list of the open ones, or of the spare ones. NULL if it is empty. */
static struct freed_receive *pop(struct freed_receive **list)
{
    ut_lock_take(&kept.lock);

    struct freed_receive *receive = *list;

    if (receive) {
        *list = receive->next;
        ut_freed_receive_count -= list == &kept.first;
    }
    ut_lock_drop(&kept.lock);
    return receive;
}

static void make_spare(struct freed_receive *receive)
{
    ut_lock_take(&kept.lock);
    receive->next = kept.spare;
    kept.spare = receive;
    ut_lock_drop(&kept.lock);
}

bool ut_freed_receives_keep(struct ut_ref variable, const struct ut_request *request)
{
    struct freed_receive *receive = pop(&kept.spare);
    MPI_Request idle;

    if (!receive && !(receive = ut_arena_alloc(sizeof *receive)))
        return false;
    if (!ut_mpi_has_world ||
        PMPI_Recv_init(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, &idle) != MPI_SUCCESS) {
        make_spare(receive);
        return false;
    }
    receive->handle = ut_ref_request(variable, 0);
    receive->request = *request;
    push(receive);
    if (variable.language == UT_C)
        *(MPI_Request *)variable.address = idle;
    else
        *(int *)variable.address = UT_TO_FORTRAN(idle);
    return true;
}

/* MPICH raises a request's error on MPI_COMM_WORLD, although the program has not asked for it. The
 * handler is only replaced if no other thread can be in MPI. */
static int get_status_quietly(MPI_Request handle, int *has_ended, MPI_Status *status)
{
    MPI_Errhandler handler;

    if (!ut_requests_take_turns || !ut_mpi_has_world ||
        PMPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler) != MPI_SUCCESS)
        return PMPI_Request_get_status(handle, has_ended, status);
    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);

    int result = PMPI_Request_get_status(handle, has_ended, status);

    PMPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    PMPI_Errhandler_free(&handler);
    return result;
}

bool ut_request_record_if_ended(struct ut_call *call, MPI_Request handle,
                                const struct ut_request *request)
{
    MPI_Status status;
    int has_ended = 0, result = get_status_quietly(handle, &has_ended, &status);

    if (result != MPI_SUCCESS)
        ut_request_failed(call, request, result, &status);
    else if (has_ended && request->kind == UT_REQUEST_RECV && !request->cancel_asked &&
             (status.MPI_SOURCE < 0 || status.MPI_TAG < 0)) /* it had ended in a call of PMPI */
        ut_request_ended(call, request, NULL);
    else if (has_ended)
        ut_request_ended(call, request, &status);
    return result != MPI_SUCCESS || has_ended;
}

static void release(struct freed_receive *receive)
{
    PMPI_Request_free(&receive->handle);
    make_spare(receive);
}

void ut_freed_receives_test_now(struct ut_call *call)
{
    struct freed_receive *receive;
    size_t in_vain = 0;

    for (size_t left = call->state == UT_CALL_UNSEEN ? 0 : ut_freed_receive_count;
         left > 0 && in_vain < MOST_TESTED_IN_VAIN && (receive = pop(&kept.first)); left--) {
        if (ut_request_record_if_ended(call, receive->handle, &receive->request)) {
            release(receive);
        } else {
            push(receive);
            in_vain++;
        }
    }
}

void ut_freed_receives_give_up(struct ut_call *call, uint32_t comm)
{
    struct freed_receive *receive;

    for (size_t left = ut_freed_receive_count; left > 0 && (receive = pop(&kept.first)); left--) {
        if (comm != 0 && receive->request.object != comm) {
            push(receive);
            continue;
        }
        if (!ut_request_record_if_ended(call, receive->handle, &receive->request))
            ut_request_abandoned(call, &receive->request);
        release(receive);
    }
}
