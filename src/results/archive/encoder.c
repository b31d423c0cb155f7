#include "results/archive/encoder.h"

#include "base/files.h"

#include <errno.h>

enum { LAST_EVENT_OFFSET = UT_CHUNK_HEADER_BYTES - sizeof(uint64_t) };

void ut_encoder_fail(struct ut_encoder *encoder, const char *problem)
{
    if (!encoder->problem)
        encoder->problem = problem;
}

void ut_encoder_fail_for_memory(struct ut_encoder *encoder)
{
    ut_encoder_fail(encoder, ut_error_text(ENOMEM));
}

static void note_file_error(struct ut_encoder *encoder)
{
    if (encoder->file.error)
        ut_encoder_fail(encoder, ut_error_text(encoder->file.error));
}

static void begin_chunk(struct ut_encoder_position *position, unsigned char *chunk)
{
    chunk[0] = UT_CHUNK_MARK;
    chunk[1] = UT_LITTLE_ENDIAN_MARK;
    ut_put_word(chunk + 2, position->events + 1);
    position->at = chunk + UT_CHUNK_HEADER_BYTES;
    position->end = chunk + UT_EVENT_CHUNK;
}

/* Gives the chunk's start. */
static unsigned char *end_chunk(const struct ut_encoder_position *position)
{
    unsigned char *chunk = position->end - UT_EVENT_CHUNK;

    ut_put_word(chunk + LAST_EVENT_OFFSET, position->events);
    return chunk;
}

bool ut_encoder_open(struct ut_encoder *encoder, const char *path, struct ut_spare_cores *cores)
{
    *encoder = (struct ut_encoder){ 0 };

    unsigned char *chunk = ut_chunk_file_open(&encoder->file, path, cores);

    if (chunk)
        begin_chunk(&encoder->position, chunk);
    note_file_error(encoder);
    return chunk;
}

void ut_encoder_next_chunk(struct ut_encoder *encoder, uint64_t time)
{
    struct ut_encoder_position *position = &encoder->position;
    unsigned char *chunk = end_chunk(position);

    memset(position->at, UT_END_OF_CHUNK, (size_t)(position->end - position->at));
    begin_chunk(position, encoder->problem ? chunk : ut_chunk_file_submit(&encoder->file));
    note_file_error(encoder);
    position->time = UT_MAX(position->time, time);
    *position->at = UT_TIME_RECORD;
    position->at = ut_put_word(position->at + 1, position->time);
}

uint64_t ut_encoder_close(struct ut_encoder *encoder)
{
    struct ut_encoder_position *position = &encoder->position;
    size_t size = 0;

    if (!encoder->problem) {
        *position->at++ = UT_END_OF_FILE;
        /* Readers need only the first mark. OTF2's writer crashes if the second has no room. */
        if (position->at < position->end)
            *position->at++ = UT_END_OF_BUFFER;
        size = (size_t)(position->at - end_chunk(position));
    }

    uint64_t checksum = ut_chunk_file_close(&encoder->file, size);

    note_file_error(encoder);
    return checksum;
}

/* The most that a body could take decides how its length is stored. */
static size_t length_bytes_for(size_t most_bytes)
{
    return most_bytes < UT_LONG_LENGTH ? 1 : 1 + sizeof(uint64_t);
}

/* Gives the start of the body. */
static unsigned char *begin_body(struct ut_encoder *encoder, const struct ut_attributes *attributes,
                                 uint64_t time, unsigned char id, size_t most_bytes)
{
    size_t length_bytes = length_bytes_for(most_bytes);

    return ut_begin_record(encoder, attributes, time, id, length_bytes + most_bytes) + length_bytes;
}

static void end_body(struct ut_encoder *encoder, unsigned char *body, unsigned char *end,
                     size_t most_bytes)
{
    unsigned char *length = body - length_bytes_for(most_bytes);

    if (most_bytes < UT_LONG_LENGTH) {
        *length = (unsigned char)(end - body);
    } else {
        *length = UT_LONG_LENGTH;
        ut_put_word(length + 1, (uint64_t)(end - body));
    }
    encoder->position.at = end;
}

void ut_encode_BufferFlush(struct ut_encoder *encoder, const struct ut_attributes *attributes,
                           uint64_t time, uint64_t stop)
{
    unsigned char *body = begin_body(encoder, attributes, time, UT_FLUSH_RECORD, sizeof stop);

    end_body(encoder, body, ut_put_word(body, stop), sizeof stop);
}

void ut_encode_Metric(struct ut_encoder *encoder, const struct ut_attributes *attributes,
                      uint64_t time, OTF2_MetricRef metric, uint8_t count, const OTF2_Type *types,
                      const OTF2_MetricValue *values)
{
    size_t most_bytes = UT_MOST_BYTES_OF(uint32_t) + 1 + count * (1 + UT_MOST_BYTES_OF(uint64_t));
    unsigned char *body = begin_body(encoder, attributes, time, UT_METRIC_RECORD, most_bytes);
    unsigned char *at = UT_PUT(body, uint32_t, metric);

    *at++ = count;
    for (uint8_t i = 0; i < count; i++) {
        *at++ = types[i];
        at = UT_PUT(at, uint64_t, values[i].unsigned_int);
    }
    end_body(encoder, body, at, most_bytes);
}

void ut_encode_ProgramBegin(struct ut_encoder *encoder, const struct ut_attributes *attributes,
                            uint64_t time, OTF2_StringRef name, uint32_t count,
                            const OTF2_StringRef *arguments)
{
    size_t most_bytes = (2 + (size_t)count) * UT_MOST_BYTES_OF(uint32_t);

    if (most_bytes > UT_EVENT_CHUNK / 2) {
        ut_encoder_fail(encoder, "the command line has too many words");
        return;
    }

    unsigned char *body =
        begin_body(encoder, attributes, time, UT_PROGRAM_BEGIN_RECORD, most_bytes);
    unsigned char *at = UT_PUT(body, uint32_t, name);

    at = UT_PUT(at, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        at = UT_PUT(at, uint32_t, arguments[i]);
    end_body(encoder, body, at, most_bytes);
}
