// Rank 0 waits in one timer while rank 1 sleeps in another. The arguments are the name and the type
// of each.
#include <TAU.h>
#include <mpi.h>

#include "../handshakes.h"

int main(int count, char **words)
{
    int rank;

    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    {
        TAU_PROFILE(words[1], words[2], TAU_DEFAULT);
        if (rank == 1) {
            await_rank(0);
            usleep(800000);
        }
    }
    {
        TAU_PROFILE(words[3], words[4], TAU_DEFAULT);
        if (rank == 0)
            announce_rank(1);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
