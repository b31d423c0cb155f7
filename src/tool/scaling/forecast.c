/* Fits each part's costs, and adds the parts' forecasts up to the job's. */
#include "tool/scaling/study.h"

/* A part's noise is a share of its time, but of no less than this share of the run's. */
#define LEAST_SCALE 0.002
/* On a machine that lacks cores, some of the time without one is counted in the wrong part. That is
 * at most a share of the part's time and a share of the rest of the run's. */
#define STRAY_NO_CORE 0.3
#define MOST_STRAY_OF_PART 0.04
#define MOST_STRAY_OF_RUN 0.015
#define NEARLY_NOTHING 0.05
/* No real program follows a law exactly, so an interval reaches this far for each doubling. */
#define LEAST_ERROR 0.0075

/* A single rank has no messages, whatever law they follow on more ranks. */
static bool starts_from_zero(const struct ut_study *study, const struct ut_part *part)
{
    const struct ut_point *points = study->points.items;

    return (points[0].size == 1 || (points[0].ranks == 1 && points[1].ranks > 1)) &&
           ut_cost(&part->of_points[0]) < NEARLY_NOTHING * ut_cost(&part->of_points[1]);
}

static double least_cost(const struct ut_part_times *times)
{
    return ut_cost(times) - times->maybe_less;
}

static double most_cost(const struct ut_part_times *times)
{
    return ut_cost(times) + times->maybe_more;
}

static void fit_costs(const struct ut_study *study, const struct ut_part *part,
                      double (*cost)(const struct ut_part_times *times), struct ut_fit *fit)
{
    struct ut_observations observations = { 0 };
    bool skips_first = starts_from_zero(study, part);

    for (size_t i = skips_first; i < study->points.count; i++) {
        const struct ut_point *point = &study->points.items[i];
        double mean = cost(&part->of_points[i]), no_core = ut_no_core_at(study, i);
        double stray =
            fmin(STRAY_NO_CORE * no_core,
                 MOST_STRAY_OF_PART * mean + MOST_STRAY_OF_RUN * (point->seconds - no_core));

        for (uint32_t run = point->first_run; run < point->first_run + point->run_count; run++)
            *UT_APPEND(&observations) =
                (struct ut_observation){ point->size, cost(&part->of_runs[run]),
                                         hypot(mean, LEAST_SCALE * point->seconds),
                                         ut_sampling_variance(part, point, mean) + stray * stray };
    }
    ut_fit_laws(fit, &observations, skips_first);
    UT_VECTOR_FREE(&observations);
}

static void fit_part(const struct ut_study *study, struct ut_part *part)
{
    fit_costs(study, part, ut_cost, &part->fit);
    for (size_t i = 0; i < study->points.count; i++) {
        const struct ut_part_times *times = &part->of_points[i];

        part->is_in_doubt |=
            most_cost(times) - least_cost(times) > LEAST_SCALE * study->points.items[i].seconds;
    }
    if (part->is_in_doubt) {
        fit_costs(study, part, least_cost, &part->least_fit);
        fit_costs(study, part, most_cost, &part->most_fit);
    }
}

/* The geometric mean over the parts, by their costs at the largest size. */
static void share_noise(struct ut_study *study)
{
    double sum = 0, weights = 0;

    UT_FOR_EACH(part, study->parts) {
        double weight = ut_cost(&part->of_points[study->points.count - 1]);

        if (part->fit.noise > 0) {
            sum += weight * log(part->fit.noise);
            weights += weight;
        }
    }
    UT_FOR_EACH(part, study->parts) {
        if (weights > 0)
            ut_fit_expect_noise(&part->fit, exp(sum / weights));
    }
}

static struct ut_estimate widened(struct ut_estimate time, double share)
{
    return (struct ut_estimate){ time.seconds, fmin(time.low, time.seconds * (1 - share)),
                                 fmax(time.high, time.seconds * (1 + share)) };
}

/* Draws from the laws of the costs, of the least that those may be, and of the most. */
struct draws {
    double likely[UT_DRAWS], least[UT_DRAWS], most[UT_DRAWS];
};

static void draw(const struct ut_part *part, double size, struct draws *draws)
{
    uint64_t seed = ut_hash_bytes(0, part->label, strlen(part->label));

    ut_fit_draw(&part->fit, size, seed, draws->likely);
    ut_fit_draw(part->is_in_doubt ? &part->least_fit : &part->fit, size, seed, draws->least);
    ut_fit_draw(part->is_in_doubt ? &part->most_fit : &part->fit, size, seed, draws->most);
}

static struct ut_estimate estimate_of(struct draws *draws)
{
    struct ut_estimate time = ut_estimate_of(draws->likely);

    time.low = fmin(time.low, ut_estimate_of(draws->least).low);
    time.high = fmax(time.high, ut_estimate_of(draws->most).high);
    return time;
}

static struct ut_estimate forecast_at(struct ut_study *study, size_t index)
{
    struct draws draws, sums = { 0 };
    double doublings =
        log2((double)study->forecast_sizes.items[index] / UT_LAST(study->points).size);
    double least_error = LEAST_ERROR * fmax(doublings, 1);

    UT_FOR_EACH(part, study->parts) {
        if (!part->forecasts)
            continue;
        draw(part, study->forecast_sizes.items[index], &draws);
        for (size_t i = 0; i < UT_DRAWS; i++) {
            sums.likely[i] += draws.likely[i];
            sums.least[i] += draws.least[i];
            sums.most[i] += draws.most[i];
        }
        part->forecasts[index] = widened(estimate_of(&draws), least_error);
    }
    return widened(estimate_of(&sums), least_error);
}

static void order_sizes(struct ut_ids *sizes)
{
    size_t kept = 0;

    UT_VECTOR_SORT(sizes, ut_ascending);
    UT_FOR_EACH(size, *sizes) {
        if (kept == 0 || *size != sizes->items[kept - 1])
            sizes->items[kept++] = *size;
    }
    sizes->count = kept;
}

void ut_study_forecast(struct ut_study *study)
{
    struct ut_ids *sizes = &study->forecast_sizes;

    if (study->points.count < UT_LEAST_SIZES_TO_FORECAST) {
        sizes->count = 0;
        return;
    }
    if (sizes->count == 0) {
        uint32_t largest = UT_MIN(UT_LAST(study->points).size, UINT32_MAX / 4);

        *UT_APPEND(sizes) = 2 * largest;
        *UT_APPEND(sizes) = 4 * largest;
    }
    order_sizes(sizes);

    /* The lack of cores belongs to the machine, and says nothing about a larger one. */
    UT_FOR_EACH(part, study->parts) {
        if (part->name.kind != UT_PART_NO_CORE) {
            fit_part(study, part);
            part->forecasts = UT_NEW(struct ut_estimate, sizes->count);
        }
    }
    share_noise(study);
    study->forecasts = UT_NEW(struct ut_estimate, sizes->count);
    for (size_t i = 0; i < sizes->count; i++)
        study->forecasts[i] = forecast_at(study, i);
}
