#include "tool/export/perfetto/perfetto.h"

#include "base/floats.h"
#include "tool/export/protobuf.h"

#include <inttypes.h>
#include <math.h>

/* The numbers of Perfetto's fields, by message. */
enum { TRACE_PACKET = 1 };
enum { TIMESTAMP = 8, SEQUENCE = 10, TRACK_EVENT = 11, INTERNED = 12, FLAGS = 13, TRACK = 60 };
enum { STATE_CLEARED = 1, NEEDS_STATE = 2 };
enum { INTERNED_NAME = 2, NAME_ID = 1, NAME_TEXT = 2 };
enum { UUID = 1, TRACK_NAME = 2, PROCESS = 3, THREAD = 4, PARENT = 5, COUNTER = 8 };
enum { PID = 1, TID = 2, THREAD_NAME = 5, PROCESS_NAME = 6, UNIT_NAME = 6 };
enum { ANNOTATION = 4, TYPE = 9, EVENT_NAME_ID = 10, EVENT_TRACK = 11, EVENT_NAME = 23 };
enum { CATEGORY = 22, COUNTER_VALUE = 44, FLOW = 47, FLOW_END = 48 };
enum { ANNOTATION_NUMBER = 3, ANNOTATION_TEXT = 6, ANNOTATION_NAME = 10 };
enum event_type { SLICE_BEGIN = 1, SLICE_END, INSTANT, COUNTER_EVENT };

enum { BUFFER_BYTES = 1 << 16 };

struct slice {
    uint32_t region, source;
};

struct ut_perfetto_track {
    bool is_wanted, has_begun;
    struct UT_VECTOR(struct slice) open;
};

struct marks {
    size_t packet, body;
};

static struct marks begin_packet(struct ut_perfetto *perfetto, uint32_t field, uint64_t ns)
{
    struct ut_bytes *out = &perfetto->packets;
    size_t packet = ut_protobuf_begin(out, TRACE_PACKET);

    ut_protobuf_varint(out, SEQUENCE, 1);
    if (field == TRACK_EVENT)
        ut_protobuf_varint(out, TIMESTAMP, ns);
    if (field != TRACK)
        ut_protobuf_varint(out, FLAGS, field == INTERNED ? STATE_CLEARED : NEEDS_STATE);
    return (struct marks){ packet, ut_protobuf_begin(out, field) };
}

static void end_packet(struct ut_perfetto *perfetto, struct marks marks)
{
    ut_protobuf_end(&perfetto->packets, marks.body);
    ut_protobuf_end(&perfetto->packets, marks.packet);
    if (perfetto->packets.size >= BUFFER_BYTES)
        ut_new_file_drain(&perfetto->file, &perfetto->packets);
}

/* The locations come first, then the processes, then the counters. */
static uint64_t track_of_process(const struct ut_perfetto *perfetto, uint32_t owner)
{
    return perfetto->track_count + UINT64_C(1) + owner;
}

static void put_names(struct ut_perfetto *perfetto)
{
    struct ut_bytes *out = &perfetto->packets;
    struct marks marks = begin_packet(perfetto, INTERNED, 0);
    uint64_t id = 0;

    UT_FOR_EACH(region, perfetto->trace->regions) {
        size_t name = ut_protobuf_begin(out, INTERNED_NAME);

        ut_protobuf_varint(out, NAME_ID, ++id);
        ut_protobuf_string(out, NAME_TEXT, region->name);
        ut_protobuf_end(out, name);
    }
    end_packet(perfetto, marks);
}

/* Perfetto sorts by these ids, and takes 0 for the kernel's idle task. */
static void put_track(struct ut_perfetto *perfetto, uint32_t index, bool is_process)
{
    const struct ut_trace_location *location = &perfetto->trace->locations.items[index];
    struct ut_bytes *out = &perfetto->packets;
    struct marks marks = begin_packet(perfetto, TRACK, 0);
    char name[48];

    ut_protobuf_varint(out, UUID,
                       is_process ? track_of_process(perfetto, location->owner) : index + 1);

    size_t descriptor = ut_protobuf_begin(out, is_process ? PROCESS : THREAD);

    ut_protobuf_varint(out, PID, location->owner + 1);
    if (location->process > 0)
        snprintf(name, sizeof name, "rank %" PRIu32 ", process %" PRIu32, location->rank,
                 location->process);
    else
        snprintf(name, sizeof name, "rank %" PRIu32, location->rank);
    if (!is_process)
        ut_protobuf_varint(out, TID,
                           location->thread == 0
                               ? location->owner + 1
                               : ut_trace_process_count(perfetto->trace) + index + 1);
    ut_protobuf_string(out, is_process ? PROCESS_NAME : THREAD_NAME,
                       is_process ? name : location->name);
    ut_protobuf_end(out, descriptor);
    end_packet(perfetto, marks);
}

