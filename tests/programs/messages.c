/* Point-to-point calls between two ranks, each of which both sends and receives. */
#include "tally.h"

#include <setjmp.h>
#include <unistd.h>
#include <unitrace.h>

#define WORLD MPI_COMM_WORLD

enum { ROOM = 100000, MANY = 200 };

static int rank, peer;
static int out[ROOM], in[ROOM];

static void blocking(void)
{
    static char attached[4096];
    MPI_Request request;
    MPI_Status status;

    COUNTED(0, 0, MPI_Buffer_attach, attached, sizeof attached);
    for (int sender = 0; sender < 2; sender++) {
        if (rank == sender) {
            COUNTED(4, 0, MPI_Send, out, 1, MPI_INT, peer, 11, WORLD);
            COUNTED(8, 0, MPI_Bsend, out, 2, MPI_INT, peer, 12, WORLD);
            COUNTED(4L * ROOM, 0, MPI_Ssend, out, ROOM, MPI_INT, peer, 13, WORLD);
            COUNTED(0, 0, MPI_Send, NULL, 0, MPI_INT, peer, 14, WORLD);
            continue;
        }
        COUNTED(0, 4, MPI_Recv, in, ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        CHECK(status.MPI_SOURCE == peer && status.MPI_TAG == 11 && in[0] == peer + 1);
        COUNTED(0, 8, MPI_Recv, in, ROOM, MPI_INT, MPI_ANY_SOURCE, 12, WORLD, MPI_STATUS_IGNORE);
        COUNTED(0, 4L * ROOM, MPI_Recv, in, ROOM, MPI_INT, peer, 13, WORLD, MPI_STATUS_IGNORE);
        COUNTED(0, 0, MPI_Recv, in, ROOM, MPI_INT, peer, 14, WORLD, MPI_STATUS_IGNORE);
    }
    COUNTED(0, 0, MPI_Irecv, in, ROOM, MPI_INT, peer, 15, WORLD, &request);
    COUNTED(0, 0, MPI_Barrier, WORLD);
    COUNTED(20, 0, MPI_Rsend, out, 5, MPI_INT, peer, 15, WORLD);
    COUNTED(0, 20, MPI_Wait, &request, MPI_STATUS_IGNORE);
    COUNTED(4L * (rank + 1), 4L * (peer + 1), MPI_Sendrecv, out, rank + 1, MPI_INT, peer, rank, in,
            ROOM, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    COUNTED(12, 12, MPI_Sendrecv_replace, in, 3, MPI_INT, peer, 0, peer, 0, WORLD, &status);
    COUNTED(4, 4, MPI_Sendrecv, out, 1, MPI_INT, 0, 0, in, 1, MPI_INT, 0, 0, MPI_COMM_SELF,
            &status);
}

/* A strided type, received into a larger type of which only a part gets filled. */
static void derived_types(void)
{
    MPI_Datatype column, pairs;
    MPI_Request request;

    COUNTED(0, 0, MPI_Type_vector, 5, 1, 7, MPI_INT, &column);
    COUNTED(0, 0, MPI_Type_contiguous, 2, MPI_INT, &pairs);
    COUNTED(0, 0, MPI_Type_commit, &column);
    COUNTED(0, 0, MPI_Type_commit, &pairs);
    COUNTED(0, 0, MPI_Irecv, in, 100, pairs, peer, 0, WORLD, &request);
    COUNTED(0, 0, MPI_Type_free, &pairs);
    COUNTED(3L * 5 * 4, 0, MPI_Send, out, 3, column, peer, 0, WORLD);
    COUNTED(0, 3L * 5 * 4, MPI_Wait, &request, MPI_STATUS_IGNORE);
}

static void no_peer(void)
{
    MPI_Request requests[4];
    MPI_Message message;

    COUNTED(0, 0, MPI_Send, out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    COUNTED(0, 0, MPI_Recv, in, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    COUNTED(rank ? 0 : 36, rank ? 36 : 0, MPI_Sendrecv, out, 9, MPI_INT, rank ? MPI_PROC_NULL : 1,
            0, in, 9, MPI_INT, rank ? 0 : MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    /* Open MPI gives the first three the same handle. */
    COUNTED(0, 0, MPI_Isend, out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    COUNTED(4, 0, MPI_Isend, out, 1, MPI_INT, peer, 1, WORLD, &requests[1]);
    COUNTED(0, 0, MPI_Irecv, in, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[2]);
    COUNTED(0, 0, MPI_Irecv, in + 9, 9, MPI_INT, peer, 1, WORLD, &requests[3]);
    COUNTED(0, 4, MPI_Waitall, 4, requests, MPI_STATUSES_IGNORE);
    COUNTED(0, 0, MPI_Waitall, 4, requests, MPI_STATUSES_IGNORE);
    COUNTED(0, 0, MPI_Waitall, 0, requests, MPI_STATUSES_IGNORE);
    COUNTED(0, 0, MPI_Mprobe, MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    COUNTED(0, 0, MPI_Mrecv, in, 9, MPI_INT, &message, MPI_STATUS_IGNORE);
}

/* Sends and receives of 1, 2, ... ints, with a null request after each pair. */
static long post(MPI_Request *requests, int pairs)
{
    long bytes = 0;

    for (int i = 0; i < pairs; i++, requests += 3) {
        COUNTED(0, 0, MPI_Irecv, &in[(size_t)i * MANY], MANY, MPI_INT, MPI_ANY_SOURCE, i, WORLD,
                &requests[0]);
        if (i % 2)
            COUNTED(4L * (i + 1), 0, MPI_Issend, out, i + 1, MPI_INT, peer, i, WORLD, &requests[1]);
        else
            COUNTED(4L * (i + 1), 0, MPI_Isend, out, i + 1, MPI_INT, peer, i, WORLD, &requests[1]);
        requests[2] = MPI_REQUEST_NULL;
        bytes += 4L * (i + 1);
    }
    return bytes;
}

static void complete_in_every_way(int pairs, MPI_Status *status, MPI_Status *statuses)
{
    static MPI_Request requests[3 * MANY];
    static int indices[3 * MANY];
    int count = 3 * pairs, flag, index, done;

    tally("MPI_Wait", 0, 0, post(requests, pairs));
    for (int i = count - 1; i >= 0; i--)
        COUNTED(0, 0, MPI_Wait, &requests[i], status);
    tally("MPI_Test", 0, 0, post(requests, pairs));
    for (int i = 0; i < count; i += flag)
        COUNTED(0, 0, MPI_Test, &requests[i], &flag, status);
    tally("MPI_Waitall", 0, 0, post(requests, pairs));
    COUNTED(0, 0, MPI_Waitall, count, requests, statuses);
    tally("MPI_Testall", 0, 0, post(requests, pairs));
    for (flag = 0; !flag; usleep(50))
        COUNTED(0, 0, MPI_Testall, count, requests, &flag, statuses);
    tally("MPI_Waitany", 0, 0, post(requests, pairs));
    for (index = 0; index != MPI_UNDEFINED;)
        COUNTED(0, 0, MPI_Waitany, count, requests, &index, status);
    tally("MPI_Testany", 0, 0, post(requests, pairs));
    for (flag = 0; !flag || index != MPI_UNDEFINED; usleep(50))
        COUNTED(0, 0, MPI_Testany, count, requests, &index, &flag, status);
    tally("MPI_Waitsome", 0, 0, post(requests, pairs));
    for (done = 0; done != MPI_UNDEFINED;)
        COUNTED(0, 0, MPI_Waitsome, count, requests, &done, indices, statuses);
    tally("MPI_Testsome", 0, 0, post(requests, pairs));
    for (done = 0; done != MPI_UNDEFINED; usleep(50))
        COUNTED(0, 0, MPI_Testsome, count, requests, &done, indices, statuses);
}

static void completions(void)
{
    static MPI_Status statuses[3 * MANY];

    complete_in_every_way(3, MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE);
    complete_in_every_way(MANY, MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE);
    complete_in_every_way(3, statuses, statuses);
    complete_in_every_way(MANY, statuses, statuses);
}

/* The program copies its handles, so no variable that we saw at the start is waited for. */
static void moved_requests(void)
{
    MPI_Request made, kept[MANY];

    for (int i = 0; i < MANY; i++) {
        COUNTED(4, 0, MPI_Isend, out, 1, MPI_INT, peer, i, WORLD, &made);
        kept[MANY - 1 - i] = made;
    }
    for (int i = 0; i < MANY; i++)
        COUNTED(0, 4, MPI_Recv, in, 1, MPI_INT, peer, i, WORLD, MPI_STATUS_IGNORE);
    COUNTED(0, 0, MPI_Waitall, MANY, kept, MPI_STATUSES_IGNORE);
}

static void persistent(void)
{
    MPI_Request requests[2];

    COUNTED(0, 0, MPI_Recv_init, in, 50, MPI_INT, peer, 3, WORLD, &requests[0]);
    COUNTED(0, 0, MPI_Send_init, out, 7, MPI_INT, peer, 3, WORLD, &requests[1]);
    COUNTED(0, 0, MPI_Waitall, 2, requests, MPI_STATUSES_IGNORE);
    for (int round = 0; round < 3; round++) {
        COUNTED(28, 0, MPI_Startall, 2, requests);
        COUNTED(0, 28, MPI_Waitall, 2, requests, MPI_STATUSES_IGNORE);
        COUNTED(0, 0, MPI_Start, &requests[0]);
        COUNTED(28, 0, MPI_Start, &requests[1]);
        COUNTED(0, 0, MPI_Wait, &requests[1], MPI_STATUS_IGNORE);
        COUNTED(0, 28, MPI_Wait, &requests[0], MPI_STATUS_IGNORE);
    }
    COUNTED(0, 0, MPI_Request_free, &requests[0]);
    COUNTED(0, 0, MPI_Request_free, &requests[1]);
}

static void cancelled_and_freed(void)
{
    MPI_Request request;

    COUNTED(0, 0, MPI_Irecv, in, 1, MPI_INT, peer, 99, WORLD, &request);
    COUNTED(0, 0, MPI_Cancel, &request);
    COUNTED(0, 0, MPI_Wait, &request, MPI_STATUS_IGNORE);
    COUNTED(8, 0, MPI_Isend, out, 2, MPI_INT, peer, 1, WORLD, &request);
    COUNTED(0, 0, MPI_Request_free, &request);
    COUNTED(0, 8, MPI_Recv, in, 2, MPI_INT, peer, 1, WORLD, MPI_STATUS_IGNORE);
}

/* Legal, though odd: the program has seen that the receive is complete. */
static void freed_when_complete(void)
{
    MPI_Request request;

    COUNTED(0, 0, MPI_Irecv, in, 9, MPI_INT, peer, 0, WORLD, &request);
    COUNTED(8, 0, MPI_Send, out, 2, MPI_INT, peer, 0, WORLD);
    for (int done = 0; !done;)
        COUNTED(0, 0, MPI_Request_get_status, request, &done, MPI_STATUS_IGNORE);
    COUNTED(0, 0, MPI_Cancel, &request);
    COUNTED(0, 8, MPI_Request_free, &request);
}

static void open_at_finalize(void)
{
    static MPI_Request requests[2];

    COUNTED(0, 0, MPI_Irecv, in + 9, 1, MPI_INT, MPI_ANY_SOURCE, 99, WORLD, &requests[0]);
    COUNTED(4, 0, MPI_Isend, out, 1, MPI_INT, peer, 0, WORLD, &requests[1]);
    COUNTED(0, 4, MPI_Recv, in, 1, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
}

static jmp_buf escape;

static void jump_out(MPI_Comm *comm, int *error, ...)
{
    (void)comm, (void)error;
    longjmp(escape, 1);
}

static __attribute__((noinline)) void exchange_further_down(void)
{
    int room[1000] = { 0 };

    COUNTED(4, 4, MPI_Sendrecv_replace, room, 1, MPI_INT, peer, 0, peer, 0, WORLD,
            MPI_STATUS_IGNORE);
}

static void error_handler_jumps(void)
{
    MPI_Errhandler handler;

    COUNTED(0, 0, MPI_Comm_create_errhandler, jump_out, &handler);
    COUNTED(0, 0, MPI_Comm_set_errhandler, WORLD, handler);
    if (setjmp(escape) == 0)
        MPI_Send(out, 1, MPI_INT, peer, -5, WORLD);
    tally("MPI_Send", 1, 0, 0);
    exchange_further_down();
}

static void probes(void)
{
    MPI_Request sends[2], request;
    MPI_Message message;

    COUNTED(8, 0, MPI_Isend, out, 2, MPI_INT, peer, 1, WORLD, &sends[0]);
    COUNTED(12, 0, MPI_Isend, out, 3, MPI_INT, peer, 2, WORLD, &sends[1]);
    COUNTED(0, 0, MPI_Probe, peer, 1, WORLD, MPI_STATUS_IGNORE);
    COUNTED(0, 0, MPI_Mprobe, MPI_ANY_SOURCE, 1, WORLD, &message, MPI_STATUS_IGNORE);
    COUNTED(0, 8, MPI_Mrecv, in, 9, MPI_INT, &message, MPI_STATUS_IGNORE);
    for (int found = 0; !found;)
        COUNTED(0, 0, MPI_Improbe, peer, MPI_ANY_TAG, WORLD, &found, &message, MPI_STATUS_IGNORE);
    COUNTED(0, 0, MPI_Imrecv, in, 9, MPI_INT, &message, &request);
    COUNTED(0, 12, MPI_Wait, &request, MPI_STATUS_IGNORE);
    COUNTED(0, 0, MPI_Waitall, 2, sends, MPI_STATUSES_IGNORE);
}

/* MPI_COMM_WORLD keeps its fatal handler, so an error that we raised there would end the job. */
static void errors(void)
{
    MPI_Request request;
    MPI_Comm comm;

    COUNTED(0, 0, MPI_Comm_dup, WORLD, &comm);
    COUNTED(0, 0, MPI_Comm_set_errhandler, comm, MPI_ERRORS_RETURN);
    CHECK(MPI_Send(out, 1, MPI_DATATYPE_NULL, peer, 0, comm) != MPI_SUCCESS);
    CHECK(MPI_Send(out, 1, MPI_INT, 77, 0, comm) != MPI_SUCCESS);
    CHECK(MPI_Send(out, -1, MPI_INT, peer, 0, comm) != MPI_SUCCESS);
    CHECK(MPI_Isend(out, 1, MPI_INT, peer, -5, comm, &request) != MPI_SUCCESS);
    CHECK(MPI_Recv(in, 1, MPI_INT, 77, 0, comm, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    CHECK(MPI_Bcast(out, 1, MPI_INT, 77, comm) != MPI_SUCCESS);
    tally("MPI_Send", 3, 0, 0);
    tally("MPI_Isend", 1, 0, 0);
    tally("MPI_Recv", 1, 0, 0);
    tally("MPI_Bcast", 1, 0, 0);
    COUNTED(4, 4, MPI_Sendrecv_replace, in, 1, MPI_INT, peer, 0, peer, 0, comm, MPI_STATUS_IGNORE);
}

static void polling(void)
{
    MPI_Request request;
    int flag = 0;

    COUNTED(0, 0, MPI_Irecv, in, 1, MPI_INT, peer, 0, WORLD, &request);
    for (int i = 0; i < 500000; i++) {
        COUNTED(0, 0, MPI_Test, &request, &flag, MPI_STATUS_IGNORE);
        COUNTED(0, 0, MPI_Comm_rank, WORLD, &rank);
        COUNTED(0, 0, MPI_Iprobe, peer, 1, WORLD, &flag, MPI_STATUS_IGNORE);
    }
    COUNTED(0, 0, MPI_Barrier, WORLD);
    COUNTED(4, 0, MPI_Send, out, 1, MPI_INT, peer, 0, WORLD);
    while (!flag)
        COUNTED(0, 0, MPI_Test, &request, &flag, MPI_STATUS_IGNORE);
    tally("MPI_Test", 0, 0, 4);
}

/* A request and a communicator cross the pause; a whole exchange lies inside it. */
static void pausing(void)
{
    MPI_Request requests[2];
    MPI_Comm comm;

    COUNTED(0, 0, MPI_Irecv, in, 1, MPI_INT, peer, 0, WORLD, &requests[0]);
    COUNTED(4, 0, MPI_Isend, out, 1, MPI_INT, peer, 0, WORLD, &requests[1]);
    unitrace_pause();
    COUNTED(0, 4, MPI_Waitall, 2, requests, MPI_STATUSES_IGNORE);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Irecv(in, 1, MPI_INT, peer, 0, comm, &requests[0]);
    MPI_Isend(out, 1, MPI_INT, peer, 0, comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    unitrace_resume();
    COUNTED(8, 8, MPI_Sendrecv_replace, in, 2, MPI_INT, peer, 0, peer, 0, comm, MPI_STATUS_IGNORE);
}

static int at_finalize(MPI_Comm self, int key, void *value, void *extra)
{
    (void)self, (void)key, (void)value, (void)extra;
    COUNTED(0, 0, MPI_Barrier, WORLD);
    COUNTED(4, 4, MPI_Sendrecv_replace, in, 1, MPI_INT, peer, 0, peer, 0, WORLD, MPI_STATUS_IGNORE);
    return MPI_SUCCESS;
}

/* As HDF5 does. */
static void cleanup_in_finalize(void)
{
    int key;

    COUNTED(0, 0, MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, at_finalize, &key, NULL);
    COUNTED(0, 0, MPI_Comm_set_attr, MPI_COMM_SELF, key, NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(blocking),
        SCENARIO(derived_types),
        SCENARIO(no_peer),
        SCENARIO(completions),
        SCENARIO(moved_requests),
        SCENARIO(persistent),
        SCENARIO(cancelled_and_freed),
        SCENARIO(freed_when_complete),
        SCENARIO(open_at_finalize),
        SCENARIO(error_handler_jumps),
        SCENARIO(probes),
        SCENARIO(errors),
        SCENARIO(polling),
        SCENARIO(pausing),
        SCENARIO(cleanup_in_finalize),
    };

    COUNTED(0, 0, MPI_Init, &argc, &argv);
    COUNTED(0, 0, MPI_Comm_rank, WORLD, &rank);
    peer = 1 - rank;
    out[0] = rank + 1;
    play(scenarios, COUNT_OF(scenarios), argv);
    MPI_Finalize();
    tally("MPI_Finalize", 1, 0, 0);
    save_tallies(rank, 0);
    return 0;
}
