/* Which rows of the call tree fit on the first screen. */
#ifndef UT_PATHS_CHOICE_H
#define UT_PATHS_CHOICE_H

#include "tool/report/report.h"

struct ut_shown_row {
    uint32_t row;
    uint32_t depth;     /* among the rows that are shown */
    bool lacks_callers; /* its parent is not shown */
};

struct ut_shown_rows UT_VECTOR(struct ut_shown_row);

/* In the order of the report's rows. With --all, these are all of them. */
struct ut_shown_rows ut_rows_to_show(const struct ut_report *report);

#endif
