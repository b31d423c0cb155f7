#include "results/archive/sample_events.h"

void ut_sample_writer_start(struct ut_sample_writer *writer, const struct ut_unified *unified,
                            uint32_t thread)
{
    size_t nodes = 0, blocks = 0;

    for (uint32_t i = 0; i < thread; i++) {
        nodes += unified->spool->locations.items[i].node_count;
        blocks += unified->spool->locations.items[i].samples.count;
    }
    writer->unified = unified;
    writer->location = &unified->spool->locations.items[thread];
    if (writer->location->samples.count > 0 && writer->location->node_count > 0) {
        writer->paths = unified->paths.items + nodes;
        writer->samples = unified->samples.items + blocks;
    }
}

static uint32_t region_on(const struct ut_sample_writer *writer, uint32_t path)
{
    return ut_catalog_ordinal(writer->unified->catalog,
                              ut_catalog_key(writer->unified->catalog, path)->path.region);
}

static void leave_down_to(struct ut_sample_writer *writer, size_t depth, uint64_t ns)
{
    while (writer->open.count > depth) {
        *writer->now = UT_MAX(*writer->now, ns);
        writer->leave(writer->context, region_on(writer, writer->open.items[--writer->open.count]));
    }
}

/* Innermost first. */
static void list_frames(struct ut_sample_writer *writer, uint32_t block)
{
    writer->wanted.count = 0;
    if (!writer->samples || block >= writer->location->samples.count ||
        !writer->samples[block].path)
        return;

    uint32_t outside = writer->paths[writer->location->samples.items[block]->node];

    for (uint32_t path = writer->samples[block].path; path != outside;
         path = ut_catalog_key(writer->unified->catalog, path)->path.parent)
        UT_PUSH(&writer->wanted, path);
}

static void write_span(struct ut_sample_writer *writer, const struct ut_early_record *span)
{
    uint64_t half = span->length_ns / 2;
    uint64_t from = UT_MAX(span->ns - UT_MIN(half, span->ns), *writer->now);

    list_frames(writer, span->block);

    const uint32_t *wanted = writer->wanted.items;
    size_t left = writer->wanted.count, kept = 0;

    for (; left > 0 && kept < writer->open.count && writer->open.items[kept] == wanted[left - 1];
         left--)
        kept++;

    /* After a short gap, the frames before it are taken to have lasted. */
    leave_down_to(writer, kept, from > writer->until_ns + half ? writer->until_ns : from);
    while (left-- > 0) {
        UT_PUSH(&writer->open, wanted[left]);
        *writer->now = from;
        writer->enter(writer->context, region_on(writer, wanted[left]),
                      ut_catalog_ordinal(writer->unified->catalog, wanted[left]));
    }
    writer->until_ns = span->ns + half;
    if (writer->open.failed || writer->wanted.failed)
        ut_encoder_fail_for_memory(writer->encoder);
}

/* A function goes on after a time without a core. Where a thread blocks is known only from a span.
 */
static void write_off_core(struct ut_sample_writer *writer, const struct ut_early_record *record)
{
    static const OTF2_Type types[] = { OTF2_TYPE_UINT64, OTF2_TYPE_UINT64 };
    bool is_asleep = record->type == UT_EVENT_ASLEEP;
    uint64_t middle_ns = record->ns - UT_MIN(record->length_ns / 2, record->ns);

    if (!is_asleep)
        writer->until_ns += record->length_ns;
    else if (!writer->is_in_call && writer->until_ns < middle_ns)
        leave_down_to(writer, 0, writer->until_ns);
    writer->off_core_ns[is_asleep] += record->length_ns;
    *writer->now = UT_MAX(*writer->now, record->ns);

    OTF2_MetricValue values[] = { { .unsigned_int = writer->off_core_ns[0] },
                                  { .unsigned_int = writer->off_core_ns[1] } };

    ut_encode_Metric(writer->encoder, NULL, *writer->now, ut_off_core_class_id(writer->unified),
                     UT_COUNT_OF(values), types, values);
}

/* `next_ns` is the time of the next event, which a stall should not have reached. */
static void write_stall(struct ut_sample_writer *writer, const struct ut_early_record *stall,
                        uint64_t next_ns)
{
    uint64_t start = UT_MAX(stall->ns, *writer->now);

    *writer->now = UT_MAX(UT_MIN(stall->ns + stall->length_ns, next_ns), start);
    writer->until_ns += stall->length_ns;
    ut_encode_BufferFlush(writer->encoder, NULL, start, *writer->now);
}

