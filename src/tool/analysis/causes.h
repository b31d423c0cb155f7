/* Decides on which path the culprits of each wait are, from where they have been observed. */
#ifndef UT_CAUSES_H
#define UT_CAUSES_H

#include "tool/analysis/pass.h"

/* Each map has keys of the form wait + 1|path. */
struct ut_causes {
    const struct ut_pass *pass;
    uint64_t *own_samples_ns; /* by path: its samples that are in none of its children */
    struct ut_map weights;
    struct ut_map timed_instants, timed_weights; /* of a timed path with its sampled frames */
};

struct ut_cause {
    uint32_t path;     /* or UT_NONE */
    uint64_t instants; /* on that path and below it */
};

void ut_causes_start(struct ut_causes *causes, const struct ut_pass *pass);
void ut_causes_vote(struct ut_causes *causes, uint32_t wait, const struct ut_observation *culprit);

/* Frees the votes, and gives a cause for each wait. Free the result. */
struct ut_cause *ut_causes_decide(struct ut_causes *causes);

#endif
