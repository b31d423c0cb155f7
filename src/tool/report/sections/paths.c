/* The call paths with their times and metrics; with --flat, the regions. */
#include "base/short_names.h"
#include "tool/report/sections/sections.h"
#include "tool/tracks/calls.h"

#include <math.h>

enum { MOST_PAGE_METRICS = 24 };

static struct ut_field value_of(const char *key, const struct ut_metric_column *column,
                                long double value)
{
    return ut_column_is_integer(column) ? UT_INTEGER(key, value) : UT_REAL(key, value);
}

static struct ut_field make_metric(const struct ut_report *report, size_t index)
{
    const struct ut_metric *metric = &report->profile->metrics.items[index];

    return UT_FIELDS(NULL, ut_field_text("name", metric->name),
                     ut_known_if(*metric->unit, ut_field_text("unit", metric->unit)),
                     ut_field_text("source", metric->type == UT_METRIC_EVENT ? "papi" : "program"),
                     ut_field_scope(metric->quantity));
}

/* All fields of a row but its metrics. */
static struct ut_field times_of(const struct ut_report *report, size_t index)
{
    const struct ut_row *row = &report->rows[index];
    const struct ut_sums *sums = row->sums;
    bool is_timed = sums->min_ns <= sums->max_ns, has_cost = report->profile->cost.is_known;
    bool is_overhead = ut_row_is_mostly_overhead(report, row);
    bool has_io = false;
    struct ut_thread_states states = sums->states;
    struct ut_field fields = UT_FIELDS(
        NULL, UT_ID("id", index), UT_ID("parent", row->parent),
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
        UT_ADD(&fields, ut_in_json_if(has_io || !ut_statistic(i)->is_file_io,
                                      UT_COUNT(ut_statistic(i)->key, sums->statistics.of[i])));
    return *UT_ADD(
        &fields,
        UT_FIELDS("per_rank", UT_DURATION("min_s", sums->spread.min_ns),
                  UT_DURATION("mean_s", ut_row_mean_ns(report, row)),
                  UT_DURATION("max_s", sums->spread.max_ns),
                  UT_ID("slowest_rank", sums->spread.slowest_rank)),
        ut_known_if(has_cost, UT_DURATION("overhead_s", ut_row_overhead_ns(report, row))),
        ut_in_json_if(is_overhead, ut_known_if(has_cost, UT_FLAG("mostly_overhead", is_overhead))),
        ut_in_json_if(sums->throttled, UT_FLAG("throttled", sums->throttled)));
}

/* A metric that was not counted is left out. Of those that share a name, the last one counts. */
static struct ut_field make_path(const struct ut_report *report, size_t index)
{
    struct ut_field fields = times_of(report, index);
    struct ut_field measured = UT_EMPTY("metrics", RECORD), derived = UT_EMPTY("derived", RECORD);

    UT_FOR_EACH(column, report->columns) {
        struct ut_metric_values values = ut_metric_values_of(report, column, &report->rows[index]);

        if (!isnan(values.inclusive))
            ut_field_set(column->kind == UT_COLUMN_DERIVED ? &derived : &measured,
                         UT_FIELDS(column->name, value_of("inclusive", column, values.inclusive),
                                   value_of("exclusive", column, values.exclusive),
                                   ut_in_json_if(values.is_partial, UT_FLAG("partial", true))));
    }
    return *UT_ADD(&fields, ut_in_json_if(measured.count > 0, measured),
                   ut_in_json_if(derived.count > 0, derived));
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    UT_ADD(fields, UT_TABLE("metrics", report->profile->metrics.count, make_metric),
           UT_TABLE("paths", report->count, make_path));
}

/* Scripts rely on the order of the CSV's columns. Those below come first, then the statistics that
 * are not among them, and then the metrics. Each heading is the key of its field, unless another
 * follows it. */
/* clang-format off */
static const char *const csv_columns[][2] = {
    { "id" }, { "parent" }, { "depth" }, { "name" }, { "file" }, { "line" }, { "visits" },
    { "inclusive_s" }, { "exclusive_s" }, { "min_s" }, { "max_s" }, { "bytes_sent" },
    { "bytes_received" }, { "rank_min_s", "per_rank.min_s" }, { "rank_mean_s", "per_rank.mean_s" },
    { "rank_max_s", "per_rank.max_s" }, { "slowest_rank", "per_rank.slowest_rank" },
    { "throttled" }, { "bytes_read" }, { "bytes_written" }, { "site_function", "site.function" },
    { "site_place", "site.address" }, { "site_line", "site.line" }, { "overhead_s" },
    { "mostly_overhead" }, { "sampled_s" },
};
/* clang-format on */
enum { LISTED_STATISTICS = UT_BYTES_WRITTEN + 1 };

static struct ut_field csv_headings(const struct ut_report *report)
{
    struct ut_field cells = UT_EMPTY(NULL, LIST);

