/* Two ranks. In the first phase both compute in `smooth`, exchange messages and write a file each.
 * In the second, rank 0 waits for rank 1, which computes in `sharpen`. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <unitrace.h>

enum { STEPS = 20, STEP_NS = 10000000 };

static volatile double sink;

/* In processor time, so that there are samples on a busy machine too. */
static inline __attribute__((always_inline)) void compute(long ns)
{
    struct timespec start, now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (int i = 0; i < 50000; i++)
            sink += i;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < ns);
}

__attribute__((noinline)) static void smooth(void)
{
    compute(STEP_NS);
}

__attribute__((noinline)) static void sharpen(void)
{
    compute(2L * STEP_NS);
}

int main(int argc, char **argv)
{
    static char out[4000], in[4000];
    MPI_Request requests[2];
    char name[32];
    int rank, sum;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(name, sizeof name, "data%d", rank);

    unitrace_counter residual = unitrace_counter_define("residual", "");
    int fd = open(name, O_WRONLY | O_CREAT, 0600);

    for (int step = 1; step <= STEPS; step++) {
        UNITRACE_SCOPE("first");
        MPI_Irecv(in, sizeof in, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, 100 * step, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
        smooth();
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        if (write(fd, out, 10 * (size_t)step) < 0)
            abort();
        unitrace_counter_record(residual, step);
    }
    close(fd);
    unitrace_metric_add(unitrace_metric_define("cells", ""), STEPS);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int step = 0; step < STEPS; step++) {
        UNITRACE_SCOPE("second");
        if (rank == 1)
            sharpen();
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
