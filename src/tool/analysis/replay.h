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
    struct ut_gain *gain;     /* gets the result, unless it has a larger one */
};

struct ut_remedies UT_VECTOR(struct ut_remedy);

/* Measures the shares too. The remedies of the same shares follow each other. */
void ut_replay(const struct ut_pass *pass, const struct ut_remedies *remedies);

#endif
