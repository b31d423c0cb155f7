/* Sums some costs by culprit and by path, and names those that have the most. */
#ifndef UT_TALLY_H
#define UT_TALLY_H

#include "tool/analysis/costs.h"

/* Sums that are quick to clear, by a number below a limit. */
struct ut_sparse_sums {
    double *of;
    struct ut_ids used;
};

struct ut_tally {
    const struct ut_costs *costs;
    double all, by_kind[UT_CAUSE_KINDS];
    struct ut_sparse_sums locations, ranks, threads;
    struct ut_sparse_sums paths, subtrees; /* of the program's code */
    double alone;                          /* the part while the waiting side has had no work */
    const struct ut_delay *largest;        /* of the program's code, or else any; NULL if none */
    double largest_ns;
    bool is_largest_code;
};

void ut_tally_start(struct ut_tally *tally, const struct ut_costs *costs);

/* Code counts on the given path. */
void ut_tally_add_cost(struct ut_tally *tally, const struct ut_cost *cost, uint32_t path,
                       double ns);
void ut_tally_clear(struct ut_tally *tally);
void ut_tally_free(struct ut_tally *tally);

/* In a tie the lowest wins. UT_NONE without any sum. */
uint32_t ut_largest_of(const struct ut_sparse_sums *sums);

struct ut_thread_id ut_tally_culprit(const struct ut_tally *tally);

/* Appends the ranks that have more than half as much as the first, and gives their share. */
double ut_tally_culprits(const struct ut_tally *tally, struct ut_ids *ranks);

/* The deepest path that has more than that share of the code's cost, which is at least a half.
 * UT_NONE if only a root has. */
uint32_t ut_tally_deepest(struct ut_tally *tally, double share);

/* The path that has most of the code's cost, and the call after it. UT_NONE if other causes have
 * nearly all of the cost. */
uint32_t ut_tally_cause(struct ut_tally *tally);
uint32_t ut_tally_call_after(const struct ut_tally *tally, uint32_t cause);

struct ut_thread_id ut_thread_id_of(const struct ut_pass *pass, uint32_t location);

#endif
