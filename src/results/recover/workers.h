/* Messages between processes that share the work of finishing a run. */
#ifndef UT_WORKERS_H
#define UT_WORKERS_H

#include <stddef.h>
#include <stdint.h>

struct ut_worker_link {
    uint32_t worker, workers;
    void (*send)(uint32_t to, const void *data, size_t size); /* never waits */
    size_t (*receive)(void *data, size_t room);               /* from anyone */
    void (*maximum)(uint64_t *values, size_t count);          /* collective */
    void (*end)(void);                                        /* collective */
};

#endif
