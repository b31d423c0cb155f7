/* MPI programs that start, end or wait in unusual ways. */
#include "check.h"

#include <mpi.h>
#include <unistd.h>
#include <unitrace.h>

static int rank;

static void start(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
}

static void around_mpi(void)
{
    unitrace_begin("main");
    unitrace_begin("before");
    unitrace_end("before");
    start();
    MPI_Finalize();
    unitrace_begin("after");
    unitrace_end("after");
    unitrace_begin("later still");
    unitrace_end("later still");
    unitrace_end("main");
}

/* Rank 2 begins its work before all others, and ends it after them. */
static void slow_rank(void)
{
    start();
    if (rank == 2) {
        unitrace_begin("work");
        PMPI_Barrier(MPI_COMM_WORLD);
        PMPI_Barrier(MPI_COMM_WORLD);
        usleep(400000);
        unitrace_end("work");
    } else {
        PMPI_Barrier(MPI_COMM_WORLD);
        unitrace_begin("work");
        usleep(1000);
        unitrace_end("work");
        PMPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 1) {
        UNITRACE_SCOPE("only on 1");
        usleep(1000);
    }
    MPI_Finalize();
}

static void misuse_on_some(void)
{
    start();
    if (rank > 0)
        unitrace_end("never begun");
    MPI_Finalize();
}

static void past_the_wrappers(void)
{
    PMPI_Init(NULL, NULL);
    PMPI_Barrier(MPI_COMM_WORLD);
    PMPI_Finalize();
}

static void no_finalize(void)
{
    start();
    MPI_Barrier(MPI_COMM_WORLD);
}

static void one_rank_exits(void)
{
    start();
    if (rank == 1)
        exit(1);
    MPI_Finalize();
}

static void starts_again(void)
{
    execl("/proc/self/exe", "odd_jobs", "misuse_on_some", (char *)NULL);
}

static void no_init(void)
{
    UNITRACE_SCOPE("usage");
}

static void many_events(void)
{
    start();
    for (int i = 0; i < (rank == 1 ? 1500000 : 10); i++) {
        UNITRACE_SCOPE("step");
    }
    MPI_Finalize();
}

/* Tells the test that it has started, and waits to be let go. */
static void held(void)
{
    start();
    puts("started");
    fflush(stdout);
    while (access("go", F_OK) != 0)
        usleep(10000);
    MPI_Finalize();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(around_mpi),     SCENARIO(slow_rank),
        SCENARIO(misuse_on_some), SCENARIO(past_the_wrappers),
        SCENARIO(no_finalize),    SCENARIO(one_rank_exits),
        SCENARIO(starts_again),   SCENARIO(no_init),
        SCENARIO(many_events),    SCENARIO(held),
    };

    (void)argc;
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
