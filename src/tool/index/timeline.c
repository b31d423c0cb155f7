#include "tool/index/timeline.h"

#include "tool/index/store/changes.h"

enum { BUFFER_BYTES = 1 << 16 };

/* A rate is taken over at least one part in this many of the run. */
enum { MOST_RATES = 1 << 14 };

struct reading {
    bool is_known;
    uint64_t ns;
    double value;
};

/* False for a total that has no rate yet. */
static bool turn_into_rate(struct reading *before, struct ut_trace_event *event, uint64_t least_ns)
{
    struct reading now = { true, event->time, event->value };
    bool has_rate = before->is_known;

    if (has_rate && now.ns - before->ns < least_ns)
        return false;
    if (has_rate) {
        event->value = (now.value - before->value) * 1e9 / (double)(now.ns - before->ns);
        event->since = before->ns;
    }
    *before = now;
    return has_rate;
}

static void show_location(const struct ut_index *index, uint32_t location, const uint32_t *paths,
                          struct ut_listener *listener)
{
    const struct ut_index_location *stored = &index->contents.locations.items[location];
    struct reading *readings = UT_NEW(struct reading, index->trace.metrics.count);
    uint64_t least_ns = ut_index_length_ns(index) / MOST_RATES + 1;
    struct ut_trace_event event = { 0 };
    struct ut_column_reader column;
    struct ut_ids open = { 0 };

    ut_index_read_column(index, location, UT_TIMELINE_COLUMN, BUFFER_BYTES, &column);
    for (struct ut_timeline_entry entry = { 0 }; ut_timeline_take(&column, &entry);) {
        event.time = entry.ns;
        if (entry.type == UT_TIMELINE_ENTER) {
            uint32_t path = *UT_NEXT(&open) = entry.id;

            event.type = UT_TRACE_ENTER;
            event.id = ut_index_paths_of(index, location)[path].region;
            event.source = ut_index_paths_of(index, location)[path].source;
        } else if (entry.type == UT_TIMELINE_VALUE) {
            event.type = UT_TRACE_VALUE;
            event.id = entry.id;
            event.value = entry.value;
            if (index->trace.metrics.items[event.id].is_total &&
                !turn_into_rate(&readings[event.id], &event, least_ns))
                continue;
        } else {
            event.type = entry.type == UT_TIMELINE_LEAVE ? UT_TRACE_LEAVE : UT_TRACE_MARK;
            if (open.count == 0)
                *UT_APPEND(&open) = stored->root;
            else
                open.count--;
        }
        listener->event(listener, location, &event,
                        open.count > 0 ? paths[stored->first_path + UT_LAST(open)] : UT_NONE);
    }
    ut_column_reader_close(&column);
    UT_VECTOR_FREE(&open);
    free(readings);
}

void ut_timeline_show(const struct ut_index *index, const uint32_t *paths,
                      struct ut_listener *listener)
{
    listener->start(listener, &index->trace);
    for (uint32_t i = 0; i < index->trace.locations.count; i++)
        show_location(index, i, paths, listener);
}