static void start(struct ut_listener *self, const struct ut_trace *trace)
{
    struct ut_perfetto *perfetto = (struct ut_perfetto *)self;

    perfetto->trace = trace;
    perfetto->track_count = trace->locations.count;
    perfetto->tracks = UT_NEW(struct ut_perfetto_track, perfetto->track_count);
    put_names(perfetto);
    for (uint32_t i = 0; i < perfetto->track_count; i++) {
        const struct ut_trace_location *location = &trace->locations.items[i];

        if (!(perfetto->tracks[i].is_wanted =
                  ut_extract_has_rank(perfetto->extract, location->rank)))
            continue;
        if (location->thread == 0)
            put_track(perfetto, i, true);
        if (ut_location_kind(location->kind)->has_call_tree)
            put_track(perfetto, i, false);
    }
}

static struct marks begin_event(struct ut_perfetto *perfetto, enum event_type type, uint64_t track,
                                uint64_t ns)
{
    struct marks marks = begin_packet(perfetto, TRACK_EVENT, ns);

    perfetto->has_events = true;
    ut_protobuf_varint(&perfetto->packets, TYPE, type);
    ut_protobuf_varint(&perfetto->packets, EVENT_TRACK, track);
    return marks;
}

static void annotate(struct ut_bytes *out, const char *name, const char *text, uint64_t number)
{
    size_t annotation = ut_protobuf_begin(out, ANNOTATION);

    ut_protobuf_string(out, ANNOTATION_NAME, name);
    if (text)
        ut_protobuf_string(out, ANNOTATION_TEXT, text);
    else
        ut_protobuf_varint(out, ANNOTATION_NUMBER, number);
    ut_protobuf_end(out, annotation);
}

static void put_begin(struct ut_perfetto *perfetto, uint32_t index, struct slice slice, uint64_t ns)
{
    struct marks marks = begin_event(perfetto, SLICE_BEGIN, index + 1, ns);

    ut_protobuf_varint(&perfetto->packets, EVENT_NAME_ID, slice.region + UINT64_C(1));
    if (perfetto->trace->regions.items[slice.region].role == UT_TRACE_SAMPLED)
        ut_protobuf_string(&perfetto->packets, CATEGORY, "sampled");
    if (slice.source != UT_NONE) {
        struct ut_trace_source source = perfetto->trace->sources.items[slice.source];

        annotate(&perfetto->packets, "from", basename(source.file), 0);
        if (source.line > 0)
            annotate(&perfetto->packets, "line", NULL, source.line);
    }
    end_packet(perfetto, marks);
}

static void put_end(struct ut_perfetto *perfetto, uint32_t index, uint64_t ns)
{
    end_packet(perfetto, begin_event(perfetto, SLICE_END, index + 1, ns));
}

static uint64_t track_of_counter(struct ut_perfetto *perfetto, uint32_t index, uint32_t id)
{
    const struct ut_trace_location *location = &perfetto->trace->locations.items[index];
    const struct ut_trace_metric *metric = &perfetto->trace->metrics.items[id];
    struct ut_map_slot *slot = ut_map_slot(&perfetto->counters, UT_PAIR(index + 1, id));
    struct ut_bytes *out = &perfetto->packets, name = { 0 };

    if (slot->number)
        return slot->number;
    slot->number = track_of_process(perfetto, ut_trace_process_count(perfetto->trace)) +
                   perfetto->counters.count;

    struct marks marks = begin_packet(perfetto, TRACK, 0);

    ut_bytes_printf(&name, "%s%s", metric->name, metric->is_total ? " per second" : "");
    if (location->thread > 0 && ut_location_kind(location->kind)->has_call_tree)
        ut_bytes_printf(&name, ", thread %" PRIu32, location->thread);
    ut_protobuf_varint(out, UUID, slot->number);
    ut_protobuf_varint(out, PARENT, track_of_process(perfetto, location->owner));
    ut_protobuf_string(out, TRACK_NAME, ut_bytes_text(&name));

    size_t counter = ut_protobuf_begin(out, COUNTER);

    ut_protobuf_string(out, UNIT_NAME, metric->unit);
    ut_protobuf_end(out, counter);
    end_packet(perfetto, marks);
    ut_bytes_free(&name);
    return slot->number;
}

/* What is open at an edge of the window is cut there. */
static void cross_edges(struct ut_perfetto *perfetto, uint32_t index, uint64_t ns)
{
    struct ut_perfetto_track *track = &perfetto->tracks[index];

    if (!track->has_begun && ns >= perfetto->extract->from_ns) {
        track->has_begun = true;
        UT_FOR_EACH(slice, track->open)
            put_begin(perfetto, index, *slice, perfetto->extract->from_ns);
    }
    if (ns > perfetto->extract->to_ns) {
        track->is_wanted = false;
        for (size_t i = 0; i < track->open.count; i++)
            put_end(perfetto, index, perfetto->extract->to_ns);
    }
}

