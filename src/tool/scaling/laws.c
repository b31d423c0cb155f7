#include "tool/scaling/laws.h"

#include <math.h>

/* A term is (P^power - offset) * log2(P)^logs. The usual ones have a higher prior weight. */
static const struct term {
    const char *text;
    double power, offset, logs, prior;
} terms[] = {
    { "", 0, 0, 0, 1 },
    { "/P", -1, 0, 0, 1 },
    { "/P^2", -2, 0, 0, 0.03 },
    { " log2(P)/P", -1, 0, 1, 0.05 },
    { "/P^(2/3)", -2.0 / 3, 0, 0, 0.1 },
    { "/sqrt(P)", -0.5, 0, 0, 0.1 },
    { "/P^(1/3)", -1.0 / 3, 0, 0, 0.03 },
    { " (1 - 1/P)", -1, 1, 0, 0.1 },
    { " log2(P)", 0, 0, 1, 0.6 },
    { " sqrt(P)", 0.5, 0, 0, 0.08 },
    { " P", 1, 0, 0, 0.4 },
    { " (P - 1)", 1, 1, 0, 0.4 },
    { " P log2(P)", 1, 0, 1, 0.04 },
    { " P^2", 2, 0, 0, 0.02 },
};

enum { CONSTANT, SHARED, TERMS = UT_COUNT_OF(terms), NOISE_LEVELS = 16 };

/* The levels of noise run from 0.1% to 87%. Their prior is log-normal. */
#define LEAST_NOISE 0.001
#define NOISE_STEP 1.57
#define USUAL_NOISE 0.02
#define NOISE_SPREAD 1.5
#define SPREAD_AMONG_PARTS 0.5

#define PRIOR_OF_SECOND_TERM 0.5
#define PRIOR_OF_THIRD_TERM 0.25
#define PRIOR_WITHOUT_CONSTANT 0.15 /* of two terms */
#define PRIOR_WITH_JUMP 0.1         /* of a law that misses a time of 0 at size 1 */

/* A whole run may be slow, so the errors of its parts are taken to share this much variance. */
#define SHARED_VARIANCE 0.5

static double term_at(uint8_t index, double size)
{
    const struct term *term = &terms[index];

    return fabs(pow(size, term->power) - term->offset) * pow(log2(size), term->logs);
}

static double value_at(const struct ut_candidate *law, double size)
{
    double sum = 0;

    for (int i = 0; i < law->term_count; i++)
        sum += law->coefficients[i] * term_at(law->terms[i], size);
    return sum;
}

static double variance_of(const struct ut_observation *one, double noise)
{
    return noise * noise * one->scale * one->scale + one->variance;
}

/* Inverts a positive definite matrix by Gauss-Jordan elimination. Gives its determinant, or 0 if
 * it is nearly singular. */
static double invert(double matrix[UT_MOST_TERMS][UT_MOST_TERMS], int count)
{
    double determinant = 1, diagonal = 1;

    for (int i = 0; i < count; i++)
        diagonal *= matrix[i][i];
    for (int i = 0; i < count; i++) {
        double pivot = matrix[i][i];

        if (pivot <= 0)
            return 0;
        determinant *= pivot;
        matrix[i][i] = 1;
        for (int column = 0; column < count; column++)
            matrix[i][column] /= pivot;
        for (int row = 0; row < count; row++) {
            double factor = matrix[row][i];

            if (row == i)
                continue;
            matrix[row][i] = 0;
            for (int column = 0; column < count; column++)
                matrix[row][column] -= factor * matrix[i][column];
        }
    }
    return determinant > 1e-12 * diagonal ? determinant : 0;
}

/* Weighted least squares. Gives the determinant of the covariance, or 0 if the sizes cannot tell
 * the terms apart or a coefficient is not positive. */
