/* The call paths with their times and metrics; with --flat, the regions. */
#include "base/short_names.h"
#include "tool/report/sections/paths_rows.h"
#include "tool/report/sections/sections.h"
#include "tool/tracks/calls.h"

enum { MOST_PAGE_METRICS = 24 };

static struct ut_field make_metric(const struct ut_report *report, size_t index)
{
    const struct ut_metric *metric = &report->profile->metrics.items[index];

    return UT_FIELDS(NULL, ut_field_text("name", metric->name),
                     ut_known_if(*metric->unit, ut_field_text("unit", metric->unit)),
                     ut_field_text("source", metric->type == UT_METRIC_EVENT ? "papi" : "program"),
                     ut_field_scope(metric->quantity));
}

static struct ut_field make_path(const struct ut_report *report, size_t index)
{
    return ut_path_record(report, &report->rows[index]);
}

static void build(const struct ut_report *report, struct ut_field *fields)
{
    UT_ADD(fields, UT_TABLE("metrics", report->profile->metrics.count, make_metric),
           report->per_rank ? ut_path_records_per_rank("paths", report)
                            : UT_TABLE("paths", report->count, make_path));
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
        UT_ADD(
            &metrics,
            ut_field_metric(NULL, &report->columns.items[i],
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
                                                    .lay_out = ut_paths_lay_out };
