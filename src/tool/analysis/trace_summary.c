#include "tool/analysis/trace_summary.h"

enum {
    MOST_LOCATIONS = 4096,
    MOST_CHANGES = 600000,
    MOST_SERIES = 8192,
    MOST_VALUES = 150000,
    MOST_MESSAGES = 40000,
};

/* Returns the number of the line plus 1, or 0 if there are too many. */
static uint32_t add_line(struct ut_summary_lines *lines, uint32_t location, uint32_t metric,
                         size_t most)
{
    if (lines->lines.count == most) {
        lines->left_out++;
        return 0;
    }
    *UT_APPEND(&lines->lines) = (struct ut_summary_line){ location, metric, { 0 } };
    return (uint32_t)lines->lines.count;
}

/* The start of the first step that sees what begins at `ns`. Each step looks at a random instant in
 * it, since a fixed one would always catch a program with a steady beat in the same phase. */
static uint64_t step_that_sees(uint32_t location, uint64_t ns, uint64_t step_ns)
{
    uint64_t start = ns & ~(step_ns - 1);

    return ns - start > (ut_key_of(start, step_ns + location) & (step_ns - 1)) ? start + step_ns
                                                                               : start;
}

/* Stores the point after `count` points, and gives their new count. The last within a step replaces
 * the others, and a path that does not change is not repeated. */
static size_t put_point(struct ut_summary_line *line, size_t count, struct ut_summary_point point,
                        uint64_t step_ns)
{
    struct ut_summary_point *points = line->points.items;

    point.ns = UT_MAX(step_that_sees(line->location, point.ns, step_ns),
                      count > 0 ? points[count - 1].ns : 0);
    count -= count > 0 && points[count - 1].ns == point.ns;
    if (count > 0 && line->metric == UT_NONE && points[count - 1].path == point.path)
        return count;
    points[count] = point;
    return count + 1;
}

static void thin_out(struct ut_summary_lines *lines)
{
    lines->step_ns *= 2;
    lines->points = 0;
    UT_FOR_EACH(line, lines->lines) {
        size_t count = 0;

        UT_FOR_EACH(point, line->points)
            count = put_point(line, count, *point, lines->step_ns);
        line->points.count = count;
        lines->points += count;
    }
}

static void add_point(struct ut_summary_lines *lines, uint32_t number,
                      struct ut_summary_point point, size_t most)
{
    struct ut_summary_line *line = &lines->lines.items[number - 1];
    size_t before = line->points.count;

    if (before == line->points.capacity)
        UT_APPEND(&line->points);

    size_t count = put_point(line, before, point, lines->step_ns);

    line->points.count = count;
    lines->points += count - before;
    if (UT_LIKELY(lines->points <= most))
        return;
    while (lines->points > most * 3 / 4)
        thin_out(lines);
}

static bool is_selected(const struct ut_trace_summary *summary, uint32_t index)
{
    const struct ut_trace_location *location = &summary->trace->locations.items[index];

    return ut_selects(summary->selection, location->rank, location->process, location->thread);
}

static void start(struct ut_listener *self, const struct ut_trace *trace)
{
    struct ut_trace_summary *summary = (struct ut_trace_summary *)self;

    summary->trace = trace;
    summary->line_numbers = UT_NEW(uint32_t, trace->locations.count);
    for (uint32_t i = 0; i < trace->locations.count; i++) {
        if (is_selected(summary, i) &&
            ut_location_kind(trace->locations.items[i].kind)->has_call_tree)
            summary->line_numbers[i] = add_line(&summary->paths, i, UT_NONE, MOST_LOCATIONS);
    }
}

static void take_value(struct ut_trace_summary *summary, uint32_t location,
                       const struct ut_trace_event *event)
{
    uint64_t key = UT_PAIR(location + 1, event->id);
    struct ut_map_slot *slot = ut_map_find(&summary->by_metric, key);

    if (!slot)
        (slot = ut_map_slot(&summary->by_metric, key))->number =
            add_line(&summary->series, location, event->id, MOST_SERIES);
    if (slot->number)
        add_point(&summary->series, (uint32_t)slot->number,
                  (struct ut_summary_point){ event->time, .value = event->value }, MOST_VALUES);
}

static void take_event(struct ut_listener *self, uint32_t location,
                       const struct ut_trace_event *event, uint32_t path)
{
    struct ut_trace_summary *summary = (struct ut_trace_summary *)self;
    const struct ut_extract *extract = summary->extract;

    summary->end_ns = UT_MAX(summary->end_ns, UT_MIN(event->time, extract->to_ns));
    if (event->time > extract->to_ns)
        return;
    if (summary->line_numbers[location])
        add_point(&summary->paths, summary->line_numbers[location],
                  (struct ut_summary_point){ UT_MAX(event->time, extract->from_ns), { path } },
                  MOST_CHANGES);
    if (event->type == UT_TRACE_VALUE && event->time >= extract->from_ns &&
        is_selected(summary, location))
        take_value(summary, location, event);
}

/* The choice is random, so that no pair of ranks is always the one that is dropped. */
static bool is_kept(const struct ut_trace_summary *summary, const struct ut_message_seen *message)
{
    return ut_key_of(message->received_ns,
                     UT_PAIR(message->from, message->tag) ^ message->sent_ns) %
               summary->one_message_in ==
           0;
}

static void take_message(struct ut_listener *self, const struct ut_message_seen *message)
{
    struct ut_trace_summary *summary = (struct ut_trace_summary *)self;

    if (message->from == UT_NONE || message->to == UT_NONE ||
        !summary->line_numbers[message->from] || !summary->line_numbers[message->to] ||
        message->received_ns < summary->extract->from_ns ||
        message->sent_ns > summary->extract->to_ns)
        return;
    summary->messages_seen++;
    if (!is_kept(summary, message) || summary->messages.count == MOST_MESSAGES)
        return;
    *UT_APPEND(&summary->messages) = *message;
    if (summary->messages.count < MOST_MESSAGES)
        return;

    size_t count = 0;

    summary->one_message_in *= 2;
    UT_FOR_EACH(kept, summary->messages) {
        if (is_kept(summary, kept))
            summary->messages.items[count++] = *kept;
    }
    summary->messages.count = count;
}

struct ut_trace_summary ut_trace_summary_for(const struct ut_extract *extract,
                                             struct ut_selection selection)
{
    struct ut_trace_summary summary = { { start, take_event, take_message },
                                        extract,
                                        .selection = selection };

    summary.paths.step_ns = summary.series.step_ns = summary.one_message_in = 1;
    return summary;
}

static void free_lines(struct ut_summary_lines *lines)
{
    UT_FOR_EACH(line, lines->lines)
        UT_VECTOR_FREE(&line->points);
    UT_VECTOR_FREE(&lines->lines);
}

void ut_trace_summary_free(struct ut_trace_summary *summary)
{
    free_lines(&summary->paths);
    free_lines(&summary->series);
    free(summary->line_numbers);
    ut_map_free(&summary->by_metric);
    UT_VECTOR_FREE(&summary->messages);
}
