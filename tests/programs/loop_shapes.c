/* Loops that are copied, nested or follow each other. The argument names one of the shapes. */
#include "timed_kernels.h"

#include <mpi.h>
#include <string.h>
#include <unistd.h>
#include <unitrace.h>

KERNEL(solve)
KERNEL(prepare)
KERNEL(repair)
KERNEL(output)

#define BARRIER() MPI_Barrier(MPI_COMM_WORLD)
#define REDUCE() MPI_Allreduce(MPI_IN_PLACE, &(int){ 0 }, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD)

/* Two call instructions on one line, as a compiler makes them. */
#define COPIED_BARRIER(is_special, work)                                                           \
    if (is_special) {                                                                              \
        work;                                                                                      \
        BARRIER();                                                                                 \
        running = "special";                                                                       \
    } else {                                                                                       \
        BARRIER();                                                                                 \
        running = "usual";                                                                         \
    }

static void two_spikes(void)
{
    for (int i = 0; i < 100; i++) {
        solve(4);
        COPIED_BARRIER(i == 70 || i == 81, repair(200))
    }
}

static void three_spikes(void)
{
    for (int i = 0; i < 100; i++) {
        solve(3);
        COPIED_BARRIER(i == 23 || i == 70 || i == 81, repair(150))
    }
}

static void spike_between_copies(void)
{
    for (int i = 0; i < 100; i++) {
        solve(3);
        COPIED_BARRIER(i >= 40, i == 40 ? repair(200) : (void)0)
    }
}

static void jump(void)
{
    for (int i = 0; i < 150; i++) {
        solve(2);
        COPIED_BARRIER(i >= 120, repair(14))
    }
}

static void epochs(void)
{
    for (int epoch = 0; epoch < 6; epoch++) {
        UNITRACE_SCOPE("epoch");
        for (int i = 20 * epoch; i < 20 * epoch + 20; i++) {
            UNITRACE_SCOPE("step");
            solve(1 + i / 12.0);
        }
    }
}

static void unmarked_steps(void)
{
    for (int epoch = 0; epoch < 6; epoch++) {
        UNITRACE_SCOPE("epoch");
        for (int i = 20 * epoch; i < 20 * epoch + 20; i++) {
            solve(0.5 + i / 12.0);
            BARRIER();
        }
    }
}

static __attribute__((noinline)) void step(int iterations)
{
    for (int i = 0; i < iterations; i++) {
        solve(0.5);
        REDUCE();
    }
    BARRIER();
}

static void slower_solver(void)
{
    for (int i = 0; i < 30; i++)
        step(10 + 3 * i);
}

static void stuck_solver(void)
{
    for (int i = 0; i < 30; i++)
        step(i == 20 ? 600 : 40);
}

/* Here the barrier stands for output, whose interval is changed once. */
static void rarer_output(void)
{
    for (int i = 0; i < 30; i++)
        step(i < 20 ? 35 : 70);
}

static void setup(void)
{
    for (int i = 0; i < 400; i++) {
        UNITRACE_SCOPE("read");
        prepare(1);
        MPI_Bcast(&(int){ 0 }, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    for (int i = 0; i < 40; i++) {
        solve(5 + i);
        REDUCE();
    }
}

static void checkpoints(void)
{
    for (int i = 0; i < 100; i++) {
        solve(3);
        if (i % 70 == 0)
            output(200);
        BARRIER();
    }
}

static __attribute__((noinline)) void fetch(int ms)
{
    usleep((useconds_t)ms * 1000);
    running = "fetch";
}

static void slower_worker(void)
{
    for (int i = 0; i < 40; i++) {
#pragma omp parallel for num_threads(2)
        for (int thread = 0; thread < 2; thread++)
            fetch(5 + thread * 2 * i);
        BARRIER();
    }
}

#define SHAPE(name)                                                                                \
    if (strcmp(arguments[1], #name) == 0)                                                          \
    name()

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    SHAPE(two_spikes);
    SHAPE(three_spikes);
    SHAPE(spike_between_copies);
    SHAPE(jump);
    SHAPE(epochs);
    SHAPE(unmarked_steps);
    SHAPE(slower_solver);
    SHAPE(stuck_solver);
    SHAPE(rarer_output);
    SHAPE(setup);
    SHAPE(checkpoints);
    SHAPE(slower_worker);
    MPI_Finalize();
}
