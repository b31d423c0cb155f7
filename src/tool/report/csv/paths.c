/* The report as CSV: a line for each call path, or for each path and rank. */
#include "tool/report/csv/csv.h"
#include "tool/report/sections/paths_rows.h"

/* The whole path comes last, so that the other columns are where scripts have always found them. */
static struct ut_field headings_of(const struct ut_report *report,
                                   const struct ut_path_columns *columns)
{
    struct ut_field cells = UT_EMPTY(NULL, LIST);

    UT_FOR_EACH(column, *columns)
        UT_ADD(&cells, ut_field_text(NULL, column->heading));
    UT_FOR_EACH(column, report->columns)
        UT_ADD(&cells, ut_field_printf(NULL, "%s inclusive", column->name),
               ut_field_printf(NULL, "%s exclusive", column->name));
    return *UT_ADD(&cells, ut_field_text(NULL, "path"));
}

static struct ut_field cells_of(struct ut_path_rows *rows, const struct ut_path_columns *columns)
{
    struct ut_field cells = ut_path_cells(rows, columns);

    UT_FOR_EACH(column, rows->report->columns) {
        struct ut_metric_values values = ut_metric_values_of(rows->report, column, rows->row);

        UT_ADD(&cells, ut_field_metric(NULL, column, values.inclusive),
               ut_field_metric(NULL, column, values.exclusive));
    }
    return *UT_ADD(&cells, ut_field_text(NULL, ut_path_name(&rows->names, rows->id)));
}

bool ut_report_write_csv(const struct ut_report *report, FILE *stream)
{
    struct ut_path_columns columns = { 0 };
    struct ut_path_rows rows;

    if (report->per_rank)
        *UT_APPEND(&columns) = (struct ut_path_column){ UT_FIELD_ID, .heading = "rank" };
    ut_path_columns_add(&columns, UT_PATH_DESCRIPTION | UT_PATH_FIGURE |
                                      (report->per_rank ? 0 : UT_PATH_SPREAD));
    ut_csv_write_line(stream, headings_of(report, &columns));
    ut_path_rows_open(&rows, report, NULL, report->per_rank);
    while (!ferror(stream) && ut_path_rows_next(&rows))
        ut_csv_write_line(stream, cells_of(&rows, &columns));
    ut_path_rows_close(&rows);
    UT_VECTOR_FREE(&columns);
    return true;
}
