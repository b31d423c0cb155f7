#include "tool/trace/parse.h"

#include "tool/trace/decode.h"
#include "tool/trace/event_file.h"
#include "tool/trace/local_definitions.h"

struct ut_parser {
    struct ut_event_file file;
    struct ut_local_definitions local;
    uint64_t ticks;          /* by the location's own clock */
    struct ut_caller caller; /* from the attributes of the next record */
    uint64_t needed;         /* bytes, after NEEDS_BYTES */
};

enum outcome { GOES_ON, NEEDS_BYTES, ENDS_CHUNK, ENDS_FILE, IS_GARBLED, IS_CUT };

/* A record's body. Reading may go past its end by as much as the file's slack. */
struct body {
    const unsigned char *at, *end;
    bool is_big_endian, is_garbled;
};

UT_INLINE bool is_sound(const struct body *body)
{
    return UT_LIKELY(!body->is_garbled && body->at <= body->end);
}

UT_INLINE uint64_t word_at(const unsigned char *at, bool is_big_endian)
{
    uint64_t word;

    memcpy(&word, at, sizeof word);
    return is_big_endian ? __builtin_bswap64(word) : word;
}

/* Numbers of 32 and 64 bits are compressed. */
UT_INLINE uint64_t take_number(struct body *body, size_t type_bytes)
{
    static const uint64_t masks[] = { 0,
                                      0xff,
                                      0xffff,
                                      0xffffff,
                                      0xffffffff,
                                      0xffffffffff,
                                      0xffffffffffff,
                                      0xffffffffffffff,
                                      0xffffffffffffffff };
    size_t size = *body->at++;

    if (type_bytes == 1)
        return size;
    if (UT_UNLIKELY(size > type_bytes)) {
        body->is_garbled |= size != UT_ALL_BITS;
        return UINT64_MAX;
    }

    uint64_t word = word_at(body->at, body->is_big_endian);

    body->at += size;
    return (body->is_big_endian ? word >> (64 - 8 * size) % 64 : word) & masks[size];
}

UT_INLINE uint32_t take_ref(const struct ut_parser *parser, struct body *body,
                            OTF2_MappingType mapping)
{
    return ut_global_ref(&parser->local, mapping, (uint32_t)take_number(body, sizeof(uint32_t)));
}

/* Gives 0 for a type that is not compressed. */
UT_INLINE uint32_t take_value(const struct ut_parser *parser, struct body *body, OTF2_Type type)
{
    static const unsigned char plain_bytes[256] = {
        [OTF2_TYPE_UINT8] = 1, [OTF2_TYPE_INT8] = 1,  [OTF2_TYPE_UINT16] = 2,
        [OTF2_TYPE_INT16] = 2, [OTF2_TYPE_FLOAT] = 4, [OTF2_TYPE_DOUBLE] = 8,
    };

    if (type == OTF2_TYPE_SOURCE_CODE_LOCATION)
        return take_ref(parser, body, OTF2_MAPPING_SOURCE_CODE_LOCATION);
    if (plain_bytes[type] == 0)
        return (uint32_t)take_number(body, sizeof(uint64_t));
    body->at += plain_bytes[type];
    return 0;
}

UT_INLINE bool parse_attributes(struct ut_parser *parser, const struct ut_stream *stream,
                                struct body *body)
{
    uint64_t size = (uint64_t)(body->end - body->at);
    uint32_t count = (uint32_t)take_number(body, sizeof count);

    body->is_garbled |= size > UT_MOST_COUNT_BYTES + (uint64_t)count * UT_MOST_ATTRIBUTE_BYTES;
    for (; count > 0 && is_sound(body); count--) {
        uint32_t attribute = take_ref(parser, body, OTF2_MAPPING_ATTRIBUTE);
        OTF2_Type type = *body->at++;

        ut_decode_attribute(stream->trace, attribute, type, take_value(parser, body, type),
                            &parser->caller);
    }
    return is_sound(body);
}

