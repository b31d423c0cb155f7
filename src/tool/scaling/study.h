/* A scaling study: runs of one program at several sizes, and what follows from them. Times are in
 * seconds. docs/reference/scaling.md has the definitions. */
#ifndef UT_SCALING_STUDY_H
#define UT_SCALING_STUDY_H

#include "tool/scaling/laws.h"
#include "tool/scaling/measurement.h"

#define UT_LEAST_LOSS 0.02 /* of a run's time; a part that loses less is not named */

enum ut_scaling_mode { UT_MODE_FROM_DATA, UT_STRONG, UT_WEAK };
enum ut_mode_source { UT_MODE_GIVEN, UT_MODE_EVIDENT, UT_MODE_ASSUMED };

enum { UT_LEAST_SIZES_TO_FORECAST = 3 };

/* The means of the runs of one size. */
struct ut_point {
    uint32_t size, ranks, threads;
    uint32_t first_run, run_count;
    double seconds, deviation; /* the second is NaN for a single run */
    double startup, most_work;
    double factors[UT_FACTORS];
};

struct ut_part {
    struct ut_part_name name; /* its texts are borrowed */
    const char *region;       /* the name of the region around it, or NULL */
    char *label;              /* for a reader */
    bool is_before_init;      /* nearly all its time is, and its label says so */
    struct ut_part_times *of_runs, *of_points;
    struct ut_fit fit;
    bool is_in_doubt; /* its costs may be less or more, and only then it has the next two fits */
    struct ut_fit least_fit, most_fit;
    struct ut_estimate *forecasts; /* by forecast size */
};

struct ut_study {
    /* The caller sets these, and may leave the last two zero. */
    struct ut_part_names names;
    struct UT_VECTOR(struct ut_measurement) runs; /* later by size, and only those that count */
    enum ut_scaling_mode mode;
    struct ut_ids forecast_sizes; /* later ascending, and empty if the sizes are too few */

    enum ut_mode_source mode_source;
    const char *unit;                         /* of the sizes, in the singular */
    struct UT_VECTOR(struct ut_point) points; /* ascending */
    struct UT_VECTOR(struct ut_part) parts;   /* by loss at the largest size, then by cost */
    struct ut_estimate *forecasts;            /* of the job, by forecast size */
    struct ut_field notes;                    /* a list of sentences */
};

/* Says why if it returns false. Free the study in either case. */
bool ut_study_make(struct ut_study *study);
void ut_study_free(struct ut_study *study);

/* The steps of ut_study_make. The first leaves out the runs that cannot count, and sets the sizes
 * of the others. It says why if no study remains. */
bool ut_study_choose_runs(struct ut_study *study);
void ut_study_gather_parts(struct ut_study *study);
void ut_study_forecast(struct ut_study *study);

/* What a time at the smallest size would become at another, if it scaled perfectly. */
static inline double ut_ideal(const struct ut_study *study, double seconds, double size)
{
    return study->mode == UT_WEAK ? seconds : seconds * study->points.items[0].size / size;
}

/* How much more than its ideal a part costs. The losses of all parts add up to the job's. */
static inline double ut_loss_at(const struct ut_study *study, const struct ut_part *part,
                                size_t point)
{
    return ut_cost(&part->of_points[point]) -
           ut_ideal(study, ut_cost(part->of_points), study->points.items[point].size);
}

/* The variance of a part's time in one run, if it comes from samples. Their number is binomial. */
static inline double ut_sampling_variance(const struct ut_part *part, const struct ut_point *point,
                                          double seconds)
{
    double step = UT_SAMPLE_SECONDS / point->ranks;

    return part->name.kind == UT_PART_FUNCTION
               ? (seconds * fmax(1 - seconds / point->seconds, 0) + step) * step
               : 0;
}

/* The cost of the time without a core. */
double ut_no_core_at(const struct ut_study *study, size_t point);

static inline uint64_t ut_ns_of(double seconds)
{
    return (uint64_t)fmin(fmax(seconds, 0) * 1e9 + 0.5, 0x1p62);
}

#endif
