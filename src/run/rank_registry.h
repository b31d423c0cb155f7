/* Finds out through files, and so without MPI, whether every rank of a job has the library. A rank
 * registers before MPI_Init, and one file holds the decision, so that all ranks agree. */
#ifndef UT_RANK_REGISTRY_H
#define UT_RANK_REGISTRY_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ut_rank_registry {
    char entries[PATH_MAX];   /* a directory; empty if this rank could not register */
    char decisions[PATH_MAX]; /* another, which stays small enough for all ranks to list it */
    long rank;
    unsigned patience_ms;
};

/* `shared` is a directory that all hosts are likely to see. */
void ut_rank_registry_join(struct ut_rank_registry *registry, const char *shared);

/* These let the registered ranks agree on a value: the first to ask leads, and tells the others. */
bool ut_rank_registry_leads(const struct ut_rank_registry *registry);
void ut_rank_registry_tell(const struct ut_rank_registry *registry, const void *news, size_t size);
bool ut_rank_registry_hear(const struct ut_rank_registry *registry, void *news, size_t size);

/* The last to leave removes the directories. */
void ut_rank_registry_leave(struct ut_rank_registry *registry);

#endif
