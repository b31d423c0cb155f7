/* The job whose finished run is stored here. It runs on two ranks, and gives each part of a report
 * something to show: waits, threads, OpenMP, files, samples, counters, metrics and intervals. */
#include <fcntl.h>
#include <mpi.h>
#include <omp.h>
#include <time.h>
#include <unistd.h>
#include <unitrace.h>

enum { STEPS = 3, SLOW_US = 60000 };

static void compute(int rank)
{
    UNITRACE_FUNCTION();
    for (clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;)
        for (volatile int turn = 0; turn < 100000; turn++)
            continue;

            /* The main thread is the last. The second release took its waiting here for MPI's. */
#pragma omp parallel num_threads(2)
    usleep(omp_get_thread_num() == 0 ? (1 + 2 * rank) * SLOW_US : 0);
}

static void save(int rank)
{
    UNITRACE_SCOPE("save");
    int fd = open(rank ? "second" : "first", O_WRONLY | O_CREAT, 0600);

    if (write(fd, "result", 6) != 6)
        MPI_Abort(MPI_COMM_WORLD, 1);
    close(fd);
}

int main(int argc, char **argv)
{
    int rank, value = 0;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &value);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    unitrace_metadata("mesh", "fine");
    unitrace_phase_switch(unitrace_region_define("solving", NULL, 0));

    unitrace_interval whole = unitrace_interval_begin(unitrace_region_define("all", "app.c", 7));

    for (int step = 0; step < STEPS; step++) {
        unitrace_begin("step");
        compute(rank);
        MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 7, 1 - rank, 7, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
        unitrace_counter_record(unitrace_counter_define("residual", "m/s"), 1.0 / (1 << step));
        unitrace_metric_add(unitrace_metric_define("cells", NULL), 100);
        unitrace_end("step");
    }
    unitrace_interval_end(whole);
    save(rank);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
