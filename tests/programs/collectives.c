/* Every collective on four ranks, with unusable values wherever MPI ignores an argument.
 * Rank r's varied block is r + 1 ints, so the four add up to 40 bytes. */
#include "tally.h"

#include <stdbool.h>

#define NO_TYPE MPI_DATATYPE_NULL

/* Runs the blocking or the non-blocking form. */
#define EITHER(sent, received, name, nonblocking_name, ...)                                        \
    (nonblocking ? (COUNTED(sent, received, MPI_##nonblocking_name, __VA_ARGS__, comm, &request),  \
                    COUNTED(0, 0, MPI_Wait, &request, MPI_STATUS_IGNORE))                          \
                 : COUNTED(sent, received, MPI_##name, __VA_ARGS__, comm))

enum { RANKS = 4, ROOT = 2 };

static const int varied[RANKS] = { 1, 2, 3, 4 }, places[RANKS] = { 0, 16, 32, 48 };
static int out[256], in[256];
static bool nonblocking;
static MPI_Request request;
static MPI_Comm comm;
static int rank;
static long own;                         /* bytes of this rank's varied block */
static void *volatile trap = (void *)64; /* cannot be read */

static void rooted_at_root(void)
{
    EITHER(48, 12, Bcast, Ibcast, out, 3, MPI_INT, ROOT);
    EITHER(32, 8, Scatter, Iscatter, out, 2, MPI_INT, in, 2, MPI_INT, ROOT);
    EITHER(40, own, Scatterv, Iscatterv, out, varied, places, MPI_INT, in, rank + 1, MPI_INT, ROOT);
    EITHER(8, 32, Gather, Igather, out, 2, MPI_INT, in, 2, MPI_INT, ROOT);
    EITHER(own, 40, Gatherv, Igatherv, out, rank + 1, MPI_INT, in, varied, places, MPI_INT, ROOT);
    EITHER(20, 80, Reduce, Ireduce, out, in, 5, MPI_INT, MPI_SUM, ROOT);
}

static void rooted_at_root_in_place(void)
{
    EITHER(48, 12, Bcast, Ibcast, out, 3, MPI_INT, ROOT);
    EITHER(24, 0, Scatter, Iscatter, out, 2, MPI_INT, MPI_IN_PLACE, 999, NO_TYPE, ROOT);
    EITHER(40 - own, 0, Scatterv, Iscatterv, out, varied, places, MPI_INT, MPI_IN_PLACE, 999,
           NO_TYPE, ROOT);
    EITHER(0, 24, Gather, Igather, MPI_IN_PLACE, 999, NO_TYPE, in, 2, MPI_INT, ROOT);
    EITHER(0, 40 - own, Gatherv, Igatherv, MPI_IN_PLACE, 999, NO_TYPE, in, varied, places, MPI_INT,
           ROOT);
    EITHER(0, 60, Reduce, Ireduce, MPI_IN_PLACE, in, 5, MPI_INT, MPI_SUM, ROOT);
}

static void rooted_elsewhere(int root)
{
    EITHER(0, 12, Bcast, Ibcast, out, 3, MPI_INT, root);
    EITHER(0, 8, Scatter, Iscatter, trap, 999, NO_TYPE, in, 2, MPI_INT, root);
    EITHER(0, own, Scatterv, Iscatterv, trap, trap, trap, NO_TYPE, in, rank + 1, MPI_INT, root);
    EITHER(8, 0, Gather, Igather, out, 2, MPI_INT, trap, 999, NO_TYPE, root);
    EITHER(own, 0, Gatherv, Igatherv, out, rank + 1, MPI_INT, trap, trap, trap, NO_TYPE, root);
    EITHER(20, 0, Reduce, Ireduce, out, trap, 5, MPI_INT, MPI_SUM, root);
}

static void rootless(void)
{
    const int mine[RANKS] = { rank + 1, rank + 1, rank + 1, rank + 1 },
              ones[RANKS] = { 1, 1, 1, 1 };
    const MPI_Datatype mixed[RANKS] = { MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE };
    const MPI_Datatype my_types[RANKS] = { mixed[rank], mixed[rank], mixed[rank], mixed[rank] };

    EITHER(32, 32, Allgather, Iallgather, out, 2, MPI_INT, in, 2, MPI_INT);
    EITHER(4 * own, 40, Allgatherv, Iallgatherv, out, rank + 1, MPI_INT, in, varied, places,
           MPI_INT);
    EITHER(48, 48, Allreduce, Iallreduce, out, in, 3, MPI_INT, MPI_SUM);
    EITHER(32, 32, Alltoall, Ialltoall, out, 2, MPI_INT, in, 2, MPI_INT);
    EITHER(40, 4 * own, Alltoallv, Ialltoallv, out, varied, places, MPI_INT, in, mine, places,
           MPI_INT);
    EITHER(15, 4L << rank, Alltoallw, Ialltoallw, out, ones, places, mixed, in, ones, places,
           my_types);
    EITHER(40, 4 * own, Reduce_scatter, Ireduce_scatter, out, in, varied, MPI_INT, MPI_SUM);
    EITHER(32, 32, Reduce_scatter_block, Ireduce_scatter_block, out, in, 2, MPI_INT, MPI_SUM);
    EITHER(8L * (4 - rank), 8L * (rank + 1), Scan, Iscan, out, in, 2, MPI_INT, MPI_SUM);
    EITHER(8L * (3 - rank), 8L * rank, Exscan, Iexscan, out, in, 2, MPI_INT, MPI_SUM);
}

static void rootless_in_place(void)
{
    const int twos[RANKS] = { 2, 2, 2, 2 };
    const MPI_Datatype ints[RANKS] = { MPI_INT, MPI_INT, MPI_INT, MPI_INT };

    EITHER(24, 24, Allgather, Iallgather, MPI_IN_PLACE, 999, NO_TYPE, in, 2, MPI_INT);
    EITHER(3 * own, 40 - own, Allgatherv, Iallgatherv, MPI_IN_PLACE, 999, NO_TYPE, in, varied,
           places, MPI_INT);
    EITHER(36, 36, Allreduce, Iallreduce, MPI_IN_PLACE, in, 3, MPI_INT, MPI_SUM);
    EITHER(24, 24, Alltoall, Ialltoall, MPI_IN_PLACE, 999, NO_TYPE, in, 2, MPI_INT);
    EITHER(24, 24, Alltoallv, Ialltoallv, MPI_IN_PLACE, trap, trap, NO_TYPE, in, twos, places,
           MPI_INT);
    EITHER(24, 24, Alltoallw, Ialltoallw, MPI_IN_PLACE, trap, trap, trap, in, twos, places, ints);
    EITHER(40 - own, 3 * own, Reduce_scatter, Ireduce_scatter, MPI_IN_PLACE, in, varied, MPI_INT,
           MPI_SUM);
    EITHER(24, 24, Reduce_scatter_block, Ireduce_scatter_block, MPI_IN_PLACE, in, 2, MPI_INT,
           MPI_SUM);
    EITHER(8L * (3 - rank), 8L * rank, Scan, Iscan, MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM);
    EITHER(8L * (3 - rank), 8L * rank, Exscan, Iexscan, MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM);
}

static void apart(void)
{
    if (rank == ROOT)
        rooted_at_root();
    else
        rooted_elsewhere(ROOT);
    rootless();
    if (nonblocking) {
        COUNTED(0, 0, MPI_Ibarrier, comm, &request);
        COUNTED(0, 0, MPI_Wait, &request, MPI_STATUS_IGNORE);
    } else {
        COUNTED(0, 0, MPI_Barrier, comm);
    }
}

static void in_place(void)
{
    if (rank == ROOT)
        rooted_at_root_in_place();
    else
        rooted_elsewhere(ROOT);
    rootless_in_place();
}

/* Rank 3 alone faces ranks 0 to 2. */
static void between_groups(void)
{
    bool alone = rank == 3;
    long remote = alone ? 3 : 1;
    int root = alone ? 1 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Comm side;

    COUNTED(0, 0, MPI_Comm_split, comm, alone, rank, &side);
    COUNTED(0, 0, MPI_Intercomm_create, side, 0, comm, alone ? 0 : 3, 7, &comm);
    EITHER(rank == 1 ? 12 : 0, alone ? 12 : 0, Bcast, Ibcast, out, 3, MPI_INT, root);
    if (alone)
        EITHER(0, 24, Gather, Igather, out, 999, MPI_INT, in, 2, MPI_INT, MPI_ROOT);
    else
        EITHER(8, 0, Gather, Igather, out, 2, MPI_INT, trap, 999, NO_TYPE, 0);
    EITHER(8 * remote, 8 * remote, Allreduce, Iallreduce, out, in, 2, MPI_INT, MPI_SUM);
    EITHER(4 * remote, 4 * remote, Alltoall, Ialltoall, out, 1, MPI_INT, in, 1, MPI_INT);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = { SCENARIO(apart), SCENARIO(in_place),
                                                 SCENARIO(between_groups) };
    int world_rank;

    nonblocking = argc > 2;
    COUNTED(0, 0, MPI_Init, &argc, &argv);
    COUNTED(0, 0, MPI_Comm_rank, MPI_COMM_WORLD, &world_rank);
    /* In reverse, so that a root in this communicator is not that rank of the world. */
    COUNTED(0, 0, MPI_Comm_split, MPI_COMM_WORLD, 0, -world_rank, &comm);
    rank = RANKS - 1 - world_rank;
    own = 4L * (rank + 1);
    play(scenarios, COUNT_OF(scenarios), argv);
    MPI_Finalize();
    tally("MPI_Finalize", 1, 0, 0);
    save_tallies(world_rank, 0);
    return 0;
}
