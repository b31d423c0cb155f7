/* Profiles whose totals and shapes are known, for the exports that write one file. */
#include "check.h"

#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <unitrace_tools.h>

/* A path with exactly these visits and microseconds. */
static unitrace_path give(unitrace_path parent, const char *name, int line, int visits, int us)
{
    unitrace_path path = unitrace_path_child(parent, unitrace_region_define(name, "app.c", line));

    CHECK(path);
    unitrace_path_add(path, visits, us * INT64_C(1000));
    return path;
}

static void run_thread(void *(*function)(void *))
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, function, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void *help(void *nothing)
{
    for (int i = 0; i < 7; i++) {
        UNITRACE_SCOPE("help");
    }
    return nothing;
}

static inline __attribute__((always_inline)) void agree(void)
{
    CHECK(MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS); /* inlined */
}

/* Rank R sends 100 (R + 1) bytes to the next, twice. */
__attribute__((noinline)) static void exchange(int rank, int size)
{
    UNITRACE_FUNCTION();
    char sent[1000] = { 0 }, received[sizeof sent];

    for (int i = 0; i < 2; i++)
        MPI_Sendrecv(sent, 100 * (rank + 1), MPI_BYTE, (rank + 1) % size, 0, received,
                     sizeof received, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    agree(); /* host */
}

/* Rank R has R + 1 times the visits, times and metrics of rank 0. Rank 1 has a second thread. */
static void job(void)
{
    int rank, size, provided;

    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    int share = rank + 1;
    unitrace_path solve = give(unitrace_path_current(), "solve", 10, 2 * share, 900 * share);
    unitrace_path step = give(solve, "step", 20, 4 * share, 500 * share);

    give(solve, "step", 30, share, 100 * share);
    give(step, "solve", 10, 8 * share, 200 * share);
    unitrace_metric_add_to(step, unitrace_metric_define("cells", NULL), 1000 * share);
    unitrace_metric_add_to(solve, unitrace_metric_define("heat flow", "J"), -0.125 * share);
    exchange(rank, size);
    if (rank == 1)
        run_thread(help);
    MPI_Finalize();
}

static void odd(void)
{
    static const char *const names[] = {
        "a;b",
        "two\nlines\r\x1b",
        "step 12",
        "step 1.5 ",
        "",
        "\xff \xc2\x85 \xef\xbf\xbf é",
        "</name><x y=\"1\">&amp;]]>",
        "f<int>(a::b) it\\'s",
    };
    static const double amounts[] = { 3, 5, 1e30, NAN };
    static const char *const metrics[] = { "time", "<&\"\n", "huge", "no number" };
    unitrace_path root = unitrace_path_current();

    for (size_t i = 0; i < COUNT_OF(names); i++)
        give(root, names[i], 1, (int)i + 1, 100);
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        unitrace_metric_add_to(root, unitrace_metric_define(metrics[i], NULL), amounts[i]);
    unitrace_metric_define("never added", NULL);
    unitrace_path_add(unitrace_path_child(root, unitrace_region_define("file", "\"<&\n.c", 1)), 1,
                      0);
}

/* Each of 2,000 levels has one visit and 1 us of its own. */
static void *descend(void *nothing)
{
    unitrace_path path = unitrace_path_current();

    for (int left = 2000; left > 0; left--)
        path = give(path, "r", 1, 1, left);
    return nothing;
}

static void deep(void)
{
    run_thread(descend);
    run_thread(descend);
}

/* 100 paths with 1,000 children each, which have one visit of 1 us. */
static void wide(void)
{
    for (int i = 0; i < 100; i++) {
        char name[32];

        snprintf(name, sizeof name, "outer%d", i);

        unitrace_path outer = give(unitrace_path_current(), name, 1, 1, 2000);

        for (int j = 0; j < 1000; j++) {
            snprintf(name, sizeof name, "inner%d", j);
            give(outer, name, 1, 1, 1);
        }
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = { SCENARIO(job), SCENARIO(odd), SCENARIO(deep),
                                                 SCENARIO(wide) };

    CHECK(argc == 2);
    play(scenarios, COUNT_OF(scenarios), argv);
    return 0;
}
