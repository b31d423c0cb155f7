/* Renders fields as JSON. */
#ifndef UT_JSON_H
#define UT_JSON_H

#include "tool/report/field.h"

#include <stdio.h>

enum ut_json_style {
    UT_JSON_ROWS,     /* a line for each outermost key, and for each row of a table */
    UT_JSON_INDENTED, /* a line for each value */
    UT_JSON_SCRIPT,   /* compact, with times in nanoseconds, and safe inside a script element */
};

/* Writes the record and frees it. Returns false if a text is not UTF-8. The report is for making
 * the rows of tables, and may be NULL if there are none. */
bool ut_json_write(const struct ut_report *report, struct ut_field record, enum ut_json_style style,
                   FILE *stream);

#endif
