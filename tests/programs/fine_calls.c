/* Two functions take turns between calls of MPI that come far more often than samples do. */
#include <mpi.h>
#include <time.h>

static volatile double sum;

static __attribute__((noinline)) void larger_part(void)
{
    for (int i = 0; i < 30000; i++)
        sum += i;
}

static __attribute__((noinline)) void smaller_part(void)
{
    for (int i = 0; i < 10000; i++)
        sum -= i;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 3; clock() < end;) {
        larger_part();
        MPI_Barrier(MPI_COMM_WORLD);
        smaller_part();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
