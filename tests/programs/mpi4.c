/* What MPI 4 has added to messages, on two ranks. It says "absent" if the MPI is older. */
#include "tally.h"

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5

static int rank, peer, out[12], in[12];

static void start(void)
{
    COUNTED(0, 0, MPI_Init, NULL, NULL);
    COUNTED(0, 0, MPI_Comm_rank, MPI_COMM_WORLD, &rank);
    peer = 1 - rank;
}

static void finish(void)
{
    MPI_Finalize();
    tally("MPI_Finalize", 1, 0, 0);
    save_tallies(rank, 0);
}

/* The ranks are the other way round in it. */
static void use_a_session(void)
{
    MPI_Session session;
    MPI_Group all, reversed;
    MPI_Comm comm, copy;
    MPI_Request request;
    int own;

    COUNTED(0, 0, MPI_Session_init, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    COUNTED(0, 0, MPI_Group_from_session_pset, session, "mpi://WORLD", &all);
    COUNTED(0, 0, MPI_Group_incl, all, 2, ((int[]){ 1, 0 }), &reversed);
    COUNTED(0, 0, MPI_Comm_create_from_group, reversed, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL,
            &comm);
    COUNTED(0, 0, MPI_Comm_rank, comm, &own);
    rank = 1 - own;
    COUNTED(0, 0, MPI_Comm_dup, comm, &copy);
    COUNTED(8, 8, MPI_Allreduce, out, in, 1, MPI_INT, MPI_SUM, copy);
    if (own == 0) {
        COUNTED(12, 0, MPI_Send, out, 3, MPI_INT, 1, 5, comm);
    } else {
        COUNTED(0, 0, MPI_Irecv, in, 8, MPI_INT, 0, 5, comm, &request);
        COUNTED(0, 12, MPI_Wait, &request, MPI_STATUS_IGNORE);
    }
    COUNTED(0, 0, MPI_Comm_free, &copy);
    COUNTED(0, 0, MPI_Comm_free, &comm);
    COUNTED(0, 0, MPI_Group_free, &reversed);
    COUNTED(0, 0, MPI_Group_free, &all);
    COUNTED(0, 0, MPI_Session_finalize, &session);
}

static void only_a_session(void)
{
    use_a_session();
    save_tallies(rank, 0);
}

static void a_session_beside_the_world(void)
{
    start();
    use_a_session();
    finish();
}

static void partitions(void)
{
    MPI_Request request;

    start();
    if (rank == 1)
        COUNTED(0, 0, MPI_Psend_init, out, 4, 3, MPI_INT, 0, 5, MPI_COMM_WORLD, MPI_INFO_NULL,
                &request);
    else
        COUNTED(0, 0, MPI_Precv_init, in, 2, 6, MPI_INT, 1, 5, MPI_COMM_WORLD, MPI_INFO_NULL,
                &request);
    for (int round = 0; round < 2; round++) {
        COUNTED(0, 0, MPI_Start, &request);
        if (rank == 1) {
            COUNTED(0, 0, MPI_Pready, 3, request);
            COUNTED(0, 0, MPI_Pready_list, 1, ((int[]){ 0 }), request);
            COUNTED(48, 0, MPI_Pready_range, 1, 2, request);
        }
        COUNTED(0, rank == 0 ? 48 : 0, MPI_Wait, &request, MPI_STATUS_IGNORE);
    }
    COUNTED(0, 0, MPI_Request_free, &request);
    finish();
}

static void exchanges(void)
{
    MPI_Request request;

    start();
    COUNTED(4L * (2 + rank), 0, MPI_Isendrecv, out, 2 + rank, MPI_INT, peer, 5, in, 2 + peer,
            MPI_INT, peer, 5, MPI_COMM_WORLD, &request);
    COUNTED(0, 4L * (2 + peer), MPI_Wait, &request, MPI_STATUS_IGNORE);
    COUNTED(16, 0, MPI_Isendrecv_replace, out, 4, MPI_INT, peer, 6, peer, 6, MPI_COMM_WORLD,
            &request);
    COUNTED(0, 16, MPI_Wait, &request, MPI_STATUS_IGNORE);
    finish();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(only_a_session),
        SCENARIO(a_session_beside_the_world),
        SCENARIO(partitions),
        SCENARIO(exchanges),
    };

    (void)argc;
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}

#else

int main(void)
{
    puts("absent");
    return 0;
}

#endif
