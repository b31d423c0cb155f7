/* In each iteration the ranks work, pass a message round a ring, and record two counters. The last
 * rank has more to do. */
#include <mpi.h>
#include <unistd.h>
#include <unitrace.h>

enum { ITERATIONS = 10, MOST_BYTES = 2000 };

static void work(const char *name, unsigned microseconds)
{
    unitrace_begin(name);
    usleep(microseconds);
    unitrace_end(name);
}

int main(int argc, char **argv)
{
    unitrace_counter particles = unitrace_counter_define("particles", "");
    unitrace_counter residual = unitrace_counter_define("residual", "");
    static char sent[MOST_BYTES], received[MOST_BYTES];
    double error = 1;
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < ITERATIONS; i++) {
        UNITRACE_SCOPE("iteration"); /* the loop's body */

        work("assemble", 4000);
        work("solve", rank == size - 1 ? 30000 : 4000);
        MPI_Sendrecv(sent, 1234 + 10 * i + rank, MPI_CHAR, (rank + 1) % size, i, /* the exchange */
                     received, MOST_BYTES, MPI_CHAR, (rank + size - 1) % size, i, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        unitrace_counter_record(particles, 1000000 + 100 * i + rank);
        unitrace_counter_record(residual, error /= 10);
    }
    MPI_Finalize();
    return 0;
}