static UT_NOINLINE bool parse_metric(const struct ut_parser *parser, struct ut_stream *stream,
                                     uint64_t ticks, struct body body)
{
    OTF2_Type types[UINT8_MAX];
    OTF2_MetricValue values[UINT8_MAX];
    uint32_t ref = take_ref(parser, &body, OTF2_MAPPING_METRIC);
    uint8_t count = *body.at++;

    for (unsigned i = 0; i < count && is_sound(&body); i++) {
        types[i] = *body.at++;
        values[i].unsigned_int = take_number(&body, sizeof(uint64_t));
    }
    if (is_sound(&body))
        ut_decode_metric(stream, ticks, ref, count, types, values);
    return is_sound(&body);
}

enum { OTF2_MAPPING_NONE = OTF2_MAPPING_MAX };

#define TAKE_FIELD(type, name, mapping)                                                            \
    type name = (type)((int)OTF2_MAPPING_##mapping == OTF2_MAPPING_NONE                            \
                           ? take_number(body, sizeof(type))                                       \
                           : take_ref(parser, body, OTF2_MAPPING_##mapping));
#define IF_SOUND(call) (is_sound(body) && ((call), true))
#define PARSE_RECORD(id, record, name, FIELDS)                                                     \
    case id: {                                                                                     \
        FIELDS(TAKE_FIELD)                                                                         \
        return IF_SOUND(ut_decode_##name(stream, ticks FIELDS(UT_FIELD_ARGUMENT)));                \
    }

/* A later version may add fields at the end of a record, or records of new types. Both are skipped.
 * False if the body is garbled. */
UT_INLINE bool parse_event(struct ut_parser *parser, struct ut_stream *stream, unsigned id,
                           struct body *body)
{
    uint64_t ticks = ut_global_ticks(&parser->local, parser->ticks);
    struct ut_caller caller = parser->caller;

    parser->caller = UT_NO_CALLER;
    switch (id) {
        UT_EVENT_RECORDS(PARSE_RECORD)
    case UT_CONTEXT_ENTER_RECORD: {
        uint32_t context = take_ref(parser, body, OTF2_MAPPING_CALLING_CONTEXT);

        return IF_SOUND(ut_decode_context_enter(stream, ticks, context, caller));
    }
    case UT_PROGRAM_BEGIN_RECORD: {
        uint32_t name = take_ref(parser, body, OTF2_MAPPING_STRING);

        return IF_SOUND(ut_decode_program_begin(stream, ticks, name));
    }
    case UT_FLUSH_RECORD: {
        uint64_t until = word_at(body->at, body->is_big_endian);

        body->at += sizeof until;
        return IF_SOUND(ut_decode_flush(stream, ticks, ut_global_ticks(&parser->local, until)));
    }
    case UT_METRIC_RECORD:
        return parse_metric(parser, stream, ticks, *body);
    default:
        return true;
    }
}

/* Most records are these two. Each is one compressed number, without a length. */
UT_INLINE bool parse_enter_or_leave(struct ut_parser *parser, struct ut_stream *stream, bool enters,
                                    struct body *body)
{
    uint32_t region = take_ref(parser, body, OTF2_MAPPING_REGION);

    if (!is_sound(body))
        return false;

    uint64_t ticks = ut_global_ticks(&parser->local, parser->ticks);

    if (enters)
        ut_decode_enter(stream, ticks, region, parser->caller);
    else
        ut_decode_leave(stream, ticks, region);
    parser->caller = UT_NO_CALLER;
    return true;
}

static enum outcome ask_for(struct ut_parser *parser, uint64_t bytes)
{
    parser->needed = bytes;
    return NEEDS_BYTES;
}

/* Moves `next` past the record, unless the bytes at hand end in it. */
UT_INLINE enum outcome parse_record(struct ut_parser *parser, struct ut_stream *stream,
                                    const unsigned char **next, bool is_big_endian)
{
    const unsigned char *at = *next, *end = parser->file.end;

    if (*at == UT_TIME_RECORD) {
        parser->ticks = word_at(at + 1, is_big_endian);
        at += 1 + sizeof parser->ticks;
    }

    unsigned id = *at++;

    if (id == UT_ENTER_RECORD || id == UT_LEAVE_RECORD) {
        struct body body = { at, end, is_big_endian, false };

        if (!parse_enter_or_leave(parser, stream, id == UT_ENTER_RECORD, &body))
            return body.is_garbled ? IS_GARBLED : ask_for(parser, (uint64_t)(body.at - *next));
        *next = body.at;
        return GOES_ON;
    }

    uint64_t size = *at;

    if (UT_UNLIKELY(id == UT_END_OF_CHUNK || id == UT_END_OF_FILE)) {
        if (at > end)
            return ask_for(parser, (uint64_t)(at - *next));
        return id == UT_END_OF_CHUNK ? ENDS_CHUNK : ENDS_FILE;
    }
    if (UT_IS_ONE_NUMBER[id]) {
        size = UT_UNLIKELY(size == UT_ALL_BITS) ? 1 : 1 + size;
    } else if (UT_UNLIKELY(size == UT_LONG_LENGTH)) {
        size = word_at(at + 1, is_big_endian);
        at += 1 + sizeof size;
    } else {
        at++;
    }
    if (UT_UNLIKELY(at > end))
        return ask_for(parser, (uint64_t)(at - *next));
    if (UT_UNLIKELY(size > (uint64_t)(end - at)))
        return ask_for(parser, (uint64_t)(at - *next) + UT_MIN(size, UINT32_MAX));

    struct body body = { at, at + size, is_big_endian, false };

    *next = body.end;
    return (id == UT_ATTRIBUTES_RECORD ? parse_attributes(parser, stream, &body)
                                       : parse_event(parser, stream, id, &body))
               ? GOES_ON
               : IS_GARBLED;
}

UT_INLINE enum outcome parse_records(struct ut_parser *parser, struct ut_stream *stream,
                                     uint32_t wanted, bool is_big_endian)
{
    const unsigned char *next = parser->file.at;
    enum outcome outcome = GOES_ON;

    while (outcome == GOES_ON && stream->count < wanted)
        outcome = parse_record(parser, stream, &next, is_big_endian);
    parser->file.at = next;
    return outcome;
}

/* No record crosses the end of a chunk. */
static enum outcome fetch(struct ut_event_file *file, uint64_t bytes)
{
    if (ut_event_file_fetch(file, bytes))
        return GOES_ON;
    return file->chunk_end == file->size ? IS_CUT : IS_GARBLED;
}

static enum outcome next_chunk(struct ut_event_file *file)
{
    if (file->size - file->chunk_end < UT_CHUNK_HEADER_BYTES)
        return IS_CUT;
    return ut_event_file_next_chunk(file) ? GOES_ON : IS_GARBLED;
}

static void finish(struct ut_event_file *file, struct ut_stream *stream, enum outcome outcome)
{
    if (outcome == IS_CUT && !file->is_cut)
        stream->flaw = UT_FILE_CUT;
    else if (ut_event_file_is_altered(file))
        stream->flaw = UT_FILE_ALTERED;
    stream->is_damaged = outcome != ENDS_FILE || stream->flaw != UT_FILE_SOUND || file->is_cut;
}

bool ut_parser_fill(struct ut_parser *parser, struct ut_stream *stream, uint32_t wanted)
{
    struct ut_event_file *file = &parser->file;
    enum outcome outcome = file->offset == 0 ? next_chunk(file) : GOES_ON;

    while (outcome == GOES_ON && stream->count < wanted) {
        outcome = file->is_big_endian ? parse_records(parser, stream, wanted, true)
                                      : parse_records(parser, stream, wanted, false);
        if (outcome == NEEDS_BYTES)
            outcome = fetch(file, parser->needed);
        else if (outcome == ENDS_CHUNK)
            outcome = next_chunk(file);
    }
    if (outcome != GOES_ON)
        finish(file, stream, outcome);
    return outcome == GOES_ON;
}

struct ut_parser *ut_parser_open(struct ut_stream *stream, struct ut_reading reading)
{
    struct ut_parser *parser = ut_must(calloc(1, sizeof *parser));
    uint64_t ref = stream->location->ref;

    if (!ut_event_file_open(&parser->file, stream->trace, ref, reading, stream->flaw)) {
        ut_parser_close(parser);
        return NULL;
    }
    ut_local_definitions_read(&parser->local, stream->trace, ref);
    parser->caller = UT_NO_CALLER;
    return parser;
}

void ut_parser_close(struct ut_parser *parser)
{
    ut_event_file_close(&parser->file);
    ut_local_definitions_free(&parser->local);
    free(parser);
}
