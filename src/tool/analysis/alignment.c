/* Finds which stretch of work of each partner matches which of the culprit. The trace does not mark
 * a program's iterations, so stretches match by their numbers where the counts agree. */
#include "tool/analysis/shares.h"

#include <math.h>

/* An excess differs from the usual one if it is this many standard deviations from it. Timing noise
 * is taken to be at most a small part of a stretch. */
#define DEVIATIONS 3
#define MOST_NOISE 0.05F
#define DEVIATION_PER_MEDIAN 1.4826F

struct values UT_VECTOR(float);

static int ascending(const void *one, const void *other)
{
    return UT_COMPARE(*(const float *)one, *(const float *)other);
}

/* Of an even number, the lower one is taken if `is_low`. The values get sorted. */
static float median_of(float *values, size_t count, bool is_low)
{
    qsort(values, count, sizeof *values, ascending);
    return is_low ? values[(count - 1) / 2] : (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* The series that have as many values as the first, which is the culprit's, give a target for each.
 * False if fewer than half of the partners' do. */
static bool match_by_number(const struct ut_shares *shares, const struct values *series,
                            float *targets)
{
    const struct values *alike[UT_MOST_SAMPLES];
    size_t count = 0;

    for (size_t i = 1; i < shares->sample_count; i++) {
        if (series[i].count == series->count)
            alike[count++] = &series[i];
    }
    if (count == 0 || 2 * count + 1 < shares->sample_count)
        return false;
    if (shares->is_moving)
        alike[count++] = series;
    for (size_t k = 0; k < series->count; k++) {
        float values[UT_MOST_SAMPLES];

        for (size_t i = 0; i < count; i++)
            values[i] = alike[i]->items[k];
        targets[k] = median_of(values, count, shares->is_moving);
    }
    return true;
}

/* Cutting each stretch to its target would take the culprit's noise away with its excess. */
static void find_usual_excess(struct ut_shares *shares, const struct values *own)
{
    float *excess = UT_NEW(float, own->count), sum = 0;
    size_t usual = 0;

    for (size_t k = 0; k < own->count; k++) {
        excess[k] = own->items[k] - shares->targets.items[k];
        sum += shares->targets.items[k];
    }
    shares->usual_excess = median_of(excess, own->count, true);
    for (size_t k = 0; k < own->count; k++)
        excess[k] = fabsf(excess[k] - shares->usual_excess);
    shares->noise = DEVIATIONS * fminf(DEVIATION_PER_MEDIAN * median_of(excess, own->count, true),
                                       MOST_NOISE * sum / (float)own->count);
    sum = 0;
    for (size_t k = 0; k < own->count; k++) {
        float ns = own->items[k] - shares->targets.items[k];

        if (fabsf(ns - shares->usual_excess) <= shares->noise)
            sum += ns, usual++;
    }
    shares->usual_cut = sum / (float)UT_MAX(usual, 1);
    if (shares->usual_cut < shares->noise / sqrtf((float)UT_MAX(usual, 1)))
        shares->usual_cut = 0;
    free(excess);
}

static void free_series(struct values *series)
{
    for (size_t i = 0; i < UT_MOST_SAMPLES; i++)
        UT_VECTOR_FREE(&series[i]);
}

static bool match_all(struct ut_shares *shares, bool counts_busy_steps)
{
    struct values series[UT_MOST_SAMPLES] = { 0 };

    for (size_t i = 0; i < shares->sample_count; i++) {
        UT_FOR_EACH(stretch, shares->samples[i]) {
            if (stretch->ns > 0 || !counts_busy_steps)
                *UT_NEXT(&series[i]) = stretch->ns;
        }
    }

    bool is_matched = series->count > 0 && match_by_number(shares, series, shares->targets.items);

    if (is_matched) {
        shares->counts_busy_steps = counts_busy_steps;
        shares->targets.count = series->count;
        if (!shares->is_moving)
            find_usual_excess(shares, series);
    }
    free_series(series);
    return is_matched;
}

/* The stretches between the same two calls. */
struct kind {
    struct values series[UT_MOST_SAMPLES];
    float *targets; /* or NULL */
    size_t used;
};

static float sum_of(const struct values *values)
{
    double sum = 0;

    UT_FOR_EACH(value, *values)
        sum += *value;
    return (float)sum;
}

/* Gives the sum of the targets. There are none if no partner has such stretches. */
static float match_kind(const struct ut_shares *shares, struct kind *kind)
{
    float own_ns = sum_of(kind->series), partners_ns = 0, partners = 0;

    for (size_t i = 1; i < shares->sample_count; i++) {
        partners_ns += sum_of(&kind->series[i]);
        partners += kind->series[i].count > 0 ? 1 : 0;
    }
    if (partners == 0)
        return 0;
    kind->targets = UT_NEW(float, kind->series->count);
    if (!match_by_number(shares, kind->series, kind->targets)) {
        for (size_t k = 0; own_ns > 0 && k < kind->series->count; k++)
            kind->targets[k] = kind->series->items[k] * partners_ns / partners / own_ns;
    }
    return sum_of(&(struct values){ kind->targets, .count = kind->series->count });
}

/* What only the culprit has between its calls shares the work that its partners have elsewhere. */
static void match_by_calls(struct ut_shares *shares)
{
    struct UT_VECTOR(struct kind) kinds = { 0 };
    struct ut_map numbers = { 0 };
    double rest_ns = 0, own_rest_ns = 0;

    for (size_t i = 0; i < shares->sample_count; i++) {
        UT_FOR_EACH(stretch, shares->samples[i]) {
            uint32_t number =
                UT_INDEX_IN(&kinds, &numbers, stretch->calls + UINT64_C(1), (struct kind){ 0 });
            struct kind *kind = (struct kind *)ut_must(kinds.items) + number;

            *UT_NEXT(&kind->series[i]) = stretch->ns;
            rest_ns += i > 0 ? (double)stretch->ns / (shares->sample_count - 1) : 0;
        }
    }
    UT_FOR_EACH(kind, kinds) {
        rest_ns -= match_kind(shares, kind);
        own_rest_ns += kind->targets ? 0 : sum_of(kind->series);
    }

    float scale = own_rest_ns > 0 ? (float)(fmax(rest_ns, 0) / own_rest_ns) : 1;

    for (size_t k = 0; kinds.items && k < shares->samples->count; k++) {
        struct ut_stretch stretch = shares->samples->items[k];
        struct kind *kind =
            &kinds.items[ut_map_find(&numbers, stretch.calls + UINT64_C(1))->number - 1];

        shares->targets.items[k] = kind->targets ? kind->targets[kind->used++] : stretch.ns * scale;
    }
    UT_FOR_EACH(kind, kinds) {
        free_series(kind->series);
        free(kind->targets);
    }
    UT_VECTOR_FREE(&kinds);
    ut_map_free(&numbers);
}

/* Work that moves among the ranks is in different steps on each, so all steps count for it. */
void ut_shares_align(struct ut_shares *shares)
{
    if (shares->samples->count == 0)
        return;
    ut_must(UT_EXTEND(&shares->targets, shares->samples->count));
    if (!(shares->is_moving && match_all(shares, false)) && !match_all(shares, true))
        match_by_calls(shares);
}
