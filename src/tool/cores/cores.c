#include "tool/cores/cores.h"

#include "base/must.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

uint32_t ut_core_count(void)
{
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);

    return (uint32_t)UT_MIN(UT_MAX(count, 1), UT_MOST_CORES);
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

struct tasks {
    size_t count;
    void (*do_task)(void *context, uint32_t worker, size_t task);
    void *context;
    _Atomic size_t next;
    _Atomic uint32_t workers;
};

static void *do_tasks(void *item)
{
    struct tasks *tasks = item;
    uint32_t worker = atomic_fetch_add(&tasks->workers, 1);

    for (size_t task; (task = atomic_fetch_add(&tasks->next, 1)) < tasks->count;)
        tasks->do_task(tasks->context, worker, task);
    return NULL;
}

void ut_share_out(size_t count, void (*do_task)(void *context, uint32_t worker, size_t task),
                  void *context)
{
    struct tasks tasks = { count, do_task, .context = context };
    size_t cores = ut_core_count();

    ut_run_side_by_side(do_tasks, &tasks, UT_MIN(cores, count), 0);
}
