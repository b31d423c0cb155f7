/* Fits laws such as a + b/P to the times of one part, and forecasts from them. No single law is
 * trusted: each has a weight that says how well it explains the times for its number of terms, and
 * a forecast is drawn from all. docs/reference/scaling.md describes the method. */
#ifndef UT_SCALING_LAWS_H
#define UT_SCALING_LAWS_H

#include "base/must.h"

enum { UT_MOST_TERMS = 3, UT_DRAWS = 2000 };

/* One run's time. Its variance is (noise * scale)^2 + variance, and the fit finds the noise. */
struct ut_observation {
    double size, seconds;
    double scale, variance;
};

struct ut_observations UT_VECTOR(struct ut_observation);

/* A law with its coefficients, at one level of noise. */
struct ut_candidate {
    uint8_t terms[UT_MOST_TERMS], term_count;
    double coefficients[UT_MOST_TERMS];
    double covariance[UT_MOST_TERMS][UT_MOST_TERMS];
    double noise;
    double weight; /* those of a fit add up to 1 */
};

struct ut_fit {
    struct UT_VECTOR(struct ut_candidate) candidates; /* none if all times are 0 */
    struct ut_candidate best;                         /* of the law with the most weight */
    double noise;                                     /* a share of the times */
};

/* `starts_from_zero` says that the part takes no time at size 1, which has no observation. */
void ut_fit_laws(struct ut_fit *fit, const struct ut_observations *observations,
                 bool starts_from_zero);

/* Weighs the laws again, given that the other parts of the same runs have this much noise. A few
 * times that lie on a curve by luck then no longer speak for that curve. */
void ut_fit_expect_noise(struct ut_fit *fit, double noise);
void ut_fit_free(struct ut_fit *fit);

/* Fills UT_DRAWS equally likely times at a size. The draws of fits with different seeds can be
 * added up one by one. The same arguments always give the same draws. */
void ut_fit_draw(const struct ut_fit *fit, double size, uint64_t seed, double *draws);

/* The middle of the draws, and the interval that holds UT_CONFIDENCE of them. It sorts them. */
#define UT_CONFIDENCE 0.9

struct ut_estimate {
    double seconds, low, high;
};

struct ut_estimate ut_estimate_of(double *draws);

/* The best law, such as "0.06 + 1.2/P", in seconds. */
void ut_put_law(struct ut_bytes *text, const struct ut_fit *fit);

#endif
