/* Gives the definitions, call paths and times of one rank's processes their job-wide numbers. */
#ifndef UT_UNIFY_H
#define UT_UNIFY_H

#include "results/unify/catalog.h"
#include "results/unify/processes.h"
#include "results/unify/timeline.h"

/* Ids in the catalog. Both are 0 if the block's node is not known. */
struct ut_unified_samples {
    uint32_t path; /* of the innermost frame */
    uint32_t site; /* its source line, or 0 */
};

/* One process. */
struct ut_unified {
    const struct ut_spool_reader *spool;
    struct ut_catalog *catalog; /* the rank's */
    const uint32_t *counts;     /* likewise */
    uint32_t number, parent;    /* as in struct ut_process_spool */
    bool is_running;
    uint32_t process_id; /* in the catalog; 0 for the rank itself */

    /* These four are indexed by the spool's definition id. UINT32_MAX is no ordinal, and 0 no id.
     */
    struct ut_ids ordinals;
    struct ut_ids ids;     /* in the catalog */
    struct ut_ids sources; /* the ordinal of the source line from which a region was called */
    struct ut_ids stacks;  /* the id in the catalog of a path that has the stack of that call */

    struct ut_ids paths; /* ids in the catalog of all nodes, location after location */
    struct UT_VECTOR(struct ut_unified_samples) samples; /* by block, location after location */
    struct ut_timeline timeline;
};

/* It must not be copied, since its processes point into it. */
struct ut_unified_rank {
    struct ut_catalog catalog;                     /* on the root, the whole job's */
    uint32_t counts[UT_KINDS];                     /* of the whole job */
    uint32_t clock;                                /* the ordinal of this host's */
    struct UT_VECTOR(struct ut_unified) processes; /* the first one's time line leads the others' */
};

/* Collective. False on all ranks if one has no spool or too little memory. Free it either way. */
bool ut_unify(struct ut_unified_rank *rank, const struct ut_transport *transport,
              struct ut_process_spools spools);
void ut_unified_free(struct ut_unified_rank *rank);

/* Call it when the first process's time line has changed. */
void ut_unified_align(struct ut_unified_rank *rank);

/* A process's number in the whole job: the ranks come first, and then all their descendants. */
static inline uint32_t ut_unified_index(const struct ut_unified *unified)
{
    const struct ut_spool_header *header = unified->spool->header;

    return unified->process_id
               ? header->ranks + ut_catalog_ordinal(unified->catalog, unified->process_id)
               : header->rank;
}

static inline uint32_t ut_unified_ordinal(const struct ut_unified *unified, uint32_t id)
{
    return unified->ordinals.items[id];
}

#endif
