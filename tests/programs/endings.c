/* Makes some steps, and then ends as the argument says: on rank 1, or in a job of one on rank 0. */
#include <mpi.h>

#include "handshakes.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <unitrace.h>

#define IS(name) (strcmp(how, name) == 0)

enum { WAIT_US = 30000 };

static void end(const char *how)
{
    if (IS("crash"))
        signal(SIGSEGV, SIG_DFL); /* a sanitizer would take it for ours */
    if (IS("kill") || IS("term") || IS("crash"))
        raise(IS("kill") ? SIGKILL : IS("term") ? SIGTERM : SIGSEGV);
    if (IS("abort"))
        MPI_Abort(MPI_COMM_WORLD, 3);
    if (IS("_exit"))
        _exit(3);
    if (IS("exec"))
        execlp("false", "false", NULL);
    if (IS("exit") || IS("all_exit"))
        exit(IS("exit") ? 3 : 0);
}

int main(int argc, char **argv)
{
    const char *how = argv[1];
    int rank, size, steps = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 10000;
    int others_wait = !IS("normal") && !IS("all_exit");

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < steps; i++) {
        UNITRACE_SCOPE("step");
    }
    for (int i = 0, value = 0; i < 3; i++)
        MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % size, 0, (rank + size - 1) % size, 0,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    unitrace_begin("last");
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1 % size || IS("all_exit")) {
        for (int other = 0; others_wait && other < size; other++) {
            if (other != rank)
                await_rank(other);
        }
        usleep(others_wait ? WAIT_US : 0);
        UNITRACE_SCOPE("doom");
        end(how);
    } else if (others_wait) {
        announce_rank(1);
        MPI_Recv(NULL, 0, MPI_INT, 1, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* in vain */
    }
    unitrace_end("last");
    MPI_Finalize();
    return 0;
}
