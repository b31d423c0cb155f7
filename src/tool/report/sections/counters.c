/* The totals of each counter. The monitor's readings get a mean, since their sum means nothing. */
#include "tool/report/sections/sections.h"

static struct ut_field reading_of(const char *key, const struct ut_counter *counter, double value)
{
    return ut_counter_is_integer(counter) ? UT_INTEGER(key, value) : UT_REAL(key, value);
}

static struct ut_field range_of(const struct ut_counter *counter)
{
    const struct ut_profile_totals *totals = &counter->totals;

    if (!counter->is_monitor_s)
        return ut_field_printf("range", "sum %g, min %g, max %g", totals->sum, totals->min,
                               totals->max);
    return ut_field_printf(
        "range",
        counter->quantity ? "min %.9g, mean %g, max %.9g" : "min %.3g, mean %.3g, max %.3g",
        totals->min, totals->sum / (double)ut_totals_finite_count(totals), totals->max);
}

static struct ut_field make_row(const struct ut_report *report, size_t index)
{
    const struct ut_counter *counter = &report->profile->counters.items[index];
    const struct ut_profile_totals *totals = &counter->totals;

    return UT_FIELDS(
        NULL, ut_field_text("name", counter->name),
        ut_known_if(*counter->unit, ut_field_text("unit", counter->unit)),
        UT_COUNT("count", totals->count), UT_REAL("sum", totals->sum),
        reading_of("min", counter, totals->min), reading_of("max", counter, totals->max),
        ut_field_scope(counter->quantity), UT_NO_JSON(range_of(counter)),
        UT_PROSE_IF(totals->count > 0,
                    *counter->unit ? "{name} ({unit}): count {count}" : "{name}: count {count}"),
        UT_PROSE_IF(totals->count > 0 && totals->min <= totals->max, ", {range}"));
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    UT_ADD(fields, UT_TABLE("counters", report->profile->counters.count, make_row));
}

const struct ut_report_section ut_counters_section = { build, .title = "Counters" };
