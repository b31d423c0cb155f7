#include "tool/export/sqlite/profile_tables.h"

#include "tool/report/sections/paths_rows.h"

#include <math.h>

static void create_for_paths(struct ut_table *table, struct ut_database *database, const char *name,
                             const struct ut_path_columns *columns, const char *more)
{
    struct ut_bytes sql = { 0 };

    UT_FOR_EACH(column, *columns)
        ut_bytes_printf(&sql, "%s %s%s, ", column->heading, ut_table_type_of(column->type),
                        strcmp(column->heading, "id") == 0 ? " PRIMARY KEY" : "");
    ut_bytes_printf(&sql, "%s", more);
    ut_table_create(table, database, name, ut_must(sql.failed ? NULL : sql.data));
    ut_bytes_free(&sql);
}

static uint64_t write_paths(struct ut_database *database, const struct ut_report *report,
                            const struct ut_extract *extract)
{
    struct ut_path_columns columns = { 0 };
    struct ut_path_rows rows;
    struct ut_table table;

    ut_path_columns_add(&columns, UT_PATH_DESCRIPTION | UT_PATH_FIGURE | UT_PATH_SPREAD);
    create_for_paths(&table, database, "paths", &columns, "frame INTEGER, path TEXT");
    ut_path_rows_open(&rows, report, extract->ranks.count > 0 ? extract : NULL, false);
    while (!database->problem && ut_path_rows_next(&rows)) {
        struct ut_field cells = ut_path_cells(&rows, &columns);

        ut_table_take(&table, *UT_ADD(&cells, UT_FLAG(NULL, ut_region_is_frame(rows.row->region)),
                                      ut_field_text(NULL, ut_path_name(&rows.names, rows.id))));
    }
    ut_path_rows_close(&rows);
    ut_table_close(&table);
    UT_VECTOR_FREE(&columns);
    return table.rows;
}

/* Derived ratios are left out, so that all rows can be summed. */
static void add_metrics(struct ut_table *table, const struct ut_path_rows *rows)
{
    UT_FOR_EACH(column, rows->report->columns) {
        struct ut_metric_values values = ut_metric_values_of(rows->report, column, rows->row);

        if (column->kind != UT_COLUMN_DERIVED && !isnan(values.inclusive))
            UT_TABLE_ADD(table, UT_ID(NULL, rows->id), UT_ID(NULL, rows->report->selection.rank),
                         ut_field_text(NULL, column->name),
                         ut_field_text(NULL, *column->unit ? column->unit : NULL),
                         UT_REAL(NULL, values.inclusive), UT_REAL(NULL, values.exclusive));
    }
}

static void write_ranks(struct ut_database *database, const struct ut_report *report,
                        const struct ut_extract *extract)
{
    struct ut_path_columns columns = { 0 };
    struct ut_path_rows rows;
    struct ut_table times, metrics;

    *UT_APPEND(&columns) =
        (struct ut_path_column){ UT_FIELD_ID, .heading = "path_id", .key = "id" };
    *UT_APPEND(&columns) = (struct ut_path_column){ UT_FIELD_ID, .heading = "rank" };
    ut_path_columns_add(&columns, UT_PATH_FIGURE);
    create_for_paths(&times, database, "rank_paths", &columns, "name TEXT");
    ut_table_create(&metrics, database, "metrics",
                    "path_id INTEGER, rank INTEGER, name TEXT, unit TEXT, "
                    "inclusive REAL, exclusive REAL");
    ut_path_rows_open(&rows, report, extract, true);
    while (!database->problem && ut_path_rows_next(&rows)) {
        struct ut_field cells = ut_path_cells(&rows, &columns);

        ut_table_take(&times, *UT_ADD(&cells, ut_field_text(NULL, rows.row->region->name)));
        add_metrics(&metrics, &rows);
    }
    ut_path_rows_close(&rows);
    ut_table_close(&times);
    ut_table_close(&metrics);
    UT_VECTOR_FREE(&columns);
}

static void write_locations(struct ut_database *database, const struct ut_profile *profile,
                            const struct ut_extract *extract)
{
    struct ut_table table;

    ut_table_create(&table, database, "locations",
                    "rank INTEGER, process INTEGER, thread INTEGER, kind TEXT, host TEXT");
    UT_FOR_EACH(location, profile->locations) {
        if (ut_extract_has_rank(extract, location->rank))
            UT_TABLE_ADD(&table, UT_ID(NULL, location->rank), UT_ID(NULL, location->process),
                         UT_ID(NULL, location->thread),
                         ut_field_text(NULL, ut_location_kind(location->kind)->noun),
                         ut_field_text(NULL, location->host));
    }
    ut_table_close(&table);
}

static void write_metadata(struct ut_database *database, const struct ut_profile *profile,
                           const struct ut_extract *extract)
{
    struct ut_table table;

    ut_table_create(&table, database, "metadata",
                    "rank INTEGER, process INTEGER, key TEXT, value TEXT");
    UT_FOR_EACH(item, profile->metadata) {
        if (ut_extract_has_rank(extract, item->rank))
            UT_TABLE_ADD(&table, UT_ID(NULL, item->rank), UT_ID(NULL, item->process),
                         ut_field_text(NULL, item->key), ut_field_text(NULL, item->value));
    }
    ut_table_close(&table);
}

uint64_t ut_sqlite_write_profile(struct ut_database *database, const struct ut_report *report,
                                 const struct ut_extract *extract)
{
    uint64_t paths = write_paths(database, report, extract);

    write_ranks(database, report, extract);
    write_locations(database, report->profile, extract);
    write_metadata(database, report->profile, extract);
    return paths;
}
