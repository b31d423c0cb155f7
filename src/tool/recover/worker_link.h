/* Messages between the copies of the command that a launcher has started. Each MPI's module
 * provides them. */
#ifndef UT_WORKER_LINK_H
#define UT_WORKER_LINK_H

#include <stddef.h>
#include <stdint.h>

struct ut_worker_link {
    uint32_t worker, workers;
    void (*send)(uint32_t to, const void *data, size_t size); /* never waits */
    size_t (*receive)(void *data, size_t room);               /* from anyone */
    void (*maximum)(uint64_t *values, size_t count);          /* collective */
    void (*end)(void);                                        /* collective */
};

const struct ut_worker_link *unitrace_link_start(void);

#endif
