/* Gives one process's definitions, call paths and times their job-wide numbers. */
#ifndef UT_UNIFY_H
#define UT_UNIFY_H

#include "results/unify/catalog.h"
#include "results/unify/timeline.h"
#include "spool/reader.h"

/* Ids in the catalog. Both are 0 if the block's node is not known. */
struct ut_unified_samples {
    uint32_t path; /* of the innermost frame */
    uint32_t site; /* its source line, or 0 */
};

struct ut_unified {
    const struct ut_spool_reader *spool;
    struct ut_catalog catalog; /* on the root, the whole job's */

    /* These four are indexed by the spool's definition id. UINT32_MAX is no ordinal, and 0 no id.
     */
    struct ut_ids ordinals;
    struct ut_ids ids;     /* in the catalog */
    struct ut_ids sources; /* the ordinal of the source line from which a region was called */
    struct ut_ids stacks;  /* the ordinal of a path that has the stack of that call */

    struct ut_ids paths; /* ids in the catalog of all nodes, location after location */
    struct UT_VECTOR(struct ut_unified_samples) samples; /* by block, location after location */
    uint32_t counts[UT_KINDS];                           /* of the whole job */
    uint32_t clock;                                      /* the ordinal of this host's */
    struct ut_timeline timeline;
};

/* Collective. False on all ranks if one has no `spool` or too little memory. Free it either way. */
bool ut_unify(struct ut_unified *unified, const struct ut_transport *transport,
              const struct ut_spool_reader *spool, uint64_t end_ticks);
void ut_unified_free(struct ut_unified *unified);

static inline uint32_t ut_unified_ordinal(const struct ut_unified *unified, uint32_t id)
{
    return unified->ordinals.items[id];
}

#endif
