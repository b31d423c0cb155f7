#include "tool/export/pprof/plan.h"

#include <math.h>
#include <stdlib.h>

/* Each sample spells out its whole stack. Keeping the locations apart may add this many frames, so
 * that it adds no more than a multiple of the profile's size. */
enum { FRAMES_ALWAYS_ALLOWED = 1 << 20, FRAMES_PER_ROW = 64 };

/* Fractions keep nine digits of a metric's total, and no sum overflows. */
#define LEAST_TOTAL 1e9L
#define MOST_TOTAL 1e18L

struct range {
    long double total; /* of the magnitudes */
    bool has_fractions;
};

struct survey {
    const struct ut_deep_stacks *deep;
    struct range *ranges; /* by metric */
    uint64_t rows, frames_of_rows, frames_of_paths;
};

static void add_cell(struct survey *survey, const struct ut_profile *profile,
                     const struct ut_profile_cell *cell)
{
    struct range *range = &survey->ranges[cell->metric];
    double value = fabs((double)ut_cell_value(&profile->metrics.items[cell->metric], cell));

    if (!isfinite(value))
        return;
    range->total += value;
    range->has_fractions |= value < MOST_TOTAL && value != (double)(int64_t)value;
}

static bool add_location(struct survey *survey, const struct ut_profile *profile,
                         const struct ut_location *location)
{
    struct ut_location_content content;
    bool is_read = ut_location_read(location, &content);

    for (size_t i = 0; i < content.rows.count; i++) {
        survey->rows++;
        survey->frames_of_rows +=
            ut_stack_frames(survey->deep, &profile->paths.items[content.rows.items[i].path]);
    }
    for (size_t i = 0; i < content.cells.count; i++)
        add_cell(survey, profile, &content.cells.items[i]);
    ut_location_content_free(&content);
    return is_read;
}

static void add_metric(struct ut_pprof_metrics *metrics, uint32_t id, const struct range *range)
{
    struct ut_pprof_metric metric = { .id = id, .factor = 1 };

    for (; range->has_fractions && range->total * metric.factor < LEAST_TOTAL; metric.exponent -= 3)
        metric.factor *= 1000;
    for (; isfinite(range->total) && range->total * metric.factor > MOST_TOTAL;
         metric.exponent += 3)
        metric.factor /= 1000;
    UT_PUSH(metrics, metric);
}

bool ut_pprof_plan_make(struct ut_pprof_plan *plan, const struct ut_profile *profile)
{
    struct survey survey = { &plan->deep,
                             .ranges = calloc(profile->metrics.count + 1, sizeof *survey.ranges) };

    *plan = (struct ut_pprof_plan){ 0 };

    bool made = survey.ranges && ut_deep_stacks_find(&plan->deep, profile);

    UT_FOR_EACH(path, profile->paths)
        survey.frames_of_paths += ut_stack_frames(&plan->deep, path);
    for (size_t i = 0; made && i < profile->locations.count; i++)
        made = add_location(&survey, profile, &profile->locations.items[i]);
    for (uint32_t i = 0; made && i < profile->metrics.count; i++) {
        if (profile->metrics.items[i].last_location)
            add_metric(&plan->metrics, i, &survey.ranges[i]);
    }
    plan->keeps_locations = survey.frames_of_rows <= survey.frames_of_paths +
                                                         FRAMES_ALWAYS_ALLOWED +
                                                         FRAMES_PER_ROW * survey.rows;
    free(survey.ranges);
    return made && !plan->metrics.failed;
}

void ut_pprof_plan_free(struct ut_pprof_plan *plan)
{
    UT_VECTOR_FREE(&plan->metrics);
    ut_deep_stacks_free(&plan->deep);
}

int64_t ut_pprof_value(const struct ut_pprof_metric *metric, long double amount)
{
    long double units = amount * metric->factor;
    bool fits = units > -2 * MOST_TOTAL && units < 2 * MOST_TOTAL;

    return fits ? (int64_t)(units + (units < 0 ? -0.5L : 0.5L)) : 0;
}