    for (size_t i = 0; i < UT_COUNT_OF(csv_columns); i++)
        UT_ADD(&cells, ut_field_text(NULL, csv_columns[i][0]));
    for (unsigned i = LISTED_STATISTICS; i < UT_STATISTICS; i++)
        UT_ADD(&cells, ut_field_text(NULL, ut_statistic(i)->key));
    UT_FOR_EACH(column, report->columns)
        UT_ADD(&cells, ut_field_printf(NULL, "%s inclusive", column->name),
               ut_field_printf(NULL, "%s exclusive", column->name));
    return cells;
}

static struct ut_field csv_line(const struct ut_report *report, size_t line)
{
    if (line == 0 || line > report->count)
        return line == 0 ? csv_headings(report) : UT_NULL(NULL);

    const struct ut_row *row = &report->rows[line - 1];
    struct ut_field fields = times_of(report, line - 1), cells = UT_EMPTY(NULL, LIST);

    for (size_t i = 0; i < UT_COUNT_OF(csv_columns); i++)
        UT_ADD(&cells, ut_field_copy(&fields, csv_columns[i][csv_columns[i][1] != NULL]));
    for (unsigned i = LISTED_STATISTICS; i < UT_STATISTICS; i++)
        UT_ADD(&cells, ut_field_copy(&fields, ut_statistic(i)->key));
    UT_FOR_EACH(column, report->columns) {
        struct ut_metric_values values = ut_metric_values_of(report, column, row);

        UT_ADD(&cells, value_of(NULL, column, values.inclusive),
               value_of(NULL, column, values.exclusive));
    }
    ut_field_free(&fields);
    return cells;
}

static struct ut_field where_of(const struct ut_report *report, const struct ut_row *row)
{
    const struct ut_site *site = row->site ? ut_site_in_program(report->profile, row->site) : NULL;
    const char *file = site ? site->place : ut_row_file(row);
    uint32_t line = site ? site->line : row->region->line;
    struct ut_bytes text = { 0 };

    if (file && line > 0)
        ut_bytes_printf(&text, "%s:%" PRIu32, basename(file), line);
    else if (site)
        ut_text_put_cut(&text, ut_short_name(site->function), UT_LONGEST_PAGE_NAME / 2);

    struct ut_field where = ut_field_cut("where", ut_bytes_text(&text), UT_LONGEST_PAGE_NAME);

    ut_bytes_free(&text);
    return where;
}

static struct ut_field place_of(const struct ut_report *report, const struct ut_row *row)
{
    const struct ut_profile *profile = report->profile;
    const struct ut_site *site = row->site ? ut_site_in_program(profile, row->site) : NULL;

    if (site && site->line > 0)
        return UT_COUNT("place", UT_PLACE_OF_SITE(site - profile->sites.items));
    return ut_known_if(ut_row_file(row) && row->region->line > 0,
                       UT_COUNT("place", UT_PLACE_OF_REGION(row->region - profile->regions.items)));
}

/* A function's own name, if that is shorter than the whole. */
static struct ut_field label_of(const char *name)
{
    struct ut_bytes label = { 0 };

    ut_put_name(&label, name);

    bool is_shorter = label.size < strlen(name);

    return ut_known_if(is_shorter, ut_field_take("label", &label));
}

/* The profile's exclusive time over the trace's. It is above 1 for a function that is seen only in
 * the gaps between calls that samples fall into, and below 1 for those that it is called by. */
static double weight_of(const struct ut_report *report, uint32_t path)
{
    uint64_t traced_ns = report->tracks ? report->tracks->own_ns.items[path] : 0;

    return traced_ns == 0 ? 1
                          : (double)report->analysis->profile->paths.items[path].sums.exclusive_ns /
                                (double)traced_ns;
}

struct trace_times {
    uint64_t waiting_ns, critical_ns;
};

/* Inclusive times by row. One further entry takes what belongs to no row. */
static struct trace_times *sum_trace_times(const struct ut_report *report)
{
    struct trace_times *sums = UT_NEW(struct trace_times, report->count);

