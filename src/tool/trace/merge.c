#include "tool/trace/merge.h"

/* The streams share these, down to a least amount for each. */
enum { ALL_EVENTS = 1 << 17, FEWEST_EVENTS = UT_LOOKAHEAD + 32 };
enum {
    ALL_BUFFERS_BYTES = 8 << 20,
    LARGEST_BUFFER_BYTES = 128 << 10,
    SMALLEST_BUFFER_BYTES = 2048
};

static struct ut_merge_head head_of(const struct ut_merge *merge, uint32_t index)
{
    const struct ut_stream *stream = &merge->streams[index];
    const struct ut_trace_event *event = &stream->events[stream->next];

    return (struct ut_merge_head){ event->time, index,
                                   event->type == UT_TRACE_TEAM      ? event->id + 1
                                   : event->type == UT_TRACE_ACQUIRE ? UINT32_MAX
                                                                     : 0 };
}

/* A coarse clock may give a fork and its workers' beginnings one time. The fork comes first, and an
 * outer team, which has the lower id, before an inner one. A lock is taken last, since it must
 * have been released. */
static bool is_before(struct ut_merge_head one, struct ut_merge_head other)
{
    return UT_LIKELY(one.ticks != other.ticks) ? one.ticks < other.ticks : one.order < other.order;
}

static void sink(struct ut_merge *merge, uint32_t place)
{
    struct ut_merge_head *heap = merge->heap, head = heap[place];

    for (uint32_t child; (child = 2 * place + 1) < merge->live; place = child) {
        child += child + 1 < merge->live && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], head))
            break;
        heap[place] = heap[child];
    }
    heap[place] = head;
}

void ut_merge_open(struct ut_merge *merge, struct ut_trace *view, uint32_t first, uint32_t count,
                   const uint32_t *flaws, bool keeps_files_open)
{
    struct ut_reading reading = { UT_MAX(UT_MIN(ALL_BUFFERS_BYTES / count, LARGEST_BUFFER_BYTES),
                                         SMALLEST_BUFFER_BYTES),
                                  keeps_files_open };

    *merge = (struct ut_merge){
        .streams = UT_NEW(struct ut_stream, count),
        .heap = UT_NEW(struct ut_merge_head, count),
        .count = count,
        .at_once = UT_MAX(UT_MIN(ALL_EVENTS / count, UT_EVENTS_AT_ONCE), FEWEST_EVENTS),
        .first_ticks = UINT64_MAX,
    };
    for (uint32_t i = 0; i < count; i++) {
        struct ut_stream *stream = &merge->streams[i];

        ut_stream_open(stream, view, first + i, reading, flaws ? flaws[first + i] : UT_FILE_SOUND);
        ut_stream_fill(stream, merge->at_once);
        if (stream->count > 0) {
            merge->heap[merge->live++] = head_of(merge, i);
            merge->first_ticks = UT_MIN(merge->first_ticks, stream->events->time);
        }
    }
    for (uint32_t place = merge->live; place-- > 0;)
        sink(merge, place);
}

static uint32_t end_of_ready(const struct ut_stream *stream)
{
    return stream->count - (ut_stream_has_more(stream) ? UT_LOOKAHEAD : 0);
}

static void replace_top(struct ut_merge *merge)
{
    struct ut_stream *stream = &merge->streams[merge->heap->stream];

    if (stream->next == end_of_ready(stream) && ut_stream_has_more(stream))
        ut_stream_fill(stream, merge->at_once);
    if (stream->next < stream->count)
        *merge->heap = head_of(merge, merge->heap->stream);
    else
        *merge->heap = merge->heap[--merge->live];
    sink(merge, 0);
}

bool ut_merge_next(struct ut_merge *merge, struct ut_event_run *run)
{
    if (merge->has_given)
        replace_top(merge);
    if (!(merge->has_given = merge->live > 0))
        return false;

    const struct ut_merge_head *heap = merge->heap;
    struct ut_stream *stream = &merge->streams[heap->stream];
    uint32_t first = stream->next, end = end_of_ready(stream);

    if (merge->live == 1) {
        stream->next = end;
    } else {
        struct ut_merge_head second = heap[1 + (merge->live > 2 && is_before(heap[2], heap[1]))];

        while (++stream->next < end && !is_before(second, head_of(merge, heap->stream)))
            continue;
    }
    *run = (struct ut_event_run){ stream->events + first, stream->next - first, heap->stream,
                                  stream->next == stream->count && !ut_stream_has_more(stream) };
    return true;
}

void ut_merge_close(struct ut_merge *merge)
{
    for (uint32_t i = 0; i < merge->count; i++)
        ut_stream_close(&merge->streams[i]);
    free(merge->streams);
    free(merge->heap);
}
