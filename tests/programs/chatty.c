/* Usage: chatty ROUNDS [NAME...]. Each round visits the names, and passes a message round a ring.
 */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>
#include <unitrace.h>

int main(int argc, char **argv)
{
    unitrace_counter round_counter = unitrace_counter_define(argv[argc - 1], argv[argc - 1]);
    unitrace_metric metric = unitrace_metric_define(argv[argc - 1], NULL);
    int rank, size, value = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0)
        usleep(20000); /* the first rank is not the first to record a value */
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        UNITRACE_SCOPE("round");
        for (int i = 2; i < argc; i++) {
            unitrace_begin(argv[i]);
            unitrace_metric_add(metric, i);
            unitrace_end(argv[i]);
        }
        unitrace_counter_record(round_counter, (double)round);
        MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % size, 0, (rank + size - 1) % size, 0,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
