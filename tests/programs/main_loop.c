/* A main loop whose iterations take known processor times, however busy the host is.
 * Its arguments are words that say what is special about it. */
#include "timed_kernels.h"

#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <unitrace.h>

enum { ITERATIONS = 200, LONG_ONE = 120, NEIGHBOURS = 6, INPUT_LINES = 30 };

static char **words;

static bool has(const char *word)
{
    for (char **given = words; *given; given++) {
        if (strcmp(*given, word) == 0)
            return true;
    }
    return false;
}

KERNEL(solve)
KERNEL(search)
KERNEL(repair)
KERNEL(output)

static void exchange(void)
{
    static volatile int neighbours = NEIGHBOURS;
    int sent = 0, received;

    for (int i = 0; i < neighbours; i++)
        MPI_Sendrecv(&sent, 1, MPI_INT, 0, 0, &received, 1, MPI_INT, 0, 0, MPI_COMM_SELF,
                     MPI_STATUS_IGNORE);
}

static __attribute__((noinline)) void iterate(int number, bool is_last_rank)
{
    int sent = 0, sum;

    solve(has("warm-up") && number == 0 ? 200 : has("halo") ? 4 : 1);
    if (has("drift") && is_last_rank)
        search(4.0 * number / ITERATIONS);
    if (has("spike") && is_last_rank && number == LONG_ONE)
        repair(250);
    if (has("uneven") && !is_last_rank && number == LONG_ONE)
        repair(120);
    if (has("output") && number % 40 == 39)
        output(80);
    if (has("halo"))
        exchange();
    else
        MPI_Allreduce(&sent, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static __attribute__((noinline)) void run(bool is_last_rank)
{
    for (int number = 0; number < ITERATIONS; number++) {
        if (has("marked")) {
            UNITRACE_SCOPE("step");
            iterate(number, is_last_rank);
        } else {
            iterate(number, is_last_rank);
        }
    }
}

int main(int count, char **arguments)
{
    int rank, ranks;

    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    words = arguments;
    /* As in a program that reads a script, whose last command but one runs the loop. */
    for (int line = 0; line < INPUT_LINES; line++) {
        MPI_Bcast(&count, 1, MPI_INT, 0, MPI_COMM_WORLD);
        if (line == INPUT_LINES - 2)
            run(rank == ranks - 1);
    }
    if (has("hang")) {
        UNITRACE_SCOPE("stuck");
        puts("stuck");
        fflush(stdout);
        pause();
    }
    MPI_Finalize();
    if (has("late"))
        output(100);
}
