/* What the page's scripts read. It is private to the page, and has a bounded size. */
#ifndef UT_HTML_DATA_H
#define UT_HTML_DATA_H

#include "tool/report/json/json_parts.h"

/* NULL if memory has run out, or the profile has text that is not UTF-8. */
json_t *ut_html_data(const struct ut_report *report);

/* From the report's summary. `places` gives each of the report's rows its place in the page's list,
 * or that of its nearest caller there. */
json_t *ut_html_timeline(const struct ut_report *report, const uint32_t *places);
json_t *ut_html_counters(const struct ut_report *report);

json_t *ut_html_name(const char *name);

#endif
