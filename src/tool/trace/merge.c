#include "tool/trace/merge.h"

#include "tool/trace/progress.h"

#include <sys/resource.h>

enum {
    SPARE_DESCRIPTORS = 32,
    EVENTS_IN_CACHE = 16384,
    LEAST_LOOKAHEAD = 256,
    MOST_LOOKAHEAD = 1024,
    EVENTS_BETWEEN_NEWS = 1 << 16,
};

/* Some centuries, so that sums of times do not wrap. */
#define LONGEST_NS (UINT64_C(1) << 62)

bool ut_merge_has_descriptors(uint32_t locations)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return true;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_max >= (rlim_t)locations + SPARE_DESCRIPTORS;
}

static struct ut_merge_head head_of(const struct ut_merge *merge, uint32_t index)
{
    const struct ut_stream *stream = &merge->streams[index];
    const struct ut_trace_event *event = &stream->events[stream->next];

    return (struct ut_merge_head){ event->time, index,
                                   event->type == UT_TRACE_TEAM ? event->id + 1 : 0 };
}

/* A coarse clock may give a fork and its workers' beginnings one time. The fork comes first, and an
 * outer team, which has the lower id, before an inner one. */
static bool is_before(struct ut_merge_head one, struct ut_merge_head other)
{
    return UT_LIKELY(one.ticks != other.ticks) ? one.ticks < other.ticks : one.team < other.team;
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

static uint64_t nanoseconds(const struct ut_merge *merge, uint64_t ticks)
{
    return (uint64_t)UT_MIN((double)ticks * merge->ns_per_tick, (double)LONGEST_NS);
}

void ut_merge_open(struct ut_merge *merge, struct ut_trace *trace, uint32_t first, uint32_t count)
{
    *merge = (struct ut_merge){
        .trace = trace,
        .streams = UT_NEW(struct ut_stream, count),
        .heap = UT_NEW(struct ut_merge_head, count),
        .first = first,
        .count = count,
        .lookahead = UT_MIN(UT_MAX(EVENTS_IN_CACHE / count, LEAST_LOOKAHEAD), MOST_LOOKAHEAD),
        .zero_ticks = trace->first_ticks,
        .ns_per_tick = 1e9 / (double)trace->ticks_per_second,
    };
    for (uint32_t i = 0; i < count; i++) {
        struct ut_stream *stream = &merge->streams[i];

        ut_stream_open(stream, trace, first + i);
        ut_stream_fill(stream, 2 * merge->lookahead);
        if (stream->count > 0) {
            merge->heap[merge->live++] = head_of(merge, i);
            merge->zero_ticks = UT_MIN(merge->zero_ticks, stream->events->time);
        }
    }
    for (uint32_t place = merge->live; place-- > 0;)
        sink(merge, place);
    merge->length_ns =
        nanoseconds(merge, trace->first_ticks - merge->zero_ticks + trace->length_ticks);
}

static void show_progress(const struct ut_merge *merge)
{
    double part = (double)merge->event.time / (double)UT_MAX(merge->length_ns, 1);

    ut_progress_show((merge->first + merge->count * UT_MIN(part, 1)) /
                     (double)merge->trace->locations.count);
}

const struct ut_trace_event *ut_merge_next(struct ut_merge *merge, uint32_t *location)
{
    if (merge->live == 0)
        return NULL;

    struct ut_stream *stream = &merge->streams[merge->heap->stream];

    *location = merge->first + merge->heap->stream;
    merge->event = stream->events[stream->next++];
    merge->event.time = nanoseconds(merge, merge->event.time - merge->zero_ticks);
    if (UT_UNLIKELY(stream->count - stream->next <= merge->lookahead && stream->reader))
        ut_stream_fill(stream, 2 * merge->lookahead);
    if (UT_LIKELY(stream->next < stream->count))
        *merge->heap = head_of(merge, merge->heap->stream);
    else
        *merge->heap = merge->heap[--merge->live];
    sink(merge, 0);
    if (UT_UNLIKELY(++merge->events % EVENTS_BETWEEN_NEWS == 0))
        show_progress(merge);
    return &merge->event;
}

void ut_merge_close(struct ut_merge *merge)
{
    for (uint32_t i = 0; i < merge->count; i++)
        ut_stream_close(&merge->streams[i]);
    free(merge->streams);
    free(merge->heap);
}