static void write_until(struct ut_sample_writer *writer, uint64_t ns)
{
    for (; writer->next_early < writer->early.count; writer->next_early++) {
        const struct ut_early_record *record = &writer->early.items[writer->next_early];

        /* A stall that starts with an event comes after it. */
        if (record->ns > ns || (record->is_stall && record->ns == ns))
            return;
        if (record->is_stall)
            write_stall(writer, record, ns);
        else if (record->type != UT_EVENT_SPAN)
            write_off_core(writer, record);
        else if (!writer->is_in_call && writer->takes_frames)
            write_span(writer, record);
    }
    writer->early.count = writer->next_early = 0;
}

static struct ut_early_record record_of(const struct ut_sample_writer *writer,
                                        const struct ut_event *event)
{
    const struct ut_timeline *timeline = &writer->unified->timeline;
    const uint64_t *words = event->payload;

    if (event->type == UT_EVENT_SAMPLE)
        return (struct ut_early_record){
            ut_timeline_ns(timeline, event->ticks),
            UT_LOW(words[0]) * UT_MIN(writer->location->live->sample_period_ns, UINT32_MAX),
            UT_EVENT_SPAN, .block = UT_HIGH(words[0])
        };
    if (event->type == UT_EVENT_SPAN)
        return (struct ut_early_record){ ut_timeline_ns(timeline, words[0]),
                                         UT_LOW(words[1]) * UINT64_C(1000), UT_EVENT_SPAN,
                                         .block = UT_HIGH(words[1]) };

    const struct ut_cut *cut = &writer->unified->cut;
    uint64_t end = ut_timeline_ns(timeline, words[0]), length = words[1] & ~UT_STALL_MARK;

    /* An interval off the core may have begun before the tail. */
    if (cut->exists && end > cut->from_ns)
        length = UT_MIN(length, end - UT_MIN(cut->to_ns, end));
    if (event->type != UT_EVENT_NO_CORE || !(words[1] & UT_STALL_MARK))
        return (struct ut_early_record){ end, length, .type = event->type };
    length = UT_MIN(length, end);
    return (struct ut_early_record){ end - length, length, event->type, .is_stall = true };
}

/* The records come nearly in order. A thread may make no other event for days. */
void ut_sample_writer_take(struct ut_sample_writer *writer, const struct ut_event *event)
{
    enum { MOST_KEPT = 1 << 16, FARTHEST_MOVE = 64 };

    if (writer->early.count >= MOST_KEPT)
        write_until(writer, UINT64_MAX);

    struct ut_early_record record = record_of(writer, event);
    size_t place = writer->early.count;

    if (!UT_PUSH(&writer->early, record)) {
        ut_encoder_fail_for_memory(writer->encoder);
        return;
    }
    for (size_t moves = 0; moves < FARTHEST_MOVE && place > writer->next_early &&
                           writer->early.items[place - 1].ns > record.ns;
         moves++, place--)
        writer->early.items[place] = writer->early.items[place - 1];
    writer->early.items[place] = record;
}

void ut_sample_writer_take_open_sleep(struct ut_sample_writer *writer, uint64_t last_ticks)
{
    const struct ut_timeline *timeline = &writer->unified->timeline;
    const struct ut_spool_location *location = writer->location->live;
    uint64_t since = UT_MAX(location->asleep_since_ticks, last_ticks), end = timeline->end_ticks;

    if (location->asleep_since_ticks == 0 || since >= end)
        return;

    uint64_t ns = ut_timeline_ns(timeline, end) - ut_timeline_ns(timeline, since);
    struct ut_event asleep = { UT_EVENT_ASLEEP, .payload = { end, ns } };
    struct ut_event span = { UT_EVENT_SPAN, .payload = { since + (end - since) / 2,
                                                         UT_PAIR(location->asleep_in - 1,
                                                                 UT_MIN(ns / 1000, UINT32_MAX)) } };

    if (location->asleep_in)
        ut_sample_writer_take(writer, &span);
    ut_sample_writer_take(writer, &asleep);
}

/* How many of the open frames lie above a path. */
static size_t count_callers(const struct ut_sample_writer *writer, uint32_t path)
{
    size_t depth = writer->open.count;

    /* A path is defined after its parent. */
    while (depth > 0 && path != writer->open.items[depth - 1]) {
        if (path > writer->open.items[depth - 1])
            path = ut_catalog_key(writer->unified->catalog, path)->path.parent;
        else
            depth--;
    }
    return depth;
}

void ut_sample_writer_advance(struct ut_sample_writer *writer, uint64_t ns, uint32_t call)
{
    write_until(writer, ns);
    if (!writer->is_in_call)
        leave_down_to(writer, count_callers(writer, call), UT_MIN(writer->until_ns, ns));
}

void ut_sample_writer_free(struct ut_sample_writer *writer)
{
    UT_VECTOR_FREE(&writer->early);
    UT_VECTOR_FREE(&writer->open);
    UT_VECTOR_FREE(&writer->wanted);
}