/* In Perfetto a value holds until the next one, so a rate goes to the start of its time. */
static void put_value(struct ut_perfetto *perfetto, uint32_t index,
                      const struct ut_trace_event *event)
{
    const struct ut_extract *extract = perfetto->extract;
    uint64_t ns = perfetto->trace->metrics.items[event->id].is_total ? event->since : event->time;

    if (!isfinite(event->value) || event->time < extract->from_ns || ns > extract->to_ns ||
        !ut_extract_has_rank(extract, perfetto->trace->locations.items[index].rank))
        return;

    struct marks marks =
        begin_event(perfetto, COUNTER_EVENT, track_of_counter(perfetto, index, event->id),
                    UT_MAX(ns, extract->from_ns));

    ut_protobuf_fixed64(&perfetto->packets, COUNTER_VALUE, ut_bits_of(event->value));
    end_packet(perfetto, marks);
}

static void take_event(struct ut_listener *self, uint32_t index, const struct ut_trace_event *event,
                       UT_UNUSED uint32_t path)
{
    struct ut_perfetto *perfetto = (struct ut_perfetto *)self;
    struct ut_perfetto_track *track = &perfetto->tracks[index];

    if (event->type == UT_TRACE_VALUE)
        put_value(perfetto, index, event);
    if (track->is_wanted)
        cross_edges(perfetto, index, event->time);
    if (!track->is_wanted)
        return;
    if (event->type == UT_TRACE_ENTER) {
        struct slice slice = { event->id, event->source };

        *UT_APPEND(&track->open) = slice;
        if (track->has_begun)
            put_begin(perfetto, index, slice, event->time);
    } else if (event->type == UT_TRACE_LEAVE) {
        track->open.count--;
        if (track->has_begun)
            put_end(perfetto, index, event->time);
    }
}

static bool shows(const struct ut_perfetto *perfetto, uint32_t index, uint64_t ns)
{
    return index != UT_NONE && ut_extract_has_time(perfetto->extract, ns) &&
           ut_extract_has_rank(perfetto->extract, perfetto->trace->locations.items[index].rank);
}

static void put_message_end(struct ut_perfetto *perfetto, const struct ut_message_seen *message,
                            bool is_send, bool has_flow)
{
    struct marks marks = begin_event(perfetto, INSTANT, (is_send ? message->from : message->to) + 1,
                                     is_send ? message->sent_ns : message->received_ns);

    ut_protobuf_string(&perfetto->packets, EVENT_NAME, is_send ? "send" : "receive");
    annotate(&perfetto->packets, "bytes", NULL, message->bytes);
    annotate(&perfetto->packets, "tag", NULL, message->tag);
    if (has_flow)
        ut_protobuf_fixed64(&perfetto->packets, is_send ? FLOW : FLOW_END, perfetto->flows);
    end_packet(perfetto, marks);
}

/* Perfetto sorts what it reads, so a send may be written when it has been paired. */
static void take_message(struct ut_listener *self, const struct ut_message_seen *message)
{
    struct ut_perfetto *perfetto = (struct ut_perfetto *)self;
    bool has_send = shows(perfetto, message->from, message->sent_ns);
    bool has_receive = shows(perfetto, message->to, message->received_ns);

    perfetto->flows++;
    if (has_send)
        put_message_end(perfetto, message, true, has_receive);
    if (has_receive)
        put_message_end(perfetto, message, false, has_send);
}

bool ut_perfetto_begin(struct ut_perfetto *perfetto, const char *path,
                       const struct ut_extract *extract)
{
    *perfetto = (struct ut_perfetto){ { start, take_event, take_message }, .extract = extract };
    return ut_new_file_open(&perfetto->file, path);
}

bool ut_perfetto_end(struct ut_perfetto *perfetto, const char *problem)
{
    bool is_whole = ut_new_file_drain(&perfetto->file, &perfetto->packets);

    for (uint32_t i = 0; i < perfetto->track_count; i++)
        UT_VECTOR_FREE(&perfetto->tracks[i].open);
    free(perfetto->tracks);
    ut_map_free(&perfetto->counters);
    ut_bytes_free(&perfetto->packets);
    if (!problem && !perfetto->has_events)
        problem = "the trace has no event on those ranks at those times";
    if (!problem)
        return ut_new_file_finish(&perfetto->file, is_whole);
    ut_say("cannot export to Perfetto: %s", problem);
    ut_new_file_discard(&perfetto->file);
    return false;
}
