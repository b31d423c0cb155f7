/* A profile's ranks, with the node and context that each has in TAU's file names. */
#ifndef UT_TAU_RANKS_H
#define UT_TAU_RANKS_H

#include "profile/reader.h"

struct ut_tau_rank {
    uint32_t node, context;
    uint32_t callpath_depth; /* what the run asked for; 0 if nothing */
    const struct ut_location *locations;
    const struct ut_metadata *metadata;
    size_t location_count, metadata_count;
};

struct ut_tau_ranks {
    struct ut_tau_rank *items; /* by rank; the caller frees them */
    uint32_t count;
    bool is_imported;   /* from TAU's traces */
    bool is_renumbered; /* the run's own nodes and contexts could not be used */
};

/* False if memory has run out. */
bool ut_tau_ranks_find(struct ut_tau_ranks *ranks, const struct ut_profile *profile);

/* The value of a key in the rank's metadata, or NULL. */
const char *ut_tau_rank_value(const struct ut_tau_rank *rank, const char *key);

#endif
