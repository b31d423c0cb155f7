/* Computes between its MPI calls, inside a region. */
#include <mpi.h>
#include <unitrace.h>

static __attribute__((noinline)) void compute(void)
{
    for (volatile long turn = 0; turn < 3000000; turn++)
        continue;
}

static __attribute__((noinline)) void step(int *sum)
{
    UNITRACE_SCOPE("phase");

    compute();
    MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int sum = 0;

    MPI_Init(&argc, &argv);
    for (int i = 0; i < 50; i++)
        step(&sum);
    MPI_Finalize();
    return sum;
}
