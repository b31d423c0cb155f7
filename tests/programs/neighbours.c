/* Neighbourhood collectives. The argument names the scenario. */
#include <mpi.h>

#include "handshakes.h"

#include <setjmp.h>

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know these calls

#define WORLD MPI_COMM_WORLD

static int rank, size;
static char outbox[64], inbox[2][64];
static MPI_Comm alone;
static jmp_buf escape;

static MPI_Comm line(int length, int is_periodic, MPI_Comm parent)
{
    MPI_Comm made;

    MPI_Cart_create(parent, 1, &length, &is_periodic, 0, &made);
    return made;
}

static int gather(int bytes, MPI_Comm comm)
{
    return MPI_Neighbor_allgather(outbox, bytes, MPI_BYTE, inbox, bytes, MPI_BYTE, comm);
}

/* Of three ranks in a line, the second comes once the first waits, and the third only after the
 * first has left. */
static void come_late(int is_blocking)
{
    MPI_Comm comm = line(size, 0, WORLD);
    MPI_Request request;

    if (rank > 0) {
        await_rank(0);
        usleep(30000);
    }
    if (rank == 0)
        announce_rank(1);
    if (is_blocking) {
        gather(1, comm);
    } else {
        MPI_Ineighbor_allgather(outbox, 1, MPI_BYTE, inbox, 1, MPI_BYTE, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (rank == 0)
        announce_rank(2);
    PMPI_Barrier(WORLD);
}

static void late_ranks(void)
{
    come_late(1);
    come_late(0);
}

/* Both sides of a rank are the same neighbour, and get 1 and 2 bytes. MPIs differ in which block
 * each goes to, so an exchange that is not recorded finds that out first. */
static void exchange_twice(MPI_Comm comm)
{
    int sent[] = { 1, 2 }, ones[] = { 1, 1 }, places[] = { 0, 8 }, received[2];

    PMPI_Neighbor_alltoallv(sent, ones, (int[]){ 0, 1 }, MPI_INT, received, ones, (int[]){ 0, 1 },
                            MPI_INT, comm);
    CHECK(MPI_Neighbor_alltoallv(outbox, sent, places, MPI_BYTE, inbox, received, places, MPI_BYTE,
                                 comm) == MPI_SUCCESS);
    MPI_Comm_free(&comm);
}

/* Two collectives overlap on a copy, whose handle may then go to one with other neighbours. */
static void overlap_on_a_copy(void)
{
    MPI_Comm comm = line(size, 0, WORLD), copy;
    MPI_Request request;

    MPI_Comm_idup(comm, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Ineighbor_allgather(outbox, 3, MPI_BYTE, inbox[1], 3, MPI_BYTE, copy, &request);
    gather(4, copy);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);
    MPI_Dist_graph_create_adjacent(WORLD, rank, &(int){ 0 }, &(int){ 7 }, 1 - rank, &(int){ 1 },
                                   &(int){ 7 }, MPI_INFO_NULL, 0, &comm);
    gather(5, comm);
}

/* It fills the window that holds the failed call's records, with calls of the same kind. */
static void gather_and_jump(MPI_Comm *comm, int *error,
                            ...) // NOLINT(readability-non-const-parameter)
{
    (void)comm, (void)error;
    for (int i = 0; i < 1000; i++)
        gather(6, alone);
    longjmp(escape, 1);
}

static void fail(void)
{
    MPI_Comm ring = line(size, 1, WORLD);
    MPI_Errhandler handler;
    MPI_Request request;

    alone = line(1, 1, MPI_COMM_SELF);
    MPI_Comm_set_errhandler(ring, MPI_ERRORS_RETURN);
    CHECK(MPI_Neighbor_allgather(outbox, 9, MPI_BYTE, inbox, -1, MPI_BYTE, ring) != MPI_SUCCESS);
    CHECK(MPI_Ineighbor_alltoall(outbox, 9, MPI_BYTE, inbox, 9, MPI_DATATYPE_NULL, ring,
                                 &request) != MPI_SUCCESS);
    MPI_Comm_create_errhandler(gather_and_jump, &handler);
    MPI_Comm_set_errhandler(ring, handler);
    if (setjmp(escape) == 0)
        MPI_Neighbor_allgather(outbox, 9, MPI_BYTE, inbox, -1, MPI_BYTE, ring);
    MPI_Barrier(WORLD);
}

/* The ranks start two persistent collectives in opposite orders. */
static void use_mpi_4(void)
{
#if MPI_VERSION >= 4
    MPI_Comm comm = line(size, 0, WORLD);
    MPI_Count counts[] = { 8, 8 };
    MPI_Aint places[] = { 0, 8 };
    MPI_Request requests[2];

    MPI_Neighbor_alltoallv_c(outbox, counts, places, MPI_BYTE, inbox, counts, places, MPI_BYTE,
                             comm);
    MPI_Neighbor_allgather_init(outbox, 10, MPI_BYTE, inbox[0], 10, MPI_BYTE, comm, MPI_INFO_NULL,
                                &requests[rank]);
    MPI_Neighbor_alltoall_init_c(outbox, 11, MPI_BYTE, inbox[1], 11, MPI_BYTE, comm, MPI_INFO_NULL,
                                 &requests[1 - rank]);
    for (int round = 0; round < 2; round++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[0]);
#endif
}

/* It needs two ranks. Each part has sizes of its own. */
static void corners(void)
{
    exchange_twice(line(size, 1, WORLD));
    exchange_twice(line(1, 1, MPI_COMM_SELF));
    overlap_on_a_copy();
    use_mpi_4();
    fail();
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = { SCENARIO(late_ranks), SCENARIO(corners) };

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    play(scenarios, COUNT_OF(scenarios), argv);
    MPI_Finalize();
    return 0;
}
