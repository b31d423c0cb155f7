#include "tool/report/sections/paths_rows.h"
#include "tool/report/report_limits.h"

#include <math.h>

struct ut_field ut_field_metric(const char *key, const struct ut_metric_column *column,
                                long double value)
{
    return ut_column_is_integer(column) ? UT_INTEGER(key, value) : UT_REAL(key, value);
}

/* All fields of a row but its metrics. */
static struct ut_field times_of(const struct ut_report *report, const struct ut_row *row)
{
    const struct ut_sums *sums = row->sums;
    bool is_timed = sums->min_ns <= sums->max_ns, has_cost = report->profile->cost.is_known;
    bool is_overhead = ut_row_is_mostly_overhead(report, row);
    bool has_io = false;
    struct ut_thread_states states = sums->states;
    struct ut_field fields = UT_FIELDS(
        NULL, UT_ONLY_IF(report->per_rank, UT_ID("rank", report->selection.rank)),
        UT_ID("id", report->row_numbers[row->index] - 1), UT_ID("parent", row->parent),
        UT_NO_JSON(UT_COUNT("depth", row->depth)), ut_field_text("name", row->region->name),
        UT_ONLY_IF(*row->region->group, ut_field_text("group", row->region->group)),
        ut_in_json_if(ut_region_is_frame(row->region), UT_FLAG("frame", true)),
        UT_ONLY_IF(ut_region_is_frame(row->region) && !ut_region_is_inlined_helper(row->region) &&
                       *row->region->file,
                   ut_field_text("object", row->region->file)),
        ut_field_text("file", ut_row_file(row)),
        ut_known_if(row->region->line > 0, UT_COUNT("line", row->region->line)),
        ut_field_site(report->profile, row->site), UT_COUNT("visits", sums->visits),
        UT_DURATION("inclusive_s", sums->inclusive_ns),
        UT_DURATION("exclusive_s", sums->exclusive_ns),
        UT_ONLY_IF(sums->sampled_ns > 0, UT_DURATION("sampled_s", sums->sampled_ns)),
        UT_ONLY_IF(states.kernel_ns > 0, UT_DURATION("kernel_s", states.kernel_ns)),
        UT_ONLY_IF(states.asleep_ns > 0, UT_DURATION("asleep_s", states.asleep_ns)),
        UT_ONLY_IF(states.no_core_ns > 0, UT_DURATION("no_core_s", states.no_core_ns)),
        ut_known_if(is_timed, UT_DURATION("min_s", sums->min_ns)),
        ut_known_if(is_timed, UT_DURATION("max_s", sums->max_ns)));

    for (unsigned i = 0; i < UT_STATISTICS; i++)
        has_io |= ut_statistic(i)->is_file_io && sums->statistics.of[i] > 0;
    for (unsigned i = 0; i < UT_STATISTICS; i++)
        UT_ADD(&fields,
               ut_in_json_if(has_io || !ut_statistic(i)->is_file_io,
                             ut_known_if(!ut_coverage_of(report).is_estimated,
                                         UT_COUNT(ut_statistic(i)->key, sums->statistics.of[i]))));
    return *UT_ADD(
        &fields,
        ut_in_json_if(!report->per_rank,
                      UT_FIELDS("per_rank", UT_DURATION("min_s", sums->spread.min_ns),
                                UT_DURATION("mean_s", ut_row_mean_ns(report, row)),
                                UT_DURATION("max_s", sums->spread.max_ns),
                                UT_ID("slowest_rank", sums->spread.slowest_rank))),
        ut_known_if(has_cost, UT_DURATION("overhead_s", ut_row_overhead_ns(report, row))),
        ut_in_json_if(is_overhead, ut_known_if(has_cost, UT_FLAG("mostly_overhead", is_overhead))),
        ut_in_json_if(sums->throttled, UT_FLAG("throttled", sums->throttled)));
}

/* A metric that was not counted is left out. Of those that share a name, the last one counts. */
struct ut_field ut_path_record(const struct ut_report *report, const struct ut_row *row)
{
    struct ut_field fields = times_of(report, row);
    struct ut_field measured = UT_EMPTY("metrics", RECORD), derived = UT_EMPTY("derived", RECORD);

    UT_FOR_EACH(column, report->columns) {
        struct ut_metric_values values = ut_metric_values_of(report, column, row);

        if (!isnan(values.inclusive))
            ut_field_set(column->kind == UT_COLUMN_DERIVED ? &derived : &measured,
                         UT_FIELDS(column->name,
                                   ut_field_metric("inclusive", column, values.inclusive),
                                   ut_field_metric("exclusive", column, values.exclusive),
                                   ut_in_json_if(values.is_partial, UT_FLAG("partial", true))));
    }
    return *UT_ADD(&fields, ut_in_json_if(measured.count > 0, measured),
                   ut_in_json_if(derived.count > 0, derived));
}

void ut_path_rows_open(struct ut_path_rows *rows, const struct ut_report *whole,
                       const struct ut_extract *extract, bool per_rank)
{
    *rows = (struct ut_path_rows){ .whole = whole, .extract = extract, .per_rank = per_rank };
    ut_path_names_open(&rows->names, whole);
    if (per_rank || extract)
        ut_rank_sums_open(&rows->sums, whole);
    else
        rows->report = whole;
}

