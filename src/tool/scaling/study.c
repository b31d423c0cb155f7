#include "tool/scaling/study.h"

/* A time shrinks with the power e if it follows 1/P^e. */
#define SHRINKING 0.5
#define SHARED_OUT 0.7
#define NEARLY_CONSTANT 0.1
#define NOISE 1.1 /* a time may differ by this factor between equal runs */
/* Shares of the work at the smallest size. */
#define MUCH_WORK 0.2
#define LITTLE_WORK 0.05

static void average(const struct ut_study *study, struct ut_point *point)
{
    const struct ut_measurement *runs = &study->runs.items[point->first_run];
    double count = point->run_count, squares = 0;

    for (const struct ut_measurement *run = runs; run < runs + point->run_count; run++) {
        point->seconds += run->seconds / count;
        point->startup += run->startup / count;
        point->most_work += run->most_work / count;
        for (int i = 0; i < UT_FACTORS; i++)
            point->factors[i] += run->factors[i] / count;
    }
    for (const struct ut_measurement *run = runs; run < runs + point->run_count; run++)
        squares += (run->seconds - point->seconds) * (run->seconds - point->seconds);
    point->deviation = count > 1 ? sqrt(squares / (count - 1)) : NAN;
}

static void make_points(struct ut_study *study)
{
    for (uint32_t i = 0; i < study->runs.count; i++) {
        const struct ut_measurement *run = &study->runs.items[i];

        if (i == 0 || run->size != run[-1].size)
            *UT_APPEND(&study->points) =
                (struct ut_point){ run->size, run->ranks, run->team_threads, .first_run = i };
        UT_LAST(study->points).run_count++;
    }
    UT_FOR_EACH(point, study->points)
        average(study, point);
}

static double power_of(const struct ut_study *study, size_t point, double first, double later)
{
    return log(first / later) /
           log((double)study->points.items[point].size / study->points.items[0].size);
}

/* In strong scaling, some of the program's own work shrinks even on its busiest rank. The mean over
 * the ranks says less, since it also shrinks with a serial part of a weak study. */
static void find_mode(struct ut_study *study)
{
    const struct ut_point *points = study->points.items;
    size_t last = study->points.count - 1;
    double work = 0, last_work = 0, shrinking = 0, busiest = 0;

    UT_FOR_EACH(part, study->parts) {
        const struct ut_part_times *times = part->of_points;

        if (part->name.kind > UT_PART_FUNCTION)
            continue;
        work += times[0].own;
        last_work += times[last].own;
        if (power_of(study, last, times[0].most, times[last].most) >= SHRINKING)
            shrinking += times[0].own;
    }

    for (size_t i = 1; i <= last; i++)
        busiest =
            fmax(busiest, power_of(study, i, points[0].most_work, NOISE * points[i].most_work));

    bool is_strong = (shrinking > MUCH_WORK * work && busiest > 0) ||
                     power_of(study, last, work, last_work) >= SHARED_OUT;
    bool is_weak = !is_strong && shrinking < LITTLE_WORK * work && busiest < NEARLY_CONSTANT;

    study->mode = !is_strong && busiest < NEARLY_CONSTANT ? UT_WEAK : UT_STRONG;
    study->mode_source = is_strong || is_weak ? UT_MODE_EVIDENT : UT_MODE_ASSUMED;
}

static double notable_loss(const struct ut_study *study, const struct ut_part *part)
{
    double loss = ut_loss_at(study, part, study->points.count - 1);

    return part->name.kind != UT_PART_NO_CORE &&
                   loss > UT_LEAST_LOSS * UT_LAST(study->points).seconds
               ? loss
               : 0;
}

static int largest_loss_first(const void *one, const void *other, void *context)
{
    const struct ut_study *study = context;
    const struct ut_part *a = one, *b = other;
    size_t last = study->points.count - 1;
    int order = UT_COMPARE(notable_loss(study, b), notable_loss(study, a));

    order = order ? order : UT_COMPARE(ut_cost(&b->of_points[last]), ut_cost(&a->of_points[last]));
    return order ? order : strcmp(a->label, b->label);
}

double ut_no_core_at(const struct ut_study *study, size_t point)
{
    UT_FOR_EACH(part, study->parts) {
        if (part->name.kind == UT_PART_NO_CORE)
            return ut_cost(&part->of_points[point]);
    }
    return 0;
}

bool ut_study_make(struct ut_study *study)
{
    study->notes = UT_EMPTY("notes", LIST);
    if (!ut_study_choose_runs(study))
        return false;
    make_points(study);
    ut_study_gather_parts(study);
    if (study->mode == UT_MODE_FROM_DATA)
        find_mode(study);
    qsort_r(study->parts.items, study->parts.count, sizeof *study->parts.items, largest_loss_first,
            study);
    ut_study_forecast(study);
    return true;
}

void ut_study_free(struct ut_study *study)
{
    UT_FOR_EACH(part, study->parts) {
        free(part->label);
        free(part->of_runs);
        free(part->of_points);
        free(part->forecasts);
        ut_fit_free(&part->fit);
        ut_fit_free(&part->least_fit);
        ut_fit_free(&part->most_fit);
    }
    UT_FOR_EACH(run, study->runs)
        ut_measurement_free(run);
    UT_VECTOR_FREE(&study->parts);
    UT_VECTOR_FREE(&study->runs);
    UT_VECTOR_FREE(&study->points);
    UT_VECTOR_FREE(&study->forecast_sizes);
    free(study->forecasts);
    ut_field_free(&study->notes);
    ut_part_names_free(&study->names);
}
