#include "tool/diff/noise.h"

#include <math.h>

enum { FEWEST_WITH_OUTLIER = 4, OUTLIER_DEVIATIONS = 8 };

/* Degrees of freedom: those that the expected variance makes up to, those that it has alone, and
 * those from which more make no difference. */
enum { ENOUGH_DEGREES = 6, EXPECTED_DEGREES = 30, MOST_DEGREES = 200 };

/* The chance that |t| is below sqrt(degrees) * tan(angle). For whole degrees of freedom, the
 * integral is a finite series in the cosine. */
static double chance_within(double angle, int degrees)
{
    double cosine = cos(angle), term = degrees % 2 ? cosine : 1, sum = 0;

    for (int power = degrees % 2; power < degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return degrees % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

/* The value that Student's t exceeds with that chance. */
static double critical_t(double chance, int degrees)
{
    double low = 0, high = M_PI_2;

    for (int step = 0; step < 40; step++) {
        double middle = (low + high) / 2;

        *(chance_within(middle, degrees) < 1 - 2 * chance ? &low : &high) = middle;
    }
    return sqrt(degrees) * tan(low);
}

/* `left_out` has the index of a run for each side, or SIZE_MAX. */
static struct ut_scatter scatter_without(const struct ut_compared_runs *runs, const double *values,
                                         const size_t *left_out)
{
    struct ut_scatter scatter = { 0 };
    double squares = 0;

    for (size_t i = 0; i < runs->count; i++) {
        enum ut_side side = runs->items[i].side;
        double step = values[i] - scatter.means[side];

        if (i == left_out[side])
            continue;
        scatter.means[side] += step / ++scatter.counts[side];
        squares += step * (values[i] - scatter.means[side]);
    }
    scatter.variance = squares / fmax(scatter.counts[UT_BEFORE] + scatter.counts[UT_AFTER] - 2, 1);
    return scatter;
}

struct ut_scatter ut_scatter_of(const struct ut_compared_runs *runs, const double *values,
                                double least_variance)
{
    size_t highest[UT_SIDES] = { SIZE_MAX, SIZE_MAX };

    for (size_t i = 0; i < runs->count; i++) {
        enum ut_side side = runs->items[i].side;

        if (runs->on_side[side] >= FEWEST_WITH_OUTLIER &&
            (highest[side] == SIZE_MAX || values[i] > values[highest[side]]))
            highest[side] = i;
    }

    struct ut_scatter rest = scatter_without(runs, values, highest);
    double reach = OUTLIER_DEVIATIONS * sqrt(fmax(rest.variance, least_variance));

    for (int side = 0; side < UT_SIDES; side++) {
        if (highest[side] != SIZE_MAX && values[highest[side]] <= rest.means[side] + reach)
            highest[side] = SIZE_MAX;
    }
    return scatter_without(runs, values, highest);
}

double ut_noise_margin(const struct ut_scatter *scatter, const struct ut_expected_noise *expected,
                       double chance)
{
    double degrees = scatter->counts[UT_BEFORE] + scatter->counts[UT_AFTER] - 2;
    double variance = fmax(scatter->variance, expected->least_variance);

    if (degrees == 0) {
        variance = expected->variance;
        degrees = EXPECTED_DEGREES;
    } else if (degrees < ENOUGH_DEGREES && expected->variance > 0) {
        variance += fmax(expected->variance - variance, 0) * (1 - degrees / ENOUGH_DEGREES);
        degrees = ENOUGH_DEGREES;
    }
    return critical_t(chance, (int)fmin(degrees, MOST_DEGREES)) *
           sqrt(variance / scatter->counts[UT_BEFORE] + variance / scatter->counts[UT_AFTER] +
                expected->drift_variance + expected->load_variance);
}
