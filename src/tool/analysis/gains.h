/* What a run would gain if some of its paths took less time. */
#ifndef UT_GAINS_H
#define UT_GAINS_H

#include "tool/analysis/analysis.h"

struct ut_shortening {
    struct ut_ids paths; /* whose exclusive time shrinks */
    double share;        /* by which it does */
    bool gives_cores;    /* no thread lacks a core any more */
    struct ut_gain gain;
};

/* Fills the gains in, with one replay for all. They stay unknown if there can be none. */
void ut_find_gains(const struct ut_analysis *analysis, struct ut_shortening **all, size_t count);

#endif
