/* As a library of a program, it holds up one poll for two seconds, soon after polls are throttled.
 * No poll finds a message. */
#include <mpi.h>
#include <unistd.h>

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    static long polls;

    (void)source, (void)tag, (void)comm, (void)status;
    if (++polls == 20000)
        sleep(2);
    *flag = 0;
    return MPI_SUCCESS;
}
