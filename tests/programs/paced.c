/* paced NAME STEPS [WAY...]: visits the region NAME so often, writes its process id to NAME.RANK,
 * waits for a file NAME.go, and visits the region as often again. With SERIAL defined it does not
 * use MPI. The ways: "closes" all descriptors after the wait; "snapshots" then; "dies" at the end.
 */
#include "check.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <unitrace.h>
#ifndef SERIAL
#include <mpi.h>
#endif

static void visit(const char *name, long steps)
{
    for (long i = 0; i < steps; i++) {
        unitrace_begin(name);
        unitrace_end(name);
    }
}

static void wait_for_go(const char *name, int rank)
{
    char path[256];

    snprintf(path, sizeof path, "%s.%d", name, rank);

    FILE *file = fopen(path, "w");

    CHECK(file && fprintf(file, "%d\n", (int)getpid()) > 0 && fclose(file) == 0);
    snprintf(path, sizeof path, "%s.go", name);
    while (access(path, F_OK) != 0)
        usleep(10000);
}

static int has_way(char **argv, const char *way)
{
    while (*argv && strcmp(*argv, way) != 0)
        argv++;
    return *argv != NULL;
}

int main(int argc, char **argv)
{
    int rank = 0;

    CHECK(argc >= 3);
#ifndef SERIAL
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    visit(argv[1], strtol(argv[2], NULL, 10));
    wait_for_go(argv[1], rank);
    for (int fd = 3; has_way(argv, "closes") && fd < 1024; fd++)
        close(fd);
    if (has_way(argv, "snapshots"))
        unitrace_snapshot("middle");
    visit(argv[1], strtol(argv[2], NULL, 10));
    if (has_way(argv, "dies"))
        raise(SIGKILL);
#ifndef SERIAL
    MPI_Finalize();
#endif
    return 0;
}