/* Adds up the next rank that is wanted, or all of them. False if there is none. */
static bool sum_next_ranks(struct ut_path_rows *rows)
{
    const struct ut_profile *profile = rows->whole->profile;
    struct ut_ids locations = { 0 };

    for (; rows->next_location < profile->locations.count; rows->next_location++) {
        uint32_t rank = profile->locations.items[rows->next_location].rank;

        if (rows->per_rank && locations.count > 0 &&
            rank != profile->locations.items[UT_LAST(locations)].rank)
            break;
        if (!rows->extract || ut_extract_has_rank(rows->extract, rank))
            *UT_APPEND(&locations) = rows->next_location;
    }
    if (locations.count == 0)
        return false;
    ut_rank_sums_add_up(&rows->sums, &locations);
    rows->sums.report.per_rank = rows->per_rank;
    rows->report = &rows->sums.report;
    rows->next_row = 0;
    UT_VECTOR_FREE(&locations);
    return true;
}

bool ut_path_rows_next(struct ut_path_rows *rows)
{
    while (!rows->report || rows->next_row == rows->report->count) {
        if (rows->report == rows->whole || !sum_next_ranks(rows))
            return false;
    }
    rows->row = &rows->report->rows[rows->next_row++];
    rows->id = rows->report->row_numbers[rows->row->index] - 1;
    return true;
}

void ut_path_rows_close(struct ut_path_rows *rows)
{
    ut_rank_sums_close(&rows->sums);
    ut_path_names_close(&rows->names);
}

struct record_stream {
    struct ut_row_stream stream;
    struct ut_path_rows rows;
};

static bool next_record(struct ut_row_stream *self, struct ut_field *record)
{
    struct ut_path_rows *rows = &((struct record_stream *)self)->rows;

    if (!ut_path_rows_next(rows))
        return false;
    *record = ut_path_record(rows->report, rows->row);
    UT_ADD(record, ut_field_text("path", ut_path_name(&rows->names, rows->id)));
    return true;
}

static void close_records(struct ut_row_stream *self)
{
    ut_path_rows_close(&((struct record_stream *)self)->rows);
}

struct ut_field ut_path_records_per_rank(const char *key, const struct ut_report *report)
{
    struct record_stream *records = UT_NEW(struct record_stream, 0);

    records->stream = (struct ut_row_stream){ next_record, close_records };
    ut_path_rows_open(&records->rows, report, NULL, true);
    return UT_STREAM(key, &records->stream);
}

#define DESCRIPTION(type, ...)                                                                     \
    {                                                                                              \
        UT_FIELD_##type, UT_PATH_DESCRIPTION, .heading = __VA_ARGS__                               \
    }
#define FIGURE(type, ...)                                                                          \
    {                                                                                              \
        UT_FIELD_##type, UT_PATH_FIGURE, .heading = __VA_ARGS__                                    \
    }
#define SPREAD(type, ...)                                                                          \
    {                                                                                              \
        UT_FIELD_##type, UT_PATH_SPREAD, .heading = __VA_ARGS__                                    \
    }

/* Scripts rely on the order of the CSV's columns. Those below come first, and then the statistics
 * that are not among them. */
/* clang-format off */
static const struct ut_path_column listed_columns[] = {
    DESCRIPTION(ID, "id"), DESCRIPTION(ID, "parent"), DESCRIPTION(COUNT, "depth"),
    DESCRIPTION(TEXT, "name"), DESCRIPTION(TEXT, "file"), DESCRIPTION(COUNT, "line"),
    FIGURE(COUNT, "visits"), FIGURE(DURATION, "inclusive_s"), FIGURE(DURATION, "exclusive_s"),
    FIGURE(DURATION, "min_s"), FIGURE(DURATION, "max_s"),
    FIGURE(COUNT, "bytes_sent"), FIGURE(COUNT, "bytes_received"),
    SPREAD(DURATION, "rank_min_s", "per_rank.min_s"),
    SPREAD(DURATION, "rank_mean_s", "per_rank.mean_s"),
    SPREAD(DURATION, "rank_max_s", "per_rank.max_s"),
    SPREAD(ID, "slowest_rank", "per_rank.slowest_rank"),
    FIGURE(FLAG, "throttled"), FIGURE(COUNT, "bytes_read"), FIGURE(COUNT, "bytes_written"),
    DESCRIPTION(TEXT, "site_function", "site.function"),
    DESCRIPTION(TEXT, "site_place", "site.address"), DESCRIPTION(COUNT, "site_line", "site.line"),
    FIGURE(DURATION, "overhead_s"), FIGURE(FLAG, "mostly_overhead"), FIGURE(DURATION, "sampled_s"),
};
/* clang-format on */
enum { LISTED_STATISTICS = UT_BYTES_WRITTEN + 1 };

void ut_path_columns_add(struct ut_path_columns *columns, unsigned groups)
{
    for (size_t i = 0; i < UT_COUNT_OF(listed_columns); i++) {
        if (listed_columns[i].group & groups)
            *UT_APPEND(columns) = listed_columns[i];
    }
    for (unsigned i = LISTED_STATISTICS; i < UT_STATISTICS && groups & UT_PATH_FIGURE; i++)
        *UT_APPEND(columns) = (struct ut_path_column)FIGURE(COUNT, ut_statistic(i)->key);
}

struct ut_field ut_path_cells(const struct ut_path_rows *rows,
                              const struct ut_path_columns *columns)
{
    struct ut_field fields = times_of(rows->report, rows->row), cells = UT_EMPTY(NULL, LIST);

    UT_FOR_EACH(column, *columns)
        UT_ADD(&cells, ut_field_copy(&fields, column->key ? column->key : column->heading));
    ut_field_free(&fields);
    return cells;
}
