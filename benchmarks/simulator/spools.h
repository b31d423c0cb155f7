/* The spools of a job that never ran. */
#ifndef SPOOLS_H
#define SPOOLS_H

#include "results/unify/unify.h"

struct job {
    uint32_t ranks;
    /* Each rank also has regions of its own, a row and a column, and shares a host with few. */
    bool is_mixed;
};

void make_spool(struct job job, uint32_t rank, struct ut_bytes *state);

/* Whether the job has as many definitions as it was made with. */
bool has_right_counts(struct job job, const struct ut_unified_rank *unified);

#endif
