/* Two ranks that call MPI from each kind of callback. */
#include "tally.h"

#include "handshakes.h"

#include <setjmp.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, peer, value;

static void exchange(MPI_Comm comm)
{
    COUNTED(4, 4, MPI_Sendrecv_replace, &value, 1, MPI_INT, peer, 0, peer, 0, comm,
            MPI_STATUS_IGNORE);
}

static int copy_inner(MPI_Comm outer, int key, void *extra, void *from, void *to, int *is_copied)
{
    MPI_Comm *copy = malloc(sizeof(MPI_Comm));

    (void)outer, (void)key, (void)extra;
    COUNTED(0, 0, MPI_Comm_dup, *(MPI_Comm *)from, copy);
    *(void **)to = copy;
    *is_copied = 1;
    return MPI_SUCCESS;
}

static int free_inner(MPI_Comm outer, int key, void *inner, void *extra)
{
    (void)key, (void)extra;
    exchange(outer);
    COUNTED(0, 0, MPI_Barrier, outer);
    tally("MPI_Comm_free", 1, 0, 0);
    return MPI_Comm_free(inner); /* the compiler makes this a jump */
}

/* A library hangs a communicator of its own on each of the program's. */
static void communicators(void)
{
    MPI_Comm first, second, inner, *copy;
    int key, is_set;

    COUNTED(0, 0, MPI_Comm_create_keyval, copy_inner, free_inner, &key, NULL);
    COUNTED(0, 0, MPI_Comm_dup, WORLD, &first);
    COUNTED(0, 0, MPI_Comm_dup, WORLD, &inner);
    COUNTED(0, 0, MPI_Comm_set_attr, first, key, &inner);
    COUNTED(0, 0, MPI_Comm_dup, first, &second);
    COUNTED(0, 0, MPI_Comm_get_attr, second, key, &copy, &is_set);
    exchange(*copy);
    COUNTED(0, 0, MPI_Comm_free, &second);
    COUNTED(0, 0, MPI_Comm_free, &first);
}

static int type_deleted(MPI_Datatype type, int key, void *attribute, void *extra)
{
    (void)type, (void)key, (void)attribute, (void)extra;
    exchange(WORLD);
    return MPI_SUCCESS;
}

static int window_deleted(MPI_Win window, int key, void *attribute, void *extra)
{
    (void)window, (void)key, (void)attribute, (void)extra;
    exchange(WORLD);
    COUNTED(0, 0, MPI_Barrier, WORLD);
    return MPI_SUCCESS;
}

static void types_and_windows(void)
{
    MPI_Datatype type;
    MPI_Win window;
    int key, *memory;

    COUNTED(0, 0, MPI_Type_create_keyval, MPI_TYPE_DUP_FN, type_deleted, &key, NULL);
    COUNTED(0, 0, MPI_Type_contiguous, 2, MPI_INT, &type);
    COUNTED(0, 0, MPI_Type_set_attr, type, key, NULL);
    COUNTED(0, 0, MPI_Type_free, &type);
    COUNTED(0, 0, MPI_Win_create_keyval, MPI_WIN_NULL_COPY_FN, window_deleted, &key, NULL);
    COUNTED(0, 0, MPI_Win_allocate, 4, 4, MPI_INFO_NULL, WORLD, &memory, &window);
    COUNTED(0, 0, MPI_Win_set_attr, window, key, NULL);
    COUNTED(0, 0, MPI_Win_free, &window);
}

static void add(void *in, void *sum, int *count, MPI_Datatype *type)
{
    int size;

    COUNTED(0, 0, MPI_Type_size, *type, &size);
    CHECK(size == sizeof(int) && *count == 1);
    *(int *)sum += *(int *)in;
}

static void operators(void)
{
    MPI_Op operation;
    int own = rank + 1, sum;

    COUNTED(0, 0, MPI_Op_create, add, 1, &operation);
    COUNTED(8, 8, MPI_Allreduce, &own, &sum, 1, MPI_INT, operation, WORLD);
    COUNTED(0, 0, MPI_Reduce_local, &own, &sum, 1, MPI_INT, operation);
    CHECK(sum == 3 + own);
}

static int queries;
static jmp_buf escape;

static void tell_peer(MPI_Comm *comm, int *error, ...)
{
    int error_class;

    (void)comm;
    COUNTED(0, 0, MPI_Error_class, *error, &error_class);
    CHECK(error_class == MPI_ERR_COUNT);
    for (int i = 0; i < queries; i++)
        exchange(WORLD);
}

