#include "tool/report/report.h"

#include <math.h>

/* Of the formulas with one name, the first whose events were counted is used. */
static const struct {
    const char *name, *above, *below[2];
} formulas[] = {
    { "instructions_per_cycle", "PAPI_TOT_INS", { "PAPI_TOT_CYC" } },
    { "instructions_per_cycle", "perf::INSTRUCTIONS", { "perf::CYCLES" } },
    { "instructions_per_cycle", "perf::INSTRUCTIONS", { "perf::CPU-CYCLES" } },
    { "l1_data_miss_ratio", "PAPI_L1_DCM", { "PAPI_L1_DCA" } },
    { "l1_data_miss_ratio", "PAPI_L1_DCM", { "PAPI_L1_DCM", "PAPI_L1_DCH" } },
    { "l1_data_miss_ratio", "PAPI_L1_DCM", { "PAPI_LST_INS" } },
    { "l1_load_miss_ratio", "perf::L1-DCACHE-LOAD-MISSES", { "perf::L1-DCACHE-LOADS" } },
    { "l2_data_miss_ratio", "PAPI_L2_DCM", { "PAPI_L2_DCA" } },
    { "l2_data_miss_ratio", "PAPI_L2_DCM", { "PAPI_L2_DCM", "PAPI_L2_DCH" } },
    { "l2_miss_ratio", "PAPI_L2_TCM", { "PAPI_L2_TCA" } },
    { "l3_miss_ratio", "PAPI_L3_TCM", { "PAPI_L3_TCA" } },
    { "cache_miss_ratio", "perf::CACHE-MISSES", { "perf::CACHE-REFERENCES" } },
    { "branch_miss_ratio", "PAPI_BR_MSP", { "PAPI_BR_CN" } },
    { "branch_miss_ratio", "PAPI_BR_MSP", { "PAPI_BR_INS" } },
    { "branch_miss_ratio", "perf::BRANCH-MISSES", { "perf::BRANCHES" } },
    { "branch_miss_ratio", "perf::BRANCH-MISSES", { "perf::BRANCH-INSTRUCTIONS" } },
    { "flops_per_s", "PAPI_FP_OPS", { NULL } },
    { "dp_flops_per_s", "PAPI_DP_OPS", { NULL } },
    { "sp_flops_per_s", "PAPI_SP_OPS", { NULL } },
};

static const struct ut_metric *event_named(const struct ut_profile *profile, const char *name)
{
    for (uint32_t i = 0; name && i < profile->metrics.count; i++) {
        const struct ut_metric *metric = &profile->metrics.items[i];

        if (metric->type == UT_METRIC_EVENT && strcmp(metric->name, name) == 0)
            return metric;
    }
    return NULL;
}

static void add_derived(const struct ut_profile *profile, struct ut_metric_columns *columns)
{
    const char *last_name = "";

    for (size_t i = 0; i < UT_COUNT_OF(formulas); i++) {
        const char *const *below = formulas[i].below;
        struct ut_metric_column column = { UT_COLUMN_DERIVED, formulas[i].name, .unit = "" };

        column.metric = event_named(profile, formulas[i].above);
        column.below[0] = event_named(profile, below[0]);
        column.below[1] = event_named(profile, below[1]);
        if (column.metric && (column.below[0] || !below[0]) && (column.below[1] || !below[1]) &&
            strcmp(column.name, last_name) != 0) {
            *UT_APPEND(columns) = column;
            last_name = column.name;
        }
    }
}

void ut_metric_columns_of(const struct ut_profile *profile, struct ut_metric_columns *columns)
{
    UT_FOR_EACH(metric, profile->metrics) {
        enum ut_column_kind kind =
            metric->type == UT_METRIC_EVENT ? UT_COLUMN_EVENT : UT_COLUMN_USER;

        *UT_APPEND(columns) =
            (struct ut_metric_column){ kind, metric->name, metric->unit, .metric = metric };
    }
    add_derived(profile, columns);
}

static const struct ut_metric_sums *
sums_of(const struct ut_report *report, const struct ut_metric *metric, const struct ut_row *row)
{
    return &(report->flat ? metric->of_regions : metric->of_paths)[row->index];
}

static long double ratio(long double above, long double below)
{
    return below > 0 ? above / below : NAN;
}

/* Counts from different threads, or counts of some threads and the time of all, give no ratio. A
 * region's exclusive counts include those of the frames below it. */
static struct ut_metric_values derive(const struct ut_report *report,
                                      const struct ut_metric_column *column,
                                      const struct ut_row *row, struct ut_metric_values above)
{
    struct ut_metric_values below = { 0 };

    if (!column->below[0])
        below = (struct ut_metric_values){
            row->sums->inclusive_ns / 1e9L,
            (row->sums->exclusive_ns + report->frames_ns[row->index]) / 1e9L, false
        };
    for (size_t i = 0; i < UT_COUNT_OF(column->below) && column->below[i]; i++) {
        const struct ut_metric_sums *sums = sums_of(report, column->below[i], row);

        below.inclusive += sums->inclusive;
        below.exclusive += sums->exclusive;
        below.is_partial |= sums->counted_visits < row->sums->visits;
    }
    if (above.is_partial || below.is_partial)
        return (struct ut_metric_values){ NAN, NAN, false };
    return (struct ut_metric_values){ ratio(above.inclusive, below.inclusive),
                                      ratio(above.exclusive, below.exclusive), false };
}

struct ut_metric_values ut_metric_values_of(const struct ut_report *report,
                                            const struct ut_metric_column *column,
                                            const struct ut_row *row)
{
    const struct ut_metric_sums *sums = sums_of(report, column->metric, row);
    struct ut_metric_values values = { sums->inclusive, sums->exclusive, false };

    if (column->kind == UT_COLUMN_USER)
        return values;

    /* In a range of a run, a call may have counts without a visit that begins there. */
    bool is_counted =
        sums->counted_visits > 0 || (sums->exclusive > 0 && !ut_region_is_frame(row->region));

    if (!is_counted || !ut_row_has_inclusive(row))
        return (struct ut_metric_values){ NAN, NAN, false };
    if (!ut_row_has_exclusive(row))
        values.exclusive = NAN;
    /* One thread counts an event of a host or a process for all. */
    values.is_partial = UT_QUANTITY_SCOPE(column->metric->quantity) == UT_PER_THREAD &&
                        sums->counted_visits < row->sums->visits;
    return column->kind == UT_COLUMN_DERIVED ? derive(report, column, row, values) : values;
}
