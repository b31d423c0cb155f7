#include "tool/trace/stream.h"

#include "base/files.h"
#include "tool/trace/files.h"

#include <errno.h>
#include <inttypes.h>
#include <otf2/otf2.h>
#include <stdio.h>

/* A stray leave must not cost a search of a very deep stack. */
enum { DEEPEST_SEARCH = 256 };

static struct ut_trace_file inspect(const struct ut_stream *stream, const char *ending)
{
    char suffix[32];

    snprintf(suffix, sizeof suffix, "/%" PRIu64 ".%s", stream->location->ref, ending);
    return ut_trace_inspect(stream->trace, suffix);
}

/* OTF2 keeps the mappings and clock offsets that it finds there. */
static void read_local_definitions(const struct ut_stream *stream)
{
    OTF2_Reader *reader = stream->trace->reader;
    struct ut_trace_file file = inspect(stream, "def");
    OTF2_DefReader *definitions =
        file.is_whole ? OTF2_Reader_GetDefReader(reader, stream->location->ref) : NULL;
    uint64_t count;

    if (definitions) {
        OTF2_DefReader_ReadDefinitions(definitions, file.most_records, &count);
        OTF2_Reader_CloseDefReader(reader, definitions);
    }
}

static void leave_down_to(struct ut_stream *stream, size_t depth, uint64_t ticks)
{
    while (stream->open.count > depth) {
        stream->open.count--;
        ut_stream_add(stream, UT_TRACE_LEAVE, ticks)->id = stream->open.items[stream->open.count];
    }
    if (stream->left_early > depth)
        stream->left_early = 0;
}

static void find_cut(struct ut_stream *stream)
{
    uint32_t count = stream->count;

    while (count > 0 && (stream->events[count - 1].type == UT_TRACE_MARK ||
                         stream->events[count - 1].type == UT_TRACE_OFF_CORE))
        count--;
    if (count > stream->next && stream->events[count - 1].type == UT_TRACE_PAUSE) {
        stream->events[count - 1].type = UT_TRACE_CUT;
        stream->trace->ends_early = true;
    }
}

static void end(struct ut_stream *stream)
{
    find_cut(stream);
    if (stream->left_early)
        ut_stream_end_crossed(stream);
    /* Other threads may well be at work when a program ends. */
    stream->trace->ends_early |=
        stream->is_damaged || (stream->location->thread == 0 && stream->open.count > 0);
    stream->trace->faults[UT_FAULT_DAMAGED] += stream->is_damaged;
    stream->trace->faults[UT_FAULT_UNCLOSED] += stream->is_damaged ? 0 : stream->open.count;
    leave_down_to(stream, 0, stream->last_ticks);
    if (stream->reader)
        OTF2_Reader_CloseEvtReader(stream->trace->reader, stream->reader);
    stream->reader = NULL;
}

void ut_stream_open(struct ut_stream *stream, struct ut_trace *trace, uint32_t location)
{
    *stream = (struct ut_stream){ trace, &trace->locations.items[location], .dropped = 1 };

    struct ut_trace_file file = inspect(stream, "evt");

    stream->records_left = file.most_records;
    stream->is_damaged = !file.is_whole;
    if (file.most_records > 0 && trace->reader) {
        read_local_definitions(stream);
        stream->reader = OTF2_Reader_GetEvtReader(trace->reader, stream->location->ref);
    }
    if (!stream->reader || !ut_stream_listen(stream)) {
        stream->is_damaged = true;
        end(stream);
    }
}

void ut_stream_grow(struct ut_stream *stream)
{
    stream->capacity += stream->capacity / 2 + 16;
    stream->events = ut_must(realloc(stream->events, stream->capacity * sizeof *stream->events));
}

static void read_spilled(struct ut_stream *stream, uint32_t wanted)
{
    uint64_t count = UT_MIN(ut_minus(wanted, stream->count), stream->spill_left);

    while (stream->capacity < wanted)
        ut_stream_grow(stream);
    if (!ut_read_at(fileno(stream->spill), stream->events + stream->count,
                    count * sizeof *stream->events, stream->spill_at * sizeof *stream->events)) {
        ut_say("cannot read a temporary file back: %s", strerror(errno));
        exit(EXIT_FAILURE);
    }
    stream->count += (uint32_t)count;
    stream->spill_at += count;
    stream->spill_left -= count;
}

void ut_stream_fill(struct ut_stream *stream, uint32_t wanted)
{
    if (stream->next > 0)
        memmove(stream->events, stream->events + stream->next,
                (stream->count - stream->next) * sizeof *stream->events);
    stream->count -= stream->next;
    stream->dropped += stream->next;
    stream->next = 0;
    if (stream->spill_left > 0)
        read_spilled(stream, wanted);
    while (stream->reader && stream->count < wanted) {
        uint64_t asked = UT_MIN(wanted - stream->count, stream->records_left), count = 0;

        if (asked > 0 && OTF2_EvtReader_ReadEvents(stream->reader, asked, &count) != OTF2_SUCCESS)
            stream->is_damaged = true, count = 0;
        stream->records_left -= count;
        if (asked == 0 || count < asked)
            end(stream);
    }
}

bool ut_stream_spill(struct ut_stream *stream, FILE *spill)
{
    uint64_t count = 0;

    stream->spill = spill;
    stream->spill_at = (uint64_t)ftello(spill) / sizeof *stream->events;
    do {
        ut_stream_fill(stream, UT_EVENTS_AT_ONCE);
        stream->next = stream->count - (stream->reader ? UT_LOOKAHEAD : 0);
        if (stream->next > 0)
            count += fwrite(stream->events, sizeof *stream->events, stream->next, spill);
    } while (stream->reader && !ferror(spill));
    free(stream->events);
    stream->events = NULL;
    stream->next = stream->count = stream->capacity = 0;
    stream->spill_left = count;
    return fflush(spill) == 0 && !ferror(spill);
}

void ut_stream_close(struct ut_stream *stream)
{
    if (stream->reader)
        OTF2_Reader_CloseEvtReader(stream->trace->reader, stream->reader);
    free(stream->events);
    UT_VECTOR_FREE(&stream->open);
}

void ut_stream_end_crossed(struct ut_stream *stream)
{
    leave_down_to(stream, stream->left_early - 1, stream->last_ticks);
}

/* Two leaves may be swapped, or the inner one missing. The next enter or leave tells which. */
static void leave_outer(struct ut_stream *stream, uint64_t ticks, uint32_t region)
{
    if (stream->left_early)
        ut_stream_end_crossed(stream);

    size_t top = stream->open.count, depth = top;

    while (depth > 0 && top - depth < DEEPEST_SEARCH && stream->open.items[depth - 1] != region)
        depth--;
    if (depth == 0 || top - depth == DEEPEST_SEARCH) {
        stream->trace->faults[UT_FAULT_STRAY]++;
    } else if (depth == top) {
        leave_down_to(stream, top - 1, ticks);
    } else {
        stream->trace->faults[UT_FAULT_CROSSED]++;
        stream->left_early = depth;
        stream->last_ticks = UT_MAX(stream->last_ticks, ticks);
    }
}

void ut_stream_leave_out_of_order(struct ut_stream *stream, uint64_t ticks, uint32_t region)
{
    size_t depth = stream->open.count;

    if (depth > 0 && stream->open.items[depth - 1] == region)
        leave_down_to(stream, depth - 1 - (depth > 1 && stream->left_early == depth - 1), ticks);
    else
        leave_outer(stream, ticks, region);
}
