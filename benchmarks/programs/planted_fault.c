/* Usage: planted_fault KIND with|without STEPS. Runs with or without one fault, and prints the
 * seconds that the steps have taken, in the words of LAMMPS. "lock" and "loop" need one rank, and
 * the others two. Nothing is marked, so only samples see the functions. */
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNIT = 500000 }; /* about a millisecond of work */
enum { HALO = 512, CELLS = 8, THREADS = 2 };

static int rank, steps;
static bool has_fault;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local volatile double result;

/* Each operation needs the one before, so the speed hardly depends on what other cores do. */
#define KERNEL(name, factor)                                                                       \
    __attribute__((noinline)) static void name(int units)                                          \
    {                                                                                              \
        double value = result;                                                                     \
                                                                                                   \
        for (long i = 0; i < (long)units * UNIT; i++)                                              \
            value = value * (factor) + 1;                                                          \
        result = value;                                                                            \
    }

/* The factors differ, so that the compiler cannot merge the functions. */
KERNEL(compute, 0.1)
KERNEL(refine, 0.2)
KERNEL(move_particles, 0.3)
KERNEL(partition, 0.4)
KERNEL(sweep, 0.6)
KERNEL(update_table, 0.7)
KERNEL(relax_cell, 0.8)

/* Rank 1 has a function of its own before each halo exchange. */
static void extra(void)
{
    static double sent[HALO], received[HALO];

    for (int step = 0; step < steps; step++) {
        MPI_Request requests[2];

        compute(14);
        if (has_fault && rank == 1)
            refine(9);
        MPI_Irecv(received, HALO, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(sent, HALO, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

/* In each step one rank has more particles, and every three steps it is the other rank. */
static void moving(void)
{
    for (int step = 0; step < steps; step++) {
        double energy = 0;

        compute(8);
        move_particles(has_fault && step / 3 % 2 == rank ? 17 : 6);
        MPI_Allreduce(MPI_IN_PLACE, &energy, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}

/* Now and then rank 0 works alone, and broadcasts the result. */
static void serial(void)
{
    for (int step = 0; step < steps; step++) {
        double value = 0;

        if (step % 20 == 0) {
            if (has_fault && rank == 0)
                partition(200);
            MPI_Bcast(&value, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        }
        compute(14);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}

/* Rank 1 starts its sweep when rank 0 has ended its own, and rank 0 then waits for rank 1. */
static void turns(void)
{
    for (int step = 0; step < steps; step++) {
        double edge = 0;

        if (rank == 0) {
            sweep(13);
            MPI_Send(&edge, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
            MPI_Recv(&edge, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            continue;
        }
        if (!has_fault)
            sweep(13);
        MPI_Recv(&edge, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (has_fault)
            sweep(13);
        MPI_Send(&edge, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
}

static void *fill_table(void *unused)
{
    for (int step = 0; step < steps; step++) {
        compute(3);
        if (!has_fault)
            update_table(12);
        pthread_mutex_lock(&table_lock);
        if (has_fault)
            update_table(12);
        pthread_mutex_unlock(&table_lock);
    }
    return unused;
}

/* Two threads hold a lock around most of their work. */
static void lock(void)
{
    pthread_t other;

    if (pthread_create(&other, NULL, fill_table, NULL) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    fill_table(NULL);
    pthread_join(other, NULL);
}

/* The cells of the second thread take longer. */
static void loop(void)
{
    for (int step = 0; step < steps; step++) {
#pragma omp parallel for schedule(static) num_threads(THREADS)
        for (int cell = 0; cell < CELLS; cell++)
            relax_cell(has_fault && cell >= CELLS / THREADS ? 6 : 3);
    }
}

int main(int argc, char **argv)
{
    static const struct kind {
        const char *name;
        void (*run)(void);
    } kinds[] = { { "extra", extra }, { "moving", moving }, { "serial", serial },
                  { "turns", turns }, { "lock", lock },     { "loop", loop } };
    const struct kind *kind = NULL;
    int provided;

    for (size_t i = 0; argc == 4 && i < sizeof kinds / sizeof *kinds; i++)
        kind = strcmp(argv[1], kinds[i].name) == 0 ? &kinds[i] : kind;
    if (!kind)
        return 2;
    has_fault = strcmp(argv[2], "with") == 0;
    steps = (int)strtol(argv[3], NULL, 10);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);

    double began = MPI_Wtime();

    kind->run();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("Loop time of %f\n", MPI_Wtime() - began);
    MPI_Finalize();
    return 0;
}
