/* Rank 0 works for 50 us between its polls, and rank 1 sends only once it has done so. Rank 0
 * prints how long it has worked, and how much of that came after polls that were slow enough to
 * look like a spinning loop. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { POLLS = 30000, GAPS_AFTER_STALL = 8 };

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void work_and_poll(int tests)
{
    MPI_Request request;
    double worked = 0, doubtful = 0, end = now();
    int value, is_there, doubtful_gaps = 0;

    MPI_Irecv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    for (int i = 0; i < POLLS; i++) {
        double start = now();

        if (start - end > 50e-6)
            doubtful_gaps = GAPS_AFTER_STALL;
        while ((end = now()) < start + 50e-6)
            ;
        worked += end - start;
        doubtful += doubtful_gaps-- > 0 ? end - start : 0;
        if (tests)
            MPI_Test(&request, &is_there, MPI_STATUS_IGNORE);
        else
            MPI_Iprobe(1, 1, MPI_COMM_WORLD, &is_there, MPI_STATUS_IGNORE);
    }
    MPI_Send(&is_there, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("%.9f %.9f\n", worked, doubtful);
}

int main(int argc, char **argv)
{
    int rank, value;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        work_and_poll(strcmp(argv[1], "test") == 0);
    } else {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
