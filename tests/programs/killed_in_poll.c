/* As a library of a program, it kills the process inside a poll, long before polls are throttled.
 * No poll finds a message. */
#include <mpi.h>
#include <signal.h>

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    static long polls;

    (void)source, (void)tag, (void)comm, (void)status;
    if (++polls == 500)
        raise(SIGKILL);
    *flag = 0;
    return MPI_SUCCESS;
}
