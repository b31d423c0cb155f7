#include "tool/trace/stream.h"

#include "tool/trace/files.h"
#include "tool/trace/otf2_reader.h"
#include "tool/trace/parse.h"

#include <unistd.h>

/* A stray leave must not cost a search of a very deep stack. */
enum { DEEPEST_SEARCH = 256 };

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

static void close_source(struct ut_stream *stream)
{
    if (stream->parser)
        ut_parser_close(stream->parser);
    if (stream->otf2_reader)
        ut_otf2_reader_close(stream->otf2_reader, stream);
    stream->parser = NULL;
    stream->otf2_reader = NULL;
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
    close_source(stream);
}

/* How many records OTF2's reader may be asked for, or 0 if the file is the parser's. That includes
 * old files that are cut or too many to keep open, since the records' layout has never changed. */
static uint64_t records_for_otf2(const struct ut_stream *stream, struct ut_reading reading)
{
    const struct ut_trace *trace = stream->trace;

    if (!trace->has_plain_files)
        return UINT64_MAX;
    if (!trace->prefers_otf2_reader || !reading.keeps_files_open)
        return 0;

    char suffix[UT_SUFFIX_BYTES];
    uint64_t size;
    int fd = ut_trace_open_file(trace, ut_suffix_of(suffix, stream->location->ref, "evt"), &size);

    if (fd < 0)
        return 0;
    size = ut_may_be_whole(fd, size) ? size : 0;
    close(fd);
    return size;
}

void ut_stream_open(struct ut_stream *stream, struct ut_trace *view, uint32_t location,
                    struct ut_reading reading, enum ut_file_flaw known)
{
    *stream =
        (struct ut_stream){ view, &view->locations.items[location], .flaw = known, .dropped = 1 };

    uint64_t records = records_for_otf2(stream, reading);

    stream->location->exit_status = 0;
    if (records > 0)
        stream->otf2_reader = ut_otf2_reader_open(stream, records);
    else
        stream->parser = ut_parser_open(stream, reading);
    if (!ut_stream_has_more(stream)) {
        stream->is_damaged = true;
        end(stream);
    }
}

void ut_stream_grow(struct ut_stream *stream)
{
    stream->capacity += stream->capacity / 2 + 16;
    stream->events = ut_must(realloc(stream->events, stream->capacity * sizeof *stream->events));
}

void ut_stream_fill(struct ut_stream *stream, uint32_t wanted)
{
    if (stream->next > 0)
        memmove(stream->events, stream->events + stream->next,
                (stream->count - stream->next) * sizeof *stream->events);
    stream->count -= stream->next;
    stream->dropped += stream->next;
    stream->next = 0;
    if ((stream->parser && !ut_parser_fill(stream->parser, stream, wanted)) ||
        (stream->otf2_reader && !ut_otf2_reader_fill(stream->otf2_reader, stream, wanted)))
        end(stream);
}

void ut_stream_close(struct ut_stream *stream)
{
    close_source(stream);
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
