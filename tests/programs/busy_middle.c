/* Programs whose middle has far more events than a small limit holds. The argument picks one,
 * or is a number of regions. With a second argument, the job then waits for the file "go". */
#include "check.h"

#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unitrace.h>

enum { FILLERS = 100000, DEPTH = 3000, LATE_ROUNDS = 4, LATE_US = 100000 };
enum { STEPS = 100, STEP_US = 4000 };

static int rank;

static void fill(long count)
{
    for (long i = 0; i < count; i++) {
        UNITRACE_SCOPE("filler");
    }
}

/* Rank 0 waits in each of the last rounds. */
static void late_trouble(void)
{
    for (int i = 0; i < FILLERS / 3; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < LATE_ROUNDS; i++) {
        if (rank == 1) {
            UNITRACE_SCOPE("solve");
            usleep(LATE_US);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* Each step fills about a quarter of a window. */
static void take_steps(int steps, int extra_us)
{
    for (int i = 0; i < steps; i++) {
        fill(FILLERS / 50);
        unitrace_begin("solve");
        usleep(STEP_US + rank * extra_us);
        unitrace_end("solve");
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void always_uneven(void)
{
    take_steps(STEPS, 2 * STEP_US);
}

static void uneven_at_end(void)
{
    take_steps(2 * STEPS, 0);
    take_steps(LATE_ROUNDS, LATE_US / 2);
}

/* Rank 0 starts to wait in the gap, and goes on waiting after it. */
static void wait_across_gap(void)
{
    MPI_Request request;
    int value = 0;

    fill(FILLERS / 5);
    if (rank == 0) {
        MPI_Irecv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        MPI_Send(&value, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return;
    }
    MPI_Recv(&value, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    fill(FILLERS);
    unitrace_begin("solve");
    usleep(LATE_ROUNDS * LATE_US);
    unitrace_end("solve");
    MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

/* Rank 0 hangs in the gap, and rank 1 then fills its ring and dies. */
static void hang(void)
{
    int value = 0;

    fill(FILLERS / 2);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        unitrace_begin("last step");
        unitrace_end("last step");
        MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        pause();
    }
    MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    usleep(LATE_US);
    fill(FILLERS);
    raise(SIGKILL);
}

/* The regions that are open in the tail were entered in the gap. */
static void deep(void)
{
    unitrace_begin("early");
    fill(FILLERS / 2);
    unitrace_end("early");
    for (int i = 0; i < DEPTH; i++)
        unitrace_begin(i == 0 ? "outermost" : "level");
    if (rank == 1)
        fill(FILLERS);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = DEPTH; i-- > 0;)
        unitrace_end(i == 0 ? "outermost" : "level");
}

static void paused(void)
{
    if (rank == 0)
        unitrace_pause();
    else
        fill(FILLERS);
    PMPI_Barrier(MPI_COMM_WORLD);
    unitrace_resume();
    MPI_Barrier(MPI_COMM_WORLD);
}

/* One child ends in the gap, and the other never does. */
static void children(void)
{
    int started[2];
    char byte;

    CHECK(pipe(started) == 0);
    if (fork() == 0) {
        fill(FILLERS);
        _exit(0);
    }
    CHECK(wait(NULL) > 0);

    pid_t parent = getpid();

    if (fork() == 0) {
        fill(FILLERS);
        CHECK(write(started[1], "", 1) == 1);
        while (getppid() == parent)
            fill(FILLERS / 100);
        _exit(0);
    }
    CHECK(read(started[0], &byte, 1) == 1);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = { { "late_trouble", late_trouble },
                     { "wait_across_gap", wait_across_gap },
                     { "always_uneven", always_uneven },
                     { "uneven_at_end", uneven_at_end },
                     { "hang", hang },
                     { "deep", deep },
                     { "paused", paused },
                     { "children", children } };

    CHECK(argc >= 2);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        if (strcmp(argv[1], programs[i].name) == 0)
            programs[i].run();
    }
    fill(strtol(argv[1], NULL, 10));
    CHECK(argc == 2 || close(creat("started", 0600)) == 0);
    while (argc > 2 && access("go", F_OK) != 0)
        usleep(STEP_US);
    MPI_Finalize();
}
