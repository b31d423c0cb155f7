/* The rows of call paths as JSON, CSV and SQLite have them: for the job, or for each rank. */
#ifndef UT_PATHS_ROWS_H
#define UT_PATHS_ROWS_H

#include "tool/report/path_names.h"
#include "tool/report/rank_sums.h"

struct ut_field ut_field_metric(const char *key, const struct ut_metric_column *column,
                                long double value);

/* One row for JSON, and a stream of those for each path and rank. */
struct ut_field ut_path_record(const struct ut_report *report, const struct ut_row *row);
struct ut_field ut_path_records_per_rank(const char *key, const struct ut_report *report);

/* Goes through rows in the report's order. Per rank, it holds only one rank's at a time. */
struct ut_path_rows {
    /* The current row. */
    const struct ut_report *report; /* of the ranks that the row is about */
    const struct ut_row *row;
    uint32_t id; /* of the same path's row in the whole report */

    const struct ut_report *whole;
    const struct ut_extract *extract; /* chooses ranks; or NULL */
    bool per_rank;
    struct ut_path_names names;
    struct ut_rank_sums sums;
    uint32_t next_location, next_row;
};

void ut_path_rows_open(struct ut_path_rows *rows, const struct ut_report *whole,
                       const struct ut_extract *extract, bool per_rank);
bool ut_path_rows_next(struct ut_path_rows *rows);
void ut_path_rows_close(struct ut_path_rows *rows);

enum ut_path_column_group {
    UT_PATH_DESCRIPTION = 1 << 0, /* the same on all ranks */
    UT_PATH_FIGURE = 1 << 1,
    UT_PATH_SPREAD = 1 << 2, /* over the ranks */
};

struct ut_path_column {
    enum ut_field_type type;
    enum ut_path_column_group group;
    const char *heading;
    const char *key; /* of the field in the row's record; NULL if that is the heading */
};

struct ut_path_columns UT_VECTOR(struct ut_path_column);

/* Appends the columns of these groups. Metrics and the whole path are not among them. */
void ut_path_columns_add(struct ut_path_columns *columns, unsigned groups);

/* The current row's values in those columns, as a list. */
struct ut_field ut_path_cells(const struct ut_path_rows *rows,
                              const struct ut_path_columns *columns);

#endif
