/* Usage: teams SCENARIO. Each has known numbers of OpenMP's constructs; teams.f90 has the first
 * two. With -DWITH_MPI each rank plays it. */
#include "check.h"

#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>
#include <unitrace.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { ROUNDS = 5, THREADS = 3, TASKS = 7, ITEMS = 24 };

static long total;

/* Gives how long it has really taken. */
static double nap(double seconds)
{
    double start = omp_get_wtime();

    nanosleep(&(struct timespec){ (time_t)seconds, (long)(seconds * 1e9) % 1000000000 }, NULL);
    return omp_get_wtime() - start;
}

static void add(long amount)
{
#pragma omp atomic
    total += amount;
}

static void constructs(void)
{
    omp_lock_t lock;

    omp_init_lock(&lock);
    for (int round = 0; round < ROUNDS; round++) {
        UNITRACE_SCOPE("step");
#pragma omp parallel num_threads(THREADS) /* the team */
        {
#pragma omp for schedule(dynamic)
            for (int i = 0; i < ITEMS; i++) {
                UNITRACE_SCOPE("item");
                add(i);
            }
#pragma omp critical
            add(1);
#pragma omp barrier
            omp_set_lock(&lock);
            add(1);
            omp_unset_lock(&lock);
#pragma omp single
            {
                for (int i = 0; i < TASKS; i++) {
#pragma omp task /* a task */
                    add(i);
                }
#pragma omp taskwait
            }
#pragma omp sections
            {
                add(1);
#pragma omp section
                add(2);
            }
            add(1);
        }
    }
    omp_destroy_lock(&lock);
}

/* Prints how long all threads wait for the last, and how long the workers are idle. */
static void uneven(void)
{
    double waiting = 0, idle = 0;

    for (int round = 0; round < ROUNDS; round++) {
        double done[THREADS];

#pragma omp parallel num_threads(THREADS) /* uneven */
        {
            UNITRACE_SCOPE("work");
            nap(omp_get_thread_num() == 2 ? 0.1 : 0.02);
            done[omp_get_thread_num()] = omp_get_wtime();
        }

        double last = done[0];

        for (int thread = 1; thread < THREADS; thread++)
            last = done[thread] > last ? done[thread] : last;
        waiting += THREADS * last - done[0] - done[1] - done[2];

        /* The serial part must outlast all that lies outside the regions, however slow that is. */
        unitrace_totals outside;

        unitrace_path_totals(unitrace_path_current(), &outside);
        unitrace_begin("serial");
        idle += (THREADS - 1) * nap(0.06 + (double)outside.exclusive_ns / 1e9);
        unitrace_end("serial");
    }
    printf("%f %f\n", waiting, idle);
}

static void nested(void)
{
    omp_set_max_active_levels(2);
    for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel num_threads(2) /* outer */
        {
            UNITRACE_SCOPE("half");
#pragma omp parallel num_threads(THREADS) /* inner */
            {
#pragma omp parallel /* alone */
                {
                    UNITRACE_SCOPE("leaf");
                    add(1);
                }
                add(1);
            }
        }
    }
}