static void tell_peer_and_jump(MPI_Comm *comm, int *error, ...)
{
    tell_peer(comm, error);
    longjmp(escape, 1);
}

static void fail_with(MPI_Comm_errhandler_function *function, int exchanges)
{
    MPI_Errhandler handler;

    queries = exchanges;
    COUNTED(0, 0, MPI_Comm_create_errhandler, function, &handler);
    COUNTED(0, 0, MPI_Comm_set_errhandler, WORLD, handler);
    if (setjmp(escape) == 0)
        CHECK(MPI_Send(&value, -1, MPI_INT, peer, 0, WORLD) != MPI_SUCCESS);
    tally("MPI_Send", 1, 0, 0);
}

/* The failed send must leave no record, even once the handler has filled the window that held it.
 */
static void error_handler(void)
{
    fail_with(tell_peer, 1000);
}

static void error_handler_jumps(void)
{
    fail_with(tell_peer_and_jump, 1);
}

static int query(void *state, MPI_Status *status)
{
    (void)state;
    COUNTED(0, 0, MPI_Status_set_elements, status, MPI_BYTE, 0);
    COUNTED(0, 0, MPI_Status_set_cancelled, status, 0);
    return MPI_SUCCESS;
}

static int wait_for_parts(void *parts)
{
    COUNTED(0, 4, MPI_Waitall, 2, parts, MPI_STATUSES_IGNORE);
    return MPI_SUCCESS;
}

static int cancel(void *state, int is_complete)
{
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

static void generalized_request(void)
{
    MPI_Request parts[2], whole;

    COUNTED(0, 0, MPI_Irecv, &value, 1, MPI_INT, peer, 0, WORLD, &parts[0]);
    COUNTED(4, 0, MPI_Isend, &rank, 1, MPI_INT, peer, 0, WORLD, &parts[1]);
    COUNTED(0, 0, MPI_Grequest_start, query, wait_for_parts, cancel, parts, &whole);
    COUNTED(0, 0, MPI_Grequest_complete, whole);
    COUNTED(0, 0, MPI_Wait, &whole, MPI_STATUS_IGNORE);
}

static int meet(MPI_Comm comm, int key, void *attribute, void *extra)
{
    (void)comm, (void)key, (void)attribute, (void)extra;
    COUNTED(0, 0, MPI_Barrier, WORLD);
    return MPI_SUCCESS;
}

static int meet_late(MPI_Comm comm, int key, void *attribute, void *extra)
{
    if (rank == 0)
        announce_rank(1);
    return meet(comm, key, attribute, extra);
}

/* Rank 0 waits in the callback, and so for none of that time in the call around it. */
static void late_rank(void)
{
    MPI_Comm comm;
    int key;

    COUNTED(0, 0, MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, meet_late, &key, NULL);
    COUNTED(0, 0, MPI_Comm_dup, WORLD, &comm);
    COUNTED(0, 0, MPI_Comm_set_attr, comm, key, NULL);
    if (rank == 1) {
        await_rank(0);
        usleep(350000);
    }
    COUNTED(0, 0, MPI_Comm_free, &comm);
}

/* MPI's file layer calls MPI itself, and has attributes of its own. */
static void files(void)
{
    MPI_Request request;
    MPI_File file;

    COUNTED(0, 0, MPI_File_open, WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
            &file);
    COUNTED(0, 0, MPI_File_set_view, file, 4L * rank, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    COUNTED(0, 0, MPI_File_write_all, file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    COUNTED(0, 0, MPI_File_iread_at, file, 0, &value, 1, MPI_INT, &request);
    COUNTED(0, 0, MPI_Wait, &request, MPI_STATUS_IGNORE);
    COUNTED(0, 0, MPI_File_close, &file);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(communicators),       SCENARIO(types_and_windows),
        SCENARIO(operators),           SCENARIO(error_handler),
        SCENARIO(error_handler_jumps), SCENARIO(generalized_request),
        SCENARIO(late_rank),           SCENARIO(files),
    };

    COUNTED(0, 0, MPI_Init, &argc, &argv);
    COUNTED(0, 0, MPI_Comm_rank, WORLD, &rank);
    peer = 1 - rank;
    for (int i = 1; i < argc; i++)
        play(scenarios, COUNT_OF(scenarios), argv + i - 1);
    exchange(WORLD);
    MPI_Finalize();
    tally("MPI_Finalize", 1, 0, 0);
    save_tallies(rank, 0);
    return 0;
}
