#include "tool/analysis/trace_summary.h"

enum {
    MOST_LANES = 4096,
    MOST_CHANGES = 600000,
    MOST_SERIES = 8192,
    MOST_VALUES = 150000,
    MOST_MESSAGES = 40000,
};

/* Its number from 1, or 0 if there are too many. */
static uint32_t add_line(struct ut_outline_lines *lines, uint32_t location, uint32_t metric,
                         size_t most)
{
    if (lines->lines.count == most) {
        lines->left_out++;
        return 0;
    }
    *UT_APPEND(&lines->lines) = (struct ut_outline_line){ location, metric, { 0 } };
    return (uint32_t)lines->lines.count;
}

/* The start of the first step that sees what begins at `ns`. Each step looks at a random instant in
 * it, since a fixed one would catch a program with a steady beat in the same phase again and again.
 */
static uint64_t step_that_sees(uint32_t location, uint64_t ns, uint64_t step_ns)
{
    uint64_t start = ns & ~(step_ns - 1);

    return ns - start > (ut_key_of(start, step_ns + location) & (step_ns - 1)) ? start + step_ns
                                                                               : start;
}

/* Stores it after `count` points, and gives their new count. The last within a step replaces the
 * others, and a path that does not change is not repeated. */
static size_t put_point(struct ut_outline_line *line, size_t count, struct ut_outline_point point,
                        uint64_t step_ns)
{
    struct ut_outline_point *points = line->points.items;

    point.ns = UT_MAX(step_that_sees(line->location, point.ns, step_ns),
                      count > 0 ? points[count - 1].ns : 0);
    count -= count > 0 && points[count - 1].ns == point.ns;
    if (count > 0 && line->metric == UT_NONE && points[count - 1].path == point.path)
        return count;
    points[count] = point;
    return count + 1;
}

static void thin_out(struct ut_outline_lines *lines)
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

static void add_point(struct ut_outline_lines *lines, uint32_t number,
                      struct ut_outline_point point, size_t most)
{
    struct ut_outline_line *line = &lines->lines.items[number - 1];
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

static bool is_selected(const struct ut_outline *outline, uint32_t index)
{
    const struct ut_trace_location *location = &outline->trace->locations.items[index];

    return ut_selects(outline->selection, location->rank, location->thread);
}

static void start(struct ut_listener *self, const struct ut_trace *trace)
{
    struct ut_outline *outline = (struct ut_outline *)self;

    ut_outline_free(outline);
    *outline = ut_outline_for(outline->extract, outline->selection);
    outline->trace = trace;
    outline->lane_numbers = UT_NEW(uint32_t, trace->locations.count);
    for (uint32_t i = 0; i < trace->locations.count; i++) {
        if (is_selected(outline, i) &&
            ut_location_kind(trace->locations.items[i].kind)->has_call_tree)
            outline->lane_numbers[i] = add_line(&outline->lanes, i, UT_NONE, MOST_LANES);
    }
}

static void take_value(struct ut_outline *outline, uint32_t location,
                       const struct ut_trace_event *event)
{
    uint64_t key = UT_PAIR(location + 1, event->id);
    struct ut_map_slot *slot = ut_map_find(&outline->by_metric, key);

    if (!slot)
        (slot = ut_map_slot(&outline->by_metric, key))->number =
            add_line(&outline->series, location, event->id, MOST_SERIES);
    if (slot->number)
        add_point(&outline->series, (uint32_t)slot->number,
                  (struct ut_outline_point){ event->time, .value = event->value }, MOST_VALUES);
}

static void take_event(struct ut_listener *self, uint32_t location,
                       const struct ut_trace_event *event, uint32_t path)
{
    struct ut_outline *outline = (struct ut_outline *)self;
    const struct ut_extract *extract = outline->extract;

    outline->end_ns = UT_MIN(event->time, extract->to_ns);
    if (event->time > extract->to_ns)
        return;
    if (outline->lane_numbers[location])
        add_point(&outline->lanes, outline->lane_numbers[location],
                  (struct ut_outline_point){ UT_MAX(event->time, extract->from_ns), { path } },
                  MOST_CHANGES);
    if (event->type == UT_TRACE_VALUE && event->time >= extract->from_ns &&
        is_selected(outline, location))
        take_value(outline, location, event);
}

/* By chance, so that no pair of ranks is always the one that is dropped. */
static bool is_kept(const struct ut_outline *outline, const struct ut_message_seen *message)
{
    return ut_key_of(message->received_ns,
                     UT_PAIR(message->from, message->tag) ^ message->sent_ns) %
               outline->one_message_in ==
           0;
}

static void take_message(struct ut_listener *self, const struct ut_message_seen *message)
{
    struct ut_outline *outline = (struct ut_outline *)self;

    if (message->from == UT_NONE || message->to == UT_NONE ||
        !outline->lane_numbers[message->from] || !outline->lane_numbers[message->to] ||
        message->received_ns < outline->extract->from_ns ||
        message->sent_ns > outline->extract->to_ns)
        return;
    outline->messages_seen++;
    if (!is_kept(outline, message) || outline->messages.count == MOST_MESSAGES)
        return;
    *UT_APPEND(&outline->messages) = *message;
    if (outline->messages.count < MOST_MESSAGES)
        return;

    size_t count = 0;

    outline->one_message_in *= 2;
    UT_FOR_EACH(kept, outline->messages) {
        if (is_kept(outline, kept))
            outline->messages.items[count++] = *kept;
    }
    outline->messages.count = count;
}

struct ut_outline ut_outline_for(const struct ut_extract *extract, struct ut_selection selection)
{
    return (struct ut_outline){ { start, take_event, take_message, true },
                                extract,
                                selection,
                                .lanes.step_ns = 1,
                                .series.step_ns = 1,
                                .one_message_in = 1 };
}

static void free_lines(struct ut_outline_lines *lines)
{
    UT_FOR_EACH(line, lines->lines)
        UT_VECTOR_FREE(&line->points);
    UT_VECTOR_FREE(&lines->lines);
}

void ut_outline_free(struct ut_outline *outline)
{
    free_lines(&outline->lanes);
    free_lines(&outline->series);
    free(outline->lane_numbers);
    ut_map_free(&outline->by_metric);
    UT_VECTOR_FREE(&outline->messages);
}