static long fibonacci(int n) // NOLINT(misc-no-recursion)
{
    long a = 0, b = 0;

    if (n < 2)
        return n;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
#pragma omp task shared(b) untied
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

static void recursion(void)
{
#pragma omp parallel num_threads(THREADS)
#pragma omp single
    add(fibonacci(15));
}

enum { LEVELS = 4000 };

/* Tasks or teams nest in each other. Gives where the stack has got to. */
static uintptr_t descend(int levels, int forks) // NOLINT(misc-no-recursion)
{
    uintptr_t lowest = (uintptr_t)__builtin_frame_address(0);

    if (levels > 0 && forks) {
#pragma omp parallel num_threads(1)
        lowest = descend(levels - 1, forks);
    } else if (levels > 0) {
#pragma omp task shared(lowest)
        lowest = descend(levels - 1, forks);
#pragma omp taskwait
    }
    return lowest;
}

/* These two add the stack that they have used to the total. */
static void deep_tasks(void)
{
#pragma omp parallel num_threads(1)
    add((long)(descend(0, 0) - descend(LEVELS, 0)));
    constructs();
}

static void deep_teams(void)
{
    add((long)(descend(0, 1) - descend(LEVELS, 1)));
    constructs();
}

/* Threads take over tasks from each other, at any depth. */
static void deep_rivals(void)
{
#pragma omp parallel num_threads(THREADS)
    for (int round = 0; round < ROUNDS; round++)
        add(descend(LEVELS / (1 + 9 * omp_get_thread_num()), 0) != 0);
    constructs();
}

/* The runtime looks into the data of these tasks, or has the program copy it. */
static void odd_tasks(void)
{
    long large[1000], sum = 0, last = 0;
    _Alignas(256) long aligned[2] = { 5, 6 };
    omp_event_handle_t event = 0;

    for (int i = 0; i < 1000; i++)
        large[i] = i;
#pragma omp parallel num_threads(THREADS) reduction(task, + : sum)
#pragma omp single
    {
#pragma omp task firstprivate(large)
        add(large[999]);
#pragma omp task firstprivate(aligned) if (0)
        add(aligned[1]);
#pragma omp task in_reduction(+ : sum)
        sum += 1000;
#pragma omp task detach(event)
        add(1);
        omp_fulfill_event(event);
#pragma omp task detach(event) firstprivate(large)
        {
            add(large[7]);
            omp_fulfill_event(event);
        }
#pragma omp taskloop num_tasks(4) lastprivate(last)
        for (long i = 0; i < ITEMS; i++)
            add(last = i);
#pragma omp taskloop num_tasks(3) firstprivate(large)
        for (unsigned long long i = 0; i < ITEMS; i++)
            add(large[i]);

        long inner = 0;

#pragma omp taskloop num_tasks(2) reduction(+ : inner)
        for (long i = 0; i < ITEMS; i++)
            inner += i;
        add(inner);
    }
    add(sum + last);
}

static void odd_loops(void)
{
    long order = 0;
    int shared = 0;

#pragma omp parallel for schedule(guided) num_threads(THREADS)
    for (int i = 0; i < ITEMS; i++)
        add(i);
#pragma omp parallel num_threads(THREADS) firstprivate(shared)
    {
#pragma omp for ordered schedule(dynamic)
        for (int i = 0; i < ITEMS; i++) {
#pragma omp ordered
            order = (order * 3 + i) % 1000003;
        }
#pragma omp single copyprivate(shared)
        shared = 11;
        add(shared);
    }
    add(order);
}

static void await_round(const int *counter, int round)
{
    while (__atomic_load_n(counter, __ATOMIC_SEQ_CST) <= round)
        nap(0.001);
}

/* Prints how long one thread holds up the other, and how long both take to get in. */
static void contend(void)
{
    omp_nest_lock_t lock;
    double holding = 0, entering = 0;
    int entries = 0, attempts = 0;

    omp_init_nest_lock(&lock);
#pragma omp parallel num_threads(2) reduction(+ : entering)
    for (int round = 0; round < ROUNDS; round++) {
        int is_first = omp_get_thread_num() == 0;

        if (!is_first)
            await_round(&entries, round);

        double start = omp_get_wtime();

        __atomic_fetch_add(&attempts, !is_first, __ATOMIC_SEQ_CST);
#pragma omp critical(named) /* contended */
        {
            entering += omp_get_wtime() - start;
            omp_set_nest_lock(&lock);
            add(omp_test_nest_lock(&lock));
            if (is_first) {
                __atomic_fetch_add(&entries, 1, __ATOMIC_SEQ_CST);
                await_round(&attempts, round);
                holding += nap(0.04);
            }
            omp_unset_nest_lock(&lock);
            omp_unset_nest_lock(&lock);
        }
#pragma omp barrier
    }
    printf("%f %f\n", holding, entering);
}

static void hot_locks(void)
{
#pragma omp parallel num_threads(1)
    for (int i = 0; i < 50000; i++) {
#pragma omp critical
        add(1);
    }
}

/* Regions and pauses that do not nest with the constructs. */
static void across(void)
{
#pragma omp parallel num_threads(THREADS)
    unitrace_begin("long");
#pragma omp parallel num_threads(THREADS)
    unitrace_end("long");
    unitrace_pause();
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp single
        unitrace_resume();
        add(1);
    }
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp single
        {
#pragma omp task
            add(1);
            unitrace_pause();
        }
        add(1);
    }
    unitrace_resume();
    constructs();
}

