#include "tool/cores/cores.h"

#include "base/must.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

/* A login node has many cores, and many users. */
enum { MOST_CORES = 32 };

uint32_t ut_core_count(void)
{
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);

    return (uint32_t)UT_MIN(UT_MAX(count, 1), MOST_CORES);
}

void ut_run_side_by_side(void *(*function)(void *item), void *items, size_t count, size_t size)
{
    pthread_t *threads = UT_NEW(pthread_t, count);
    size_t started = 0;

    while (started + 1 < count && ut_core_count() > 1 &&
           pthread_create(&threads[started], NULL, function, (char *)items + started * size) == 0)
        started++;
    for (size_t i = started; i < count; i++)
        function((char *)items + i * size);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
}
