/* Gives one process's definitions, call paths and times their job-wide numbers. Catalogs are
 * merged up the tree and ordinals go back down, so a rank only ever holds its subtree's set. */
#ifndef UT_UNIFY_H
#define UT_UNIFY_H

#include "spool/reader.h"
#include "unify/catalog.h"
#include "unify/timeline.h"

struct ut_unified {
    const struct ut_spool_reader *spool;
    struct ut_catalog catalog; /* on the root, the whole job's */
    struct ut_bytes ordinals;  /* uint32_t, by the spool's definition id */
    struct ut_bytes paths;     /* uint32_t ordinals of all nodes, location after location */
    uint32_t counts[UT_KINDS]; /* of the whole job */
    uint32_t clock;            /* the ordinal of this host's */
    struct ut_timeline timeline;
};

/* Collective. False on all ranks if one has no `spool` or too little memory. Free it either way. */
bool ut_unify(struct ut_unified *unified, const struct ut_transport *transport,
              const struct ut_spool_reader *spool);
void ut_unified_free(struct ut_unified *unified);

static inline uint32_t ut_unified_ordinal(const struct ut_unified *unified, uint32_t id)
{
    return UT_ITEMS(unified->ordinals, uint32_t)[id];
}

#endif
