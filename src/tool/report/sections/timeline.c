/* The page's data over time. A line is a flat list: steps since the point before, and a value. */
#include "tool/report/html/html_data.h"

#include <inttypes.h>

static void append(json_t *list, json_int_t number)
{
    json_array_append_new(list, json_integer(number));
}

static json_t *name_of(const struct ut_trace *trace, uint32_t index)
{
    const struct ut_trace_location *location = &trace->locations.items[index];
    const struct ut_location_traits *kind = ut_location_kind(location->kind);
    struct ut_bytes text = { 0 };

    ut_bytes_printf(&text, "rank %" PRIu32, location->rank);
    if (!kind->is_thread && kind->has_call_tree)
        ut_bytes_printf(&text, ", %s", kind->noun);
    else if (kind->is_thread && location->thread > 0)
        ut_bytes_printf(&text, ", %s %" PRIu32, kind->noun, location->thread);
    return ut_json_text(&text);
}

static json_t *points_of(const struct ut_report *report, const struct ut_summary_line *line,
                         uint64_t step_ns, const uint32_t *places)
{
    json_t *list = json_array();
    uint64_t before = 0;

    UT_FOR_EACH(point, line->points) {
        append(list, (json_int_t)((point->ns - before) / step_ns));
        before = point->ns;
        if (!places) {
            json_array_append_new(list, ut_json_real_if(true, point->value));
            continue;
        }

        uint32_t row = ut_report_row_of(report, (uint32_t)point->path);

        append(list, row == UT_NONE || places[row] == UT_NONE ? -1 : (json_int_t)places[row]);
    }
    return list;
}

static json_t *messages_of(const struct ut_trace_summary *summary)
{
    json_t *list = json_array();

    UT_FOR_EACH(message, summary->messages) {
        append(list, summary->line_numbers[message->from] - 1);
        append(list, summary->line_numbers[message->to] - 1);
        append(list, (json_int_t)message->sent_ns);
        append(list, (json_int_t)message->received_ns - (json_int_t)message->sent_ns);
    }
    return list;
}

json_t *ut_html_timeline(const struct ut_report *report, const uint32_t *places)
{
    const struct ut_trace_summary *summary = report->summary;
    json_t *lanes = json_array();

    UT_FOR_EACH(line, summary->paths.lines)
        json_array_append_new(
            lanes, json_pack("{so so}", "name", name_of(summary->trace, line->location), "points",
                             points_of(report, line, summary->paths.step_ns, places)));
    /* clang-format off */
    return json_pack("{sI sI sI so sI so sI}",
        "fromNs", (json_int_t)summary->extract->from_ns,
        "toNs", (json_int_t)summary->end_ns,
        "stepNs", (json_int_t)summary->paths.step_ns,
        "lanes", lanes,
        "lanesLeftOut", (json_int_t)summary->paths.left_out,
        "messages", messages_of(summary),
        "messageCount", (json_int_t)summary->messages_seen);
    /* clang-format on */
}

json_t *ut_html_counters(const struct ut_report *report)
{
    const struct ut_trace_summary *summary = report->summary;
    json_t *series = json_array(), *metrics = json_object();

    UT_FOR_EACH(line, summary->series.lines) {
        const struct ut_trace_metric *metric = &summary->trace->metrics.items[line->metric];
        char key[16];

        snprintf(key, sizeof key, "%" PRIu32, line->metric);
        json_object_set_new(metrics, key,
                            json_pack("{so so sb}", "name", ut_html_name(metric->name), "unit",
                                      ut_html_name(metric->unit), "isRate", metric->is_total));
        json_array_append_new(series,
                              json_pack("{ss sI so so}", "metric", key, "location",
                                        (json_int_t)line->location, "name",
                                        name_of(summary->trace, line->location), "points",
                                        points_of(report, line, summary->series.step_ns, NULL)));
    }
    return json_pack("{so so sI sI}", "metrics", metrics, "series", series, "stepNs",
                     (json_int_t)summary->series.step_ns, "seriesLeftOut",
                     (json_int_t)summary->series.left_out);
}
