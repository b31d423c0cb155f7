/* Replays the graph with changes to the work, and finds how much shorter the run would be. Each
 * step still follows all that it depends on, and each transfer takes as long as it did. */
#ifndef UT_REPLAY_H
#define UT_REPLAY_H

#include "tool/analysis/pass.h"

enum ut_remedy_kind {
    UT_SHORTEN, /* each piece and each call, by its weight */
    UT_OVERLAP, /* the calls with a weight wait for nobody */

    /* These compare the weighted work of the locations; see shares.h. */
    UT_CUT_EXCESS,    /* the culprits take no longer than their partners */
    UT_EVEN_BY_SCALE, /* all take the mean in all, each in its own rhythm */
    UT_EVEN_BY_VISIT, /* likewise, and equally long each time */
    UT_EVEN_BY_CALL,  /* all take equally long between the same two calls */
};

struct ut_remedy {
    enum ut_remedy_kind kind;
    const float *weights;     /* by the key of a piece */
    struct ut_shares *shares; /* with those weights, for the kinds that need them */
    struct ut_gain *gain;     /* that is to have the largest result of its remedies */
    struct ut_gain result;
};

struct ut_remedies UT_VECTOR(struct ut_remedy);

enum { UT_MOST_REMEDIES = 8 }; /* in one replay */

/* Finds the results. The shares must have been measured. */
void ut_replay(const struct ut_pass *pass, struct ut_remedy *remedies, size_t count);

#endif
