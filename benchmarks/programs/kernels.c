/* Three kernels in a loop of time steps, with 60%, 30% and 10% of the work.
 *
 *     kernels compute|sleep PERCENT STEPS
 *
 * The first kernel does PERCENT more. With -DREGIONS the kernels are manual regions, and otherwise
 * only samples show them. */
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef REGIONS
#include <unitrace.h>
#else
#define UNITRACE_FUNCTION()
#endif

enum { TURNS_PER_UNIT = 20000, SLEEP_US_PER_UNIT = 40 };

static bool sleeps;

/* A fixed amount of work, and not a fixed time, so that a busy machine slows it as it would a real
 * kernel. */
static inline __attribute__((always_inline)) double work(double x, int units, double factor)
{
    if (sleeps)
        usleep((useconds_t)units * SLEEP_US_PER_UNIT);
    for (long i = 0; !sleeps && i < (long)units * TURNS_PER_UNIT; i++)
        x = x * factor + 0.5;
    return x;
}

/* The factors differ, so that the compiler cannot merge the functions. */
#define KERNEL(name, factor)                                                                       \
    __attribute__((noinline)) static double name(double x, int units)                              \
    {                                                                                              \
        UNITRACE_FUNCTION();                                                                       \
        return work(x, units, factor);                                                             \
    }

KERNEL(forces, 0.999)
KERNEL(neighbours, 0.998)
KERNEL(integrate, 0.997)

int main(int argc, char **argv)
{
    double x = 1;

    if (argc != 4)
        return 2;
    sleeps = strcmp(argv[1], "sleep") == 0;
    MPI_Init(&argc, &argv);
    for (long step = strtol(argv[3], NULL, 10); step > 0; step--) {
        x = forces(x, 6 * (100 + (int)strtol(argv[2], NULL, 10)));
        x = neighbours(x, 300);
        x = integrate(x, 100);
        MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return x < 0;
}