    UT_FOR_EACH(wait, report->analysis->waits)
        sums[UT_MIN(ut_report_row_of(report, wait->path), report->count)].waiting_ns += wait->ns;
    UT_FOR_EACH(part, report->analysis->critical)
        sums[UT_MIN(ut_report_row_of(report, part->path), report->count)].critical_ns += part->ns;
    for (uint32_t i = report->count; i-- > 0;) {
        sums[UT_MIN(report->rows[i].parent, report->count)].waiting_ns += sums[i].waiting_ns;
        sums[UT_MIN(report->rows[i].parent, report->count)].critical_ns += sums[i].critical_ns;
    }
    return sums;
}

/* A list, to keep the page small. The keys of its values are written once for all rows. */
static struct ut_field page_row(const struct ut_report *report, const struct ut_row *row,
                                struct trace_times times)
{
    const struct ut_sums *sums = row->sums;
    uint32_t parent = row->parent == UT_NO_PARENT ? UT_NONE : report->page_rows[row->parent];
    struct ut_field metrics = UT_EMPTY("metrics", LIST);

    for (size_t i = 0; i < UT_MIN(report->columns.count, MOST_PAGE_METRICS); i++)
        UT_ADD(&metrics,
               value_of(NULL, &report->columns.items[i],
                        ut_metric_values_of(report, &report->columns.items[i], row).inclusive));
    return UT_LIST(
        NULL, UT_ID("parent", parent), ut_page_name("name", row->region->name),
        label_of(row->region->name), where_of(report, row), place_of(report, row),
        UT_COUNT("kind", ut_kind_of_activity(report->time.paths[row->index].activity)),
        UT_FLAG("isFrame", ut_region_is_frame(row->region)),
        UT_FLAG("isOverlay", row->depth == 0 && ut_root_order(row->region->name) >
                                                    ut_root_order(UT_THREAD_ROOT_NAME)),
        UT_DURATION("idle", sums->idle_ns), UT_REAL("weight", weight_of(report, row->index)),
        UT_COUNT("calls", sums->visits),
        ut_known_if(ut_row_has_inclusive(row), UT_DURATION("inclusive", sums->inclusive_ns)),
        ut_known_if(ut_row_has_exclusive(row), UT_DURATION("exclusive", sums->exclusive_ns)),
        UT_DURATION("waiting", times.waiting_ns), UT_DURATION("critical", times.critical_ns),
        UT_DURATION("least", sums->spread.min_ns), UT_DURATION("mean", ut_row_mean_ns(report, row)),
        UT_DURATION("most", sums->spread.max_ns), UT_ID("slowest", sums->spread.slowest_rank),
        UT_INTEGER("bytes", ut_statistics_moved_bytes(&sums->statistics)),
        UT_FLAG("isThrottled", sums->throttled),
        UT_FLAG("isOverhead", ut_row_is_mostly_overhead(report, row)),
        UT_DURATION("sampled", sums->sampled_ns), metrics);
}

static void page_data(const struct ut_report *report, struct ut_field *data)
{
    struct ut_field rows = UT_EMPTY("rows", LIST), names = UT_EMPTY("columns", LIST);
    struct ut_field keys = UT_EMPTY("rowKeys", LIST);
    struct trace_times *times = sum_trace_times(report);

    /* A row that the page leaves out has the number of one before it. */
    for (uint32_t i = 0; i < report->count; i++) {
        if (report->page_rows[i] == rows.count)
            UT_ADD(&rows, page_row(report, &report->rows[i], times[i]));
    }
    for (size_t i = 0; i < UT_MIN(report->columns.count, MOST_PAGE_METRICS); i++)
        UT_ADD(&names, ut_field_cut(NULL, report->columns.items[i].name, UT_LONGEST_PAGE_NAME));
    for (size_t i = 0; rows.count > 0 && i < rows.items->count; i++)
        UT_ADD(&keys, ut_field_text(NULL, rows.items->items[i].key));
    UT_ADD(data, keys, rows, UT_COUNT("rowCount", report->count), names,
           UT_COUNT("columnCount", report->columns.count));
    free(times);
}

const struct ut_report_section ut_paths_section = { build, .page_data = page_data,
                                                    .lay_out = ut_paths_lay_out,
                                                    .csv_line = csv_line };
