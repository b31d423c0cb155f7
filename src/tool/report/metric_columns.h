/* A report's columns beyond time: the profile's metrics, and figures derived from PAPI's events. */
#ifndef UT_METRIC_COLUMNS_H
#define UT_METRIC_COLUMNS_H

#include "tool/report/report.h"

enum ut_column_kind { UT_COLUMN_EVENT, UT_COLUMN_USER, UT_COLUMN_DERIVED };

struct ut_metric_column {
    enum ut_column_kind kind;
    const char *name, *unit;
    const struct ut_metric *metric;   /* a derived figure's numerator */
    const struct ut_metric *below[2]; /* their sum is the denominator, or else the time is */
};

static inline bool ut_column_is_integer(const struct ut_metric_column *column)
{
    return column->kind == UT_COLUMN_EVENT && ut_metric_is_integer(column->metric);
}

/* What was not counted, or would be divided by zero, is NaN. */
struct ut_metric_values {
    long double inclusive, exclusive;
    bool is_partial; /* only some of the row's threads have counted */
};

void ut_metric_columns_of(const struct ut_profile *profile, struct ut_metric_columns *columns);

struct ut_metric_values ut_metric_values_of(const struct ut_report *report,
                                            const struct ut_metric_column *column,
                                            const struct ut_row *row);

#endif
