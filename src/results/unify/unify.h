/* Gives the definitions, call paths and times of one rank's processes their job-wide numbers. */
#ifndef UT_UNIFY_H
#define UT_UNIFY_H

#include "results/unify/catalog.h"
#include "results/unify/cut.h"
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

    /* A call has the same stack in each region that its caller is in, but another path. */
    struct ut_map further_stacks; /* ut_chain_to -> the id of a path that `stacks` lacks */

    struct ut_ids paths; /* ids in the catalog of all nodes, location after location */
    struct UT_VECTOR(struct ut_unified_samples) samples; /* by block, location after location */
    struct ut_timeline timeline;
    struct ut_cut cut;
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

/* Names a node by the definitions that lead to it, as a journal shows them. A root's chain is 0. */
static inline uint64_t ut_chain_to(uint64_t parent_chain, uint32_t definition)
{
    return ut_hash_word(ut_hash_word(parent_chain) + definition) | 1;
}

/* The id in the catalog of the path of a call that has a stack, and else 0. */
static inline uint32_t ut_unified_stack(const struct ut_unified *unified, uint64_t parent_chain,
                                        uint32_t definition)
{
    uint32_t path = unified->stacks.items[definition];
    const struct ut_map_slot *slot =
        path && unified->further_stacks.count > 0
            ? ut_map_find(&unified->further_stacks, ut_chain_to(parent_chain, definition))
            : NULL;

    return slot ? (uint32_t)slot->number : path;
}

#endif
