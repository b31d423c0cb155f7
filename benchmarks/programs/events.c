/* Usage: events KIND THREADS ROUNDS TIMES. Each round prints the nanoseconds of the floor and of
 * the work, as the first thread has timed them while all did the same. */
#include "timing.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unitrace.h>

enum { SIBLINGS = 1000, STRIDE = 387, MOST_THREADS = 256 };

void instrumented(void);

static unitrace_region regions[SIBLINGS];
static pthread_barrier_t together;
static loop_function *work;
static long rounds, times_per_round;

static void by_handle(long times)
{
    for (long i = 0; i < times; i++) {
        unitrace_enter(regions[0]);
        unitrace_leave(regions[0]);
    }
}

static void scope(long times)
{
    for (long i = 0; i < times; i++) {
        UNITRACE_SCOPE("scope");
    }
}

static void by_name(long times)
{
    for (long i = 0; i < times; i++) {
        unitrace_begin("a region's name");
        unitrace_end("a region's name");
    }
}

static void siblings(long times)
{
    for (long i = 0; i < times; i++) {
        unitrace_region region = regions[i * STRIDE % SIBLINGS];

        unitrace_enter(region);
        unitrace_leave(region);
    }
}

static void function(long times)
{
    for (long i = 0; i < times; i++)
        instrumented();
}

static void lock(long times)
{
    static _Thread_local pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    for (long i = 0; i < times; i++) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

static void *run_rounds(void *prints)
{
    for (long round = 0; round < rounds; round++) {
        pthread_barrier_wait(&together);

        double floor_ns = nanoseconds_each(floor_loop, times_per_round);

        pthread_barrier_wait(&together);

        double work_ns = nanoseconds_each(work, times_per_round);

        if (prints)
            printf("%f %f\n", floor_ns, work_ns);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        loop_function *loop;
    } kinds[] = { { "handle", by_handle },  { "scope", scope },       { "name", by_name },
                  { "siblings", siblings }, { "function", function }, { "lock", lock } };
    pthread_t threads[MOST_THREADS];
    long count = argc == 5 ? strtol(argv[2], NULL, 10) : 0;

    for (size_t i = 0; count > 0 && i < sizeof kinds / sizeof *kinds; i++)
        work = strcmp(argv[1], kinds[i].name) == 0 ? kinds[i].loop : work;
    if (!work || count > MOST_THREADS)
        return 2;
    rounds = strtol(argv[3], NULL, 10);
    times_per_round = strtol(argv[4], NULL, 10);
    for (int i = 0; i < (work == siblings ? SIBLINGS : 1); i++)
        regions[i] = unitrace_region_define("region", __FILE__, i + 1);

    /* Even one runs apart from main: in a process without threads, glibc's locks are not atomic. */
    pthread_barrier_init(&together, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, run_rounds, i == 0 ? stdout : NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
