/* Usage: one_tree SCENARIO. It computes and calls MPI from the same functions. With LIBRARY
 * defined, this is a solver's shared library. */
#include "check.h"

#include <mpi.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>
#include <unitrace.h>

#define APART __attribute__((noinline))

void solver_solve(void);

#ifdef LIBRARY

static APART void solver_reduce(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static APART void solver_norm(void)
{
    solver_reduce();
}

void solver_solve(void)
{
    solver_norm();
}

#else

static double cpu_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define COMPUTE(seconds)                                                                           \
    for (double end = cpu_seconds() + (seconds); cpu_seconds() < end;)                             \
        for (volatile long turn = 0; turn < 200000; turn++)

static APART void kernel(void)
{
    COMPUTE(0.1);
}

static APART void step(void)
{
    COMPUTE(0.02);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void both(void)
{
    for (int i = 0; i < 10; i++)
        step();
}

static APART void pressure(void)
{
    solver_solve();
}

static APART void velocity(void)
{
    solver_solve();
}

static void library(void)
{
    pressure();
    for (int i = 0; i < 2; i++)
        velocity();
}

static APART void synchronize(void)
{
    MPI_Barrier(MPI_COMM_SELF);
}

/* Their frames have the same size, so only a return address tells their calls apart. */
static APART void left(void)
{
    synchronize();
}

static APART void right(void)
{
    synchronize();
}

static void callers(void)
{
    unsigned seed = 1;
    int lefts = 0, calls = 5000;

    for (int i = 0; i < calls; i++) {
        int is_left = rand_r(&seed) % 3 == 0;

        lefts += is_left;
        (is_left ? left : right)();
    }
    printf("%d %d\n", lefts, calls - lefts);
}

static APART void descend(int depth) // NOLINT(misc-no-recursion)
{
    MPI_Barrier(MPI_COMM_SELF);
    if (depth == 0)
        kernel();
    for (int i = 0; depth > 0 && i < 2; i++)
        descend(depth - 1);
}

static void recursion(void)
{
    descend(2);
}

static APART void with_region(void)
{
    UNITRACE_SCOPE("phase");

    kernel();
    synchronize();
}

static void regions(void)
{
    with_region();
    kernel();
}

/* Only the polls after the first 10,000 are throttled. */
static void polls(void)
{
    int is_there;

    for (volatile int i = 0; i < 10000 + 500; i++) {
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &is_there, MPI_STATUS_IGNORE);
        if (i >= 10000)
            usleep(200);
    }
}

static void killed(void)
{
    both();
    kernel();
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = { SCENARIO(both),    SCENARIO(library),
                                                 SCENARIO(callers), SCENARIO(recursion),
                                                 SCENARIO(regions), SCENARIO(polls),
                                                 SCENARIO(killed) };

    MPI_Init(&argc, &argv);
    play(scenarios, COUNT_OF(scenarios), argv);
    MPI_Finalize();
    return 0;
}

#endif