static double solve(struct ut_candidate *law, const struct ut_observations *observations)
{
    double sums[UT_MOST_TERMS] = { 0 };

    UT_FOR_EACH(one, *observations) {
        double weight = 1 / variance_of(one, law->noise), values[UT_MOST_TERMS] = { 0 };

        for (int i = 0; i < law->term_count; i++)
            values[i] = term_at(law->terms[i], one->size);
        for (int i = 0; i < law->term_count; i++) {
            sums[i] += weight * values[i] * one->seconds;
            for (int j = 0; j < law->term_count; j++)
                law->covariance[i][j] += weight * values[i] * values[j];
        }
    }

    double determinant = invert(law->covariance, law->term_count);

    for (int i = 0; determinant > 0 && i < law->term_count; i++) {
        for (int j = 0; j < law->term_count; j++)
            law->coefficients[i] += law->covariance[i][j] * sums[j];
        determinant = law->coefficients[i] > 0 ? determinant : 0;
    }
    return determinant > 0 ? 1 / determinant : 0;
}

/* The prior of a coefficient is uniform, up to the value at which its term alone reaches a time. */
static double range_of(uint8_t term, const struct ut_observations *observations)
{
    double range = INFINITY;

    UT_FOR_EACH(one, *observations) {
        if (term_at(term, one->size) > 0)
            range = fmin(range, (one->scale + sqrt(one->variance)) / term_at(term, one->size));
    }
    return range;
}

static double prior_of(const struct ut_candidate *law, bool starts_from_zero)
{
    double prior = terms[law->terms[0]].prior;

    for (int i = 1; i < law->term_count; i++)
        prior *= (i == 1 ? PRIOR_OF_SECOND_TERM : PRIOR_OF_THIRD_TERM) * terms[law->terms[i]].prior;
    if (law->term_count > 1 && law->terms[0] != CONSTANT)
        prior *= PRIOR_WITHOUT_CONSTANT;
    return starts_from_zero && value_at(law, 1) > 0 ? prior * PRIOR_WITH_JUMP : prior;
}

/* The logarithm of the prior times the likelihood, with the coefficients integrated out. A term
 * that the times do not need lowers it, which is what keeps a few points from being overfitted. */
static double log_evidence(const struct ut_candidate *law, double determinant,
                           const struct ut_observations *observations, bool starts_from_zero)
{
    double unusual = log(law->noise / USUAL_NOISE) / NOISE_SPREAD;
    double volume = log(determinant) / 2;
    double sum = log(prior_of(law, starts_from_zero)) - unusual * unusual / 2;

    for (int i = 0; i < law->term_count; i++)
        volume += log(sqrt(2 * M_PI) / range_of(law->terms[i], observations));
    UT_FOR_EACH(one, *observations) {
        double variance = variance_of(one, law->noise);
        double miss = one->seconds - value_at(law, one->size);

        sum -= (miss * miss / variance + log(variance)) / 2;
    }
    return sum + fmin(volume, 0);
}

static void add_candidates(struct ut_fit *fit, struct ut_candidate form,
                           const struct ut_observations *observations, bool starts_from_zero)
{
    for (int level = 0; level < NOISE_LEVELS; level++) {
        struct ut_candidate law = form;

        law.noise = LEAST_NOISE * pow(NOISE_STEP, level);

        double determinant = solve(&law, observations);

        if (determinant > 0) {
            law.weight = log_evidence(&law, determinant, observations, starts_from_zero);
            *UT_APPEND(&fit->candidates) = law;
        }
    }
}

static void normalise(struct ut_fit *fit)
{
    double most = -INFINITY, sum = 0;

    UT_FOR_EACH(one, fit->candidates)
        most = fmax(most, one->weight);
    UT_FOR_EACH(one, fit->candidates)
        sum += one->weight = exp(one->weight - most);
    UT_FOR_EACH(one, fit->candidates)
        one->weight /= sum;
}

static void summarise(struct ut_fit *fit)
{
    double of_law[TERMS][TERMS][TERMS] = { 0 }, most = 0, log_noise = 0;

    UT_FOR_EACH(one, fit->candidates) {
        of_law[one->terms[0]][one->terms[1]][one->terms[2]] += one->weight;
        log_noise += one->weight * log(one->noise);
    }
    UT_FOR_EACH(one, fit->candidates) {
        double weight = of_law[one->terms[0]][one->terms[1]][one->terms[2]];

        if (weight > most || (weight == most && one->weight > fit->best.weight)) {
            most = weight;
            fit->best = *one;
        }
    }
    fit->noise = fit->candidates.count > 0 ? exp(log_noise) : 0;
}

