/* The cores on which a process may write its events, and threads for them that its program does not
 * notice. */
#ifndef UT_ARCHIVE_SPARE_CORES_H
#define UT_ARCHIVE_SPARE_CORES_H

#include "results/unify/tree.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { UT_MOST_SPARE_CORES = 7 }; /* each thread holds a chunk in memory */

/* A zeroed struct has none. */
struct ut_spare_cores {
    cpu_set_t allowed;
    size_t tls_bytes;
    _Atomic uint32_t idle; /* how many further threads would have a core */
};

/* Collective. Processes of one host divide the cores that they have in common. */
void ut_spare_cores_find(struct ut_spare_cores *cores, const struct ut_transport *transport);

/* Starts a thread, which is to be joined. False if no core is idle, or there can be no thread. */
bool ut_spare_cores_start(struct ut_spare_cores *cores, pthread_t *thread,
                          void *(*work)(void *context), void *context);

/* A thread has run out of work. */
static inline void ut_spare_cores_release(struct ut_spare_cores *cores)
{
    cores->idle++;
}

#endif
