#include "tool/analysis/ramp.h"

#include <math.h>

enum { FEWEST_GROUPS = 8, MOST_GROUPS = 40 };

/* A further bend must take this share off the error, or the noise would choose its place. */
#define WORTH_A_BEND 0.35

/* A group stands out if it is so many times quicker or slower than its neighbours suggest. */
#define STANDS_OUT 1.35

struct series {
    struct ut_loop_stretch groups[UT_MOST_LOOP_POINTS];
    double paces[UT_MOST_LOOP_POINTS];
    size_t count;
    uint64_t first_iteration; /* of the loop, which may have begun before the first group */
};

/* The change goes from the start of one group to that of another, or to the end. */
struct fit {
    size_t first, end;
    double before, after, error;
};

/* Another rank may end such an iteration a little later, so the stretch after it counts too. */
static bool has_long_iteration(const struct ut_iterations *iterations,
                               const struct ut_loop_stretch *stretch)
{
    UT_FOR_EACH(iteration, iterations->longest) {
        if (ut_is_twice_as_long(iteration) && iteration->stretch.from_ns < stretch->to_ns &&
            stretch->from_ns < iteration->stretch.to_ns + (stretch->count > 1))
            return true;
    }
    return false;
}

/* Single long iterations are no part of a trend, and no group reaches across one. */
static void group(struct series *series, const struct ut_iterations *iterations)
{
    const struct ut_loop_stretches *stretches = &iterations->stretches;
    uint64_t least_ns = (UT_LAST(*stretches).to_ns - stretches->items->from_ns) / MOST_GROUPS + 1;

    UT_FOR_EACH(stretch, *stretches) {
        struct ut_loop_stretch *last =
            series->count > 0 ? &series->groups[series->count - 1] : NULL;

        if (has_long_iteration(iterations, stretch))
            continue;
        if (last && last->to_ns == stretch->from_ns && stretches->count > MOST_GROUPS &&
            (last->to_ns - last->from_ns < least_ns || stretch == &UT_LAST(*stretches)))
            ut_stretch_extend(last, stretch);
        else
            series->groups[series->count++] = *stretch;
    }
}

static double median_of(double one, double other, double third)
{
    return fmax(fmin(one, other), fmin(fmax(one, other), third));
}

static double kept_or_replaced(const struct ut_loop_stretch *group, double one, double other)
{
    double pace = ut_stretch_pace(group), median = median_of(pace, one, other);

    return fmax(pace > STANDS_OUT * median || median > STANDS_OUT * pace ? median : pace, 1);
}

/* Replaces single groups that stand out by a median of three, which leaves a trend as it is. For
 * an end, the third is a value from beyond it, as in Tukey's rule. */
static void smooth(struct series *series)
{
    const struct ut_loop_stretch *groups = series->groups;
    double *paces = series->paces;
    size_t last = series->count - 1;

    for (size_t i = 1; i < last; i++)
        paces[i] = kept_or_replaced(&groups[i], ut_stretch_pace(&groups[i - 1]),
                                    ut_stretch_pace(&groups[i + 1]));
    paces[0] = kept_or_replaced(groups, paces[1], 2 * paces[1] - paces[3]);
    paces[last] =
        kept_or_replaced(&groups[last], paces[last - 1], 2 * paces[last - 1] - paces[last - 3]);
}

/* How far the change has come in the middle of a group, from 0 to 1. */
static double progress_in(const struct series *series, const struct fit *fit, size_t index)
{
    const struct ut_loop_stretch *groups = series->groups;

    if (index < fit->first || index >= fit->end)
        return index >= fit->end;

    const struct ut_loop_stretch *last = &groups[fit->end - 1];
    uint64_t start = fit->first > 0 ? groups[fit->first].first : series->first_iteration;

    return ((double)(groups[index].first - start) + (double)groups[index].count / 2) /
           (double)(last->first + last->count - start);
}

static double pace_in(const struct series *series, const struct fit *fit, size_t index)
{
    return fit->before + (fit->after - fit->before) * progress_in(series, fit, index);
}

/* Least squares of the relative errors. */
static struct fit fit_levels(const struct series *series, size_t first, size_t end)
{
    struct fit fit = { first, end, .error = 0 };
    double weights = 0, x = 0, y = 0, xx = 0, xy = 0;

    for (size_t i = 0; i < series->count; i++) {
        double pace = series->paces[i], weight = 1 / (pace * pace);
        double progress = progress_in(series, &fit, i);

        weights += weight;
        x += weight * progress;
        y += weight * pace;
        xx += weight * progress * progress;
        xy += weight * progress * pace;
    }

    double slope = (weights * xy - x * y) / (weights * xx - x * x);

    fit.before = (y - slope * x) / weights;
    fit.after = fit.before + slope;
    for (size_t i = 0; i < series->count; i++)
        fit.error += pow(log(pace_in(series, &fit, i) / series->paces[i]), 2);
    fit.error = fit.before > 0 && fit.after > 0 && isfinite(fit.error) ? fit.error : INFINITY;
    return fit;
}

static double penalised(const struct series *series, const struct fit *fit)
{
    int bends = (fit->first > 0) + (fit->end < series->count && fit->end > fit->first);

    return fit->error / pow(1 - WORTH_A_BEND, bends);
}

/* Two groups at the least must show each level that is reached by a step. */
static struct fit best_fit(const struct series *series)
{
    struct fit best = fit_levels(series, 0, series->count);

    for (size_t first = 0; first + 2 <= series->count; first++) {
        for (size_t end = UT_MAX(first, 2); end <= series->count; end++) {
            struct fit fit = fit_levels(series, first, end);

            best = penalised(series, &fit) < penalised(series, &best) ? fit : best;
        }
    }
    return best;
}

/* Of some groups, the most that follow each other without a break. */
static struct ut_loop_stretch joined(const struct series *series, size_t first, size_t end)
{
    struct ut_loop_stretch stretch = series->groups[first], longest = stretch;

    while (++first < end) {
        if (series->groups[first].from_ns == stretch.to_ns)
            ut_stretch_extend(&stretch, &series->groups[first]);
        else
            stretch = series->groups[first];
        longest = stretch.count > longest.count ? stretch : longest;
    }
    return longest;
}

bool ut_ramp_fit(struct ut_ramp *ramp, const struct ut_iterations *iterations)
{
    struct series series = { .first_iteration = iterations->loop.first };

    if (iterations->stretches.count < FEWEST_GROUPS)
        return false;
    group(&series, iterations);
    if (series.count < FEWEST_GROUPS)
        return false;
    smooth(&series);

    struct fit fit = best_fit(&series);
    size_t quarter = (fit.end - fit.first + 3) / 4;

    *ramp = (struct ut_ramp){
        fit.before,
        fit.after,
        sqrt(fit.error / (double)series.count),
        .from_ns = fit.first > 0 ? series.groups[fit.first].from_ns : iterations->from_ns,
        .iteration = fit.first > 0 ? series.groups[fit.first].first : series.first_iteration,
        .is_step = fit.end - fit.first <= 2,
        .early = joined(&series, 0, UT_MAX(fit.first, quarter)),
        .late = joined(&series, UT_MIN(fit.end, series.count - quarter), series.count),
    };
    for (size_t i = fit.first; i < series.count; i++)
        ramp->extra_ns += (series.paces[i] - fit.before) * (double)series.groups[i].count;
    return isfinite(fit.error);
}
