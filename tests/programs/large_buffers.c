/* Frees buffers that MPI has registered. The C library unmaps them, which UCX hooks. */
#include "check.h"

#include <mpi.h>

enum { ROUNDS = 5, SIZE = 48 << 20 };

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < ROUNDS; round++) {
        char *buffer = calloc(SIZE, 1);

        buffer[SIZE - 1] = (char)(rank == 0 ? round : -1);
        MPI_Bcast(buffer, SIZE, MPI_CHAR, 0, MPI_COMM_WORLD);
        CHECK(buffer[SIZE - 1] == round);
        free(buffer);
    }
    MPI_Finalize();
}