/* libgomp ends the workers that a smaller team leaves over. Prints how long the members of both
 * teams can have been in them, and how long the workers of the first are idle afterwards. */
static void shrinking(void)
{
    double start = omp_get_wtime();

#pragma omp parallel num_threads(4)
    add(1);

    double in_teams = 4 * (omp_get_wtime() - start), idle = 3 * nap(0.3);

    start = omp_get_wtime();
#pragma omp parallel num_threads(2)
    add(1);
    in_teams += 2 * (omp_get_wtime() - start);
    nap(0.05);
    printf("%f %f\n", in_teams, idle);
}

/* The worker falls asleep during the pause. Prints how long the members can have been in teams. */
static void paused_between(void)
{
    double start = omp_get_wtime();

#pragma omp parallel num_threads(2)
    add(1);
    unitrace_pause();

    double paused = nap(0.5);

    unitrace_resume();
#pragma omp parallel num_threads(2)
    add(1);
    printf("%f %f\n", 2 * (omp_get_wtime() - start - paused), paused);
}

/* One thread makes each task only once the other has run the last. Prints how long the making
 * takes, and how long the two threads do anything else. */
static void slow_producer(void)
{
    double start = omp_get_wtime(), making = 0;
    int members = 0, finished = 0;

#pragma omp parallel num_threads(2)
    {
        __atomic_fetch_add(&members, 1, __ATOMIC_SEQ_CST);
#pragma omp single
        {
            await_round(&members, 1);
            for (int i = 0; i < TASKS; i++) {
                making += nap(0.05);
#pragma omp task
                __atomic_fetch_add(&finished, 1, __ATOMIC_SEQ_CST);
                await_round(&finished, i);
            }
        }
    }
    printf("%f %f\n", making, 2 * (omp_get_wtime() - start) - making);
}

static void cancelled(void)
{
#pragma omp parallel num_threads(THREADS)
#pragma omp single
#pragma omp taskgroup
    for (int i = 0; i < 100; i++) {
#pragma omp task
        {
            nap(0.001);
#pragma omp cancel taskgroup
        }
    }
}

/* LLVM's runtime hands it to a team of its own. */
static void on_target(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp target nowait
        __asm__ volatile("");
#pragma omp taskwait
    }
}

/* The last call of each body becomes a jump. */
static void last_calls(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

#pragma omp parallel num_threads(THREADS)
    {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp task
        fputs("task\n", stdout);
        fputs("team\n", stdout);
    }
}

static void last_sections(void)
{
#pragma omp parallel sections num_threads(THREADS)
    {
        add(1);
#pragma omp section
        add(2);
    }
}

static void killed_outside(void)
{
    constructs();
    nap(0.3);
    unitrace_begin("last");
    kill(getpid(), SIGKILL);
}

static void killed_inside(void)
{
    constructs();
#pragma omp parallel num_threads(THREADS) /* fatal */
#pragma omp single
#pragma omp task
    {
        nap(0.2);
        kill(getpid(), SIGKILL);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(constructs),     SCENARIO(uneven),        SCENARIO(nested),
        SCENARIO(recursion),      SCENARIO(odd_tasks),     SCENARIO(odd_loops),
        SCENARIO(contend),        SCENARIO(hot_locks),     SCENARIO(across),
        SCENARIO(shrinking),      SCENARIO(slow_producer), SCENARIO(cancelled),
        SCENARIO(on_target),      SCENARIO(last_calls),    SCENARIO(last_sections),
        SCENARIO(killed_outside), SCENARIO(killed_inside), SCENARIO(deep_tasks),
        SCENARIO(deep_teams),     SCENARIO(deep_rivals),   SCENARIO(paused_between)
    };

    CHECK(argc >= 2);
#ifdef WITH_MPI
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){ 0 });
#endif
    play(scenarios, COUNT_OF(scenarios), argv);
#ifdef WITH_MPI
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    if (total)
        printf("%ld\n", total);
    return 0;
}
