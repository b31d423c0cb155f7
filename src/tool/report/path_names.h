/* A row's whole call path as one text, such as "app/solve/MPI_Wait". Different lists of names give
 * different texts. docs/reference/csv.md has the rules. */
#ifndef UT_PATH_NAMES_H
#define UT_PATH_NAMES_H

#include "tool/report/report.h"

struct ut_path_names {
    const struct ut_report *report;
    struct ut_bytes escaped;    /* the names that the rows have */
    struct ut_path_name *names; /* by row */
    struct ut_bytes text;
};

void ut_path_names_open(struct ut_path_names *names, const struct ut_report *report);
void ut_path_names_close(struct ut_path_names *names);

/* The text is valid until the next call. */
const char *ut_path_name(struct ut_path_names *names, uint32_t row);

#endif
