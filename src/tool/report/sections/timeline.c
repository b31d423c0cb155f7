/* The page's charts over time: the call paths of each location, messages and counters. */
#include "tool/report/sections/sections.h"

static struct ut_field name_of(const struct ut_trace *trace, uint32_t index)
{
    const struct ut_trace_location *location = &trace->locations.items[index];
    const struct ut_location_traits *kind = ut_location_kind(location->kind);
    struct ut_bytes text = { 0 };

    ut_bytes_printf(&text, "rank %" PRIu32, location->rank);
    if (location->process > 0)
        ut_bytes_printf(&text, ", process %" PRIu32, location->process);
    if (!kind->is_thread && kind->has_call_tree)
        ut_bytes_printf(&text, ", %s", kind->noun);
    else if (kind->is_thread && location->thread > 0)
        ut_bytes_printf(&text, ", %s %" PRIu32, kind->noun, location->thread);
    return ut_field_take("name", &text);
}

/* A flat list with two numbers for each point: the steps since the point before, and its value. The
 * value of a call path is its row on the page, or -1. */
static struct ut_field points_of(const struct ut_report *report, const struct ut_summary_line *line,
                                 uint64_t step_ns)
{
    struct ut_field list = UT_EMPTY("points", LIST);
    uint64_t before = 0;

    UT_FOR_EACH(point, line->points) {
        UT_ADD(&list, UT_COUNT(NULL, (point->ns - before) / step_ns),
               line->metric == UT_NONE
                   ? UT_INTEGER(NULL, (int32_t)ut_report_page_row_of(report, point->path))
                   : UT_REAL(NULL, point->value));
        before = point->ns;
    }
    return list;
}

static struct ut_field make_lane(const struct ut_report *report, size_t index)
{
    const struct ut_trace_summary *summary = report->summary;
    const struct ut_summary_line *line = &summary->paths.lines.items[index];

    return UT_FIELDS(NULL, name_of(summary->trace, line->location),
                     points_of(report, line, summary->paths.step_ns));
}

static struct ut_field timeline_of(const struct ut_trace_summary *summary)
{
    struct ut_field messages = UT_EMPTY("messages", LIST);

    UT_FOR_EACH(message, summary->messages)
        UT_ADD(&messages, UT_COUNT(NULL, summary->line_numbers[message->from] - 1),
               UT_COUNT(NULL, summary->line_numbers[message->to] - 1),
               UT_COUNT(NULL, message->sent_ns),
               UT_INTEGER(NULL, (int64_t)(message->received_ns - message->sent_ns)));
    return UT_FIELDS("timeline", UT_COUNT("fromNs", summary->extract->from_ns),
                     UT_COUNT("toNs", summary->end_ns), UT_COUNT("stepNs", summary->paths.step_ns),
                     UT_TABLE("lanes", summary->paths.lines.count, make_lane),
                     UT_COUNT("lanesLeftOut", summary->paths.left_out), messages,
                     UT_COUNT("messageCount", summary->messages_seen));
}

static struct ut_field counters_of(const struct ut_report *report)
{
    const struct ut_trace_summary *summary = report->summary;
    struct ut_field series = UT_EMPTY("series", LIST);

    UT_FOR_EACH(line, summary->series.lines) {
        const struct ut_trace_metric *metric = &summary->trace->metrics.items[line->metric];
        struct ut_field about =
            UT_FIELDS("about", ut_field_cut("name", metric->name, UT_LONGEST_PAGE_NAME),
                      ut_field_cut("unit", metric->unit, UT_LONGEST_PAGE_NAME),
                      UT_FLAG("isRate", metric->is_total));

        UT_ADD(&series,
               UT_FIELDS(NULL, ut_field_printf("metric", "%" PRIu32, line->metric), about,
                         UT_ID("location", line->location), name_of(summary->trace, line->location),
                         points_of(report, line, summary->series.step_ns)));
    }
    return UT_FIELDS("counters", series, UT_COUNT("stepNs", summary->series.step_ns),
                     UT_COUNT("seriesLeftOut", summary->series.left_out));
}

static void page_data(const struct ut_report *report, struct ut_field *data)
{
    if (report->is_analysed)
        UT_ADD(data, UT_FIELDS("analysis", timeline_of(report->summary), counters_of(report)));
}

const struct ut_report_section ut_timeline_section = { .page_data = page_data };
