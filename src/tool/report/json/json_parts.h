/* What the JSON forms of a report share. Each function gives a new reference. */
#ifndef UT_JSON_PARTS_H
#define UT_JSON_PARTS_H

#include "tool/report/report.h"

#include <jansson.h>
#include <math.h>

typedef json_t *ut_json_item(const struct ut_report *report, size_t index);

static inline double ut_seconds(uint64_t ns)
{
    return (double)ns / 1e9;
}

static inline json_t *ut_json_real_if(bool known, double value)
{
    return known && isfinite(value) ? json_real(value) : json_null();
}

static inline json_t *ut_json_integer_if(bool known, uint64_t value)
{
    return known ? json_integer((json_int_t)value) : json_null();
}

/* From the profile. */
json_t *ut_json_site(const struct ut_profile *profile, const struct ut_site *site);
ut_json_item ut_json_warning, ut_json_file, ut_json_line;

/* From the analysis. The last four are null without one. */
ut_json_item ut_json_finding, ut_json_wait, ut_json_traffic, ut_json_rank_times;
json_t *ut_json_efficiency(const struct ut_report *report);
json_t *ut_json_openmp(const struct ut_report *report);
json_t *ut_json_critical_path(const struct ut_report *report);
json_t *ut_json_message_sizes(const struct ut_report *report);

/* Takes the text, which it frees. */
json_t *ut_json_text(struct ut_bytes *text);

#endif
