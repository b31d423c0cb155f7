/* How much of the difference between two sets of runs may be chance. */
#ifndef UT_DIFF_NOISE_H
#define UT_DIFF_NOISE_H

#include "tool/diff/runs.h"

struct ut_scatter {
    double means[UT_SIDES], counts[UT_SIDES];
    double variance; /* of one run, pooled over both sides; 0 with one run a side */
};

/* What is known of a quantity's variance before the runs are seen. */
struct ut_expected_noise {
    double variance;       /* of one run; it stands in for the runs that are lacking */
    double least_variance; /* of one run, however well the runs happen to agree */
    /* Of the difference, from the machine's speed and from its load. More runs do not lessen it. */
    double drift_variance, load_variance;
};

/* Takes a value for each run. Of four or more runs on a side, the highest is left out if it lies
 * far above the others, because one disturbed run would hide any change. */
struct ut_scatter ut_scatter_of(const struct ut_compared_runs *runs, const double *values,
                                double least_variance);

static inline double ut_scatter_growth(const struct ut_scatter *scatter)
{
    return scatter->means[UT_AFTER] - scatter->means[UT_BEFORE];
}

/* The growth that noise alone exceeds with that chance, by Student's t-test. */
double ut_noise_margin(const struct ut_scatter *scatter, const struct ut_expected_noise *expected,
                       double chance);

#endif
