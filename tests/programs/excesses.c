/* Both ranks compute, and rank 1 does more: in a function of its own, or on one line of main. Or
 * they call that function in turn, from two places. Or two groups of ranks run different code, or
 * rank 0 works after the end. No region is marked, so only samples show where.
 */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 4, SHARED_TURNS = 5000000, EXTRA_TURNS = 25000000 };

#define COMPUTE(turns)                                                                             \
    for (long turn = 0; turn < (turns); turn++)                                                    \
    sum += (double)turn

static volatile double sum;

__attribute__((noinline)) static void extra(void)
{
    COMPUTE(EXTRA_TURNS);
}

static void take_turn(int rank)
{
    if (rank == 0) {
        extra();
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        extra();
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

#define SLEEPER(name, ms)                                                                          \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        usleep((ms)*1000);                                                                         \
        sum += (ms);                                                                               \
    }

SLEEPER(ocean, 150)
SLEEPER(ice, 75)
SLEEPER(air, 225)
SLEEPER(write_output, 950)

static void work_in_groups(int rank, MPI_Comm group)
{
    (rank < 2 ? ocean : air)();
    if (rank == 1)
        ice();
    MPI_Barrier(group);
}

int main(int argc, char **argv)
{
    int rank, is_line = strcmp(argv[1], "line") == 0, has_tail = strcmp(argv[1], "tail") == 0;
    MPI_Comm group;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &group);
    for (int step = 0; step < STEPS; step++) {
        if (strcmp(argv[1], "turns") == 0) {
            take_turn(rank);
            continue;
        }
        if (strcmp(argv[1], "groups") == 0) {
            work_in_groups(rank, group);
            continue;
        }
        COMPUTE(SHARED_TURNS);
        if (rank == 1 && has_tail)
            ice();
        else if (rank == 1 && is_line)
            COMPUTE(EXTRA_TURNS); /* the excess */
        else if (rank == 1)
            extra();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    if (rank == 0 && has_tail)
        write_output();
    return 0;
}