/* The laws are each term, each pair, and Amdahl's law with each term that rises. */
void ut_fit_laws(struct ut_fit *fit, const struct ut_observations *observations,
                 bool starts_from_zero)
{
    *fit = (struct ut_fit){ 0 };
    for (int first = 0; first < TERMS; first++) {
        for (int second = first; second < TERMS; second++)
            add_candidates(fit,
                           (struct ut_candidate){ { (uint8_t)first, (uint8_t)second },
                                                  .term_count = first == second ? 1 : 2 },
                           observations, starts_from_zero);
        if (terms[first].logs > 0 ? terms[first].power >= 0 : terms[first].power > 0)
            add_candidates(
                fit, (struct ut_candidate){ { CONSTANT, SHARED, (uint8_t)first }, .term_count = 3 },
                observations, starts_from_zero);
    }
    normalise(fit);
    summarise(fit);
}

void ut_fit_expect_noise(struct ut_fit *fit, double noise)
{
    UT_FOR_EACH(one, fit->candidates) {
        double below = fmax(log(noise / one->noise), 0) / SPREAD_AMONG_PARTS;

        one->weight = log(one->weight) - below * below / 2;
    }
    normalise(fit);
    summarise(fit);
}

void ut_fit_free(struct ut_fit *fit)
{
    UT_VECTOR_FREE(&fit->candidates);
}

/* Between 0 and 1, and never either. */
static double uniform(uint64_t seed, uint64_t index)
{
    return ((double)(ut_hash_word(ut_key_of(seed, index)) >> 12) + 0.5) / 0x1p52;
}

/* By the Box-Muller transform. */
static double normal(uint64_t seed, uint64_t index)
{
    return sqrt(-2 * log(uniform(seed, 2 * index))) * cos(2 * M_PI * uniform(seed, 2 * index + 1));
}

static double deviation_at(const struct ut_candidate *law, double size)
{
    double variance = 0;

    for (int i = 0; i < law->term_count; i++) {
        for (int j = 0; j < law->term_count; j++)
            variance +=
                term_at(law->terms[i], size) * law->covariance[i][j] * term_at(law->terms[j], size);
    }
    return sqrt(fmax(variance, 0));
}

void ut_fit_draw(const struct ut_fit *fit, double size, uint64_t seed, double *draws)
{
    enum { SHARED_SEED, OWN_SEEDS };
    uint32_t places[UT_DRAWS] = { 0 }, count = 0;
    double reached = 0;

    /* Shuffled, so that the laws of different parts meet at random. */
    for (uint32_t i = 0; i < UT_DRAWS; i++) {
        uint32_t other = (uint32_t)(uniform(OWN_SEEDS + 2 * seed, i) * (i + 1));

        places[i] = places[other];
        places[other] = i;
        draws[i] = 0;
    }
    UT_FOR_EACH(law, fit->candidates) {
        reached += law->weight * UT_DRAWS;
        if (count + 0.5 >= reached)
            continue;

        double value = value_at(law, size), deviation = deviation_at(law, size);

        for (; count < UT_DRAWS && count + 0.5 < reached; count++) {
            uint32_t place = places[count];
            double error = sqrt(SHARED_VARIANCE) * normal(SHARED_SEED, place) +
                           sqrt(1 - SHARED_VARIANCE) * normal(OWN_SEEDS + 2 * seed + 1, place);

            draws[place] = fmax(value + deviation * error, 0);
        }
    }
}

static int ascending(const void *one, const void *other)
{
    return UT_COMPARE(*(const double *)one, *(const double *)other);
}

struct ut_estimate ut_estimate_of(double *draws)
{
    size_t outside = (size_t)lround(UT_DRAWS * (1 - UT_CONFIDENCE) / 2);

    qsort(draws, UT_DRAWS, sizeof *draws, ascending);
    return (struct ut_estimate){ draws[UT_DRAWS / 2], draws[outside],
                                 draws[UT_DRAWS - 1 - outside] };
}

void ut_put_law(struct ut_bytes *text, const struct ut_fit *fit)
{
    if (fit->best.term_count == 0)
        ut_bytes_printf(text, "0");
    for (int i = 0; i < fit->best.term_count; i++)
        ut_bytes_printf(text, "%s%.3g%s", i > 0 ? " + " : "", fit->best.coefficients[i],
                        terms[fit->best.terms[i]].text);
}
