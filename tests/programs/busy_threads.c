/* Usage: busy_threads THREADS PAIRS [bound]. The main thread and THREADS more enter and leave. With
 * "bound", the main thread then binds itself to one core, as OpenMP may, and a thread lives on. */
#include "check.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>
#include <unitrace.h>

enum { MOST_THREADS = 8 };

static long pairs;

static void *work(void *unused)
{
    unitrace_region outer = unitrace_region_define("outer", __FILE__, __LINE__);
    unitrace_region inner = unitrace_region_define("inner", __FILE__, __LINE__);

    for (long left = pairs / 2; left > 0; left--) {
        unitrace_enter(outer);
        unitrace_enter(inner);
        unitrace_leave(inner);
        unitrace_leave(outer);
    }
    return unused;
}

static void *linger(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    long count = argc > 2 ? strtol(argv[1], NULL, 10) : -1;

    CHECK(count >= 0 && count <= MOST_THREADS);
    pairs = strtol(argv[2], NULL, 10);
    work(NULL);
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    if (argc > 3) {
        cpu_set_t one;

        CHECK(pthread_create(threads, NULL, linger, NULL) == 0);
        CPU_ZERO(&one);
        CPU_SET(sched_getcpu(), &one);
        CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    }
    return 0;
}
