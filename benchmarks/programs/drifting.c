/* A loop of real work. Its arguments are the number of iterations, how many times longer the last
 * takes than the first, and the number of one that is far longer, or -1. */
#include <mpi.h>
#include <stdlib.h>

enum { FIRST_STEPS = 100000, LONG_STEPS = 100000000 };

static __attribute__((noinline)) double work(long steps)
{
    volatile double sum = 0;

    for (long i = 0; i < steps; i++)
        sum += (double)i;
    return sum;
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    if (count != 4)
        MPI_Abort(MPI_COMM_WORLD, 2);

    long iterations = strtol(arguments[1], NULL, 10), factor = strtol(arguments[2], NULL, 10);
    long long_one = strtol(arguments[3], NULL, 10);

    for (long i = 0; i < iterations; i++) {
        long steps = FIRST_STEPS + FIRST_STEPS * (factor - 1) * i / iterations;
        double own = work(i == long_one ? LONG_STEPS : steps), sum;

        MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
