/* Writes one location's event file, byte for byte as OTF2's own writer would, but several times as
 * fast, and without its crashes on a full disk. There is a function ut_encode_NAME for each record
 * of model/otf2_records.h, with the parameters of OTF2_EvtWriter_NAME. They report no errors: after
 * the first, the encoder has a `problem`, and writes nothing more to the file. */
#ifndef UT_ARCHIVE_ENCODER_H
#define UT_ARCHIVE_ENCODER_H

#include "model/otf2_records.h"
#include "results/archive/chunk_file.h"

#include <otf2/otf2.h>
#include <string.h>

/* Where the next record goes. A loop may keep a copy of it in registers. */
struct ut_encoder_position {
    unsigned char *at, *end; /* in the current chunk */
    uint64_t time;           /* of the newest record; an earlier one gets this time too */
    uint64_t events;
};

struct ut_encoder {
    struct ut_encoder_position position;
    const char *problem; /* the first one, a constant text; or NULL */
    struct ut_chunk_file file;
};

/* The types may be OTF2_TYPE_UINT64, or any that is stored as 32 unsigned bits. */
struct ut_attributes {
    uint32_t count;
    struct ut_attribute {
        OTF2_AttributeRef id;
        OTF2_Type type;
        uint64_t value;
    } items[2];
};

/* If it gives false, nothing may be encoded. Close it in either case. */
bool ut_encoder_open(struct ut_encoder *encoder, const char *path, struct ut_spare_cores *cores);

/* Gives the file's checksum. */
uint64_t ut_encoder_close(struct ut_encoder *encoder);

void ut_encoder_fail(struct ut_encoder *encoder, const char *problem);
void ut_encoder_fail_for_memory(struct ut_encoder *encoder);

void ut_encode_BufferFlush(struct ut_encoder *encoder, const struct ut_attributes *attributes,
                           uint64_t time, uint64_t stop);
void ut_encode_Metric(struct ut_encoder *encoder, const struct ut_attributes *attributes,
                      uint64_t time, OTF2_MetricRef metric, uint8_t count, const OTF2_Type *types,
                      const OTF2_MetricValue *values);
void ut_encode_ProgramBegin(struct ut_encoder *encoder, const struct ut_attributes *attributes,
                            uint64_t time, OTF2_StringRef name, uint32_t count,
                            const OTF2_StringRef *arguments);

/* Below are the parts of records. Each ut_put_ function gives the end of what it has written. */

enum { UT_TIME_RECORD_BYTES = 1 + sizeof(uint64_t) };

#define UT_MOST_BYTES_OF(type) (sizeof(type) + (sizeof(type) > 1))

UT_INLINE unsigned char *ut_put_word(unsigned char *at, uint64_t word)
{
    memcpy(at, &word, sizeof word);
    return at + sizeof word;
}

/* It may write up to eight bytes past its end. */
UT_INLINE unsigned char *ut_put_compressed(unsigned char *at, uint64_t value)
{
    unsigned size = (unsigned)(71 - __builtin_clzll(value | 1)) / 8 - (value == 0);

    *at = (unsigned char)size;
    ut_put_word(at + 1, value);
    return at + 1 + size;
}

UT_INLINE unsigned char *ut_put_number(unsigned char *at, uint64_t value, size_t type_bytes,
                                       bool is_unsigned)
{
    if (type_bytes == 1 ||
        UT_UNLIKELY(is_unsigned && value == UINT64_MAX >> (64 - 8 * type_bytes))) {
        *at = (unsigned char)value;
        return at + 1;
    }
    return ut_put_compressed(at, value);
}

#define UT_PUT(at, type, value) ut_put_number(at, (uint64_t)(value), sizeof(type), (type)-1 > 0)

UT_INLINE size_t ut_most_attribute_bytes(const struct ut_attributes *attributes)
{
    return attributes && attributes->count > 0
               ? 2 + UT_MOST_COUNT_BYTES + attributes->count * UT_MOST_ATTRIBUTE_BYTES
               : 0;
}

UT_INLINE unsigned char *ut_put_attributes(unsigned char *start,
                                           const struct ut_attributes *attributes)
{
    unsigned char *at = UT_PUT(start + 2, uint32_t, attributes->count);

    for (uint32_t i = 0; i < attributes->count; i++) {
        struct ut_attribute attribute = attributes->items[i];

        at = UT_PUT(at, uint32_t, attribute.id);
        *at++ = attribute.type;
        at = attribute.type == OTF2_TYPE_UINT64 ? UT_PUT(at, uint64_t, attribute.value)
                                                : UT_PUT(at, uint32_t, attribute.value);
    }
    start[0] = UT_ATTRIBUTES_RECORD;
    start[1] = (unsigned char)(at - start - 2);
    return at;
}

/* OTF2 goes by the most that a record could take, and keeps a byte for the chunk's end mark. */
UT_INLINE bool ut_record_fits(const struct ut_encoder_position *position, size_t most_bytes)
{
    return UT_TIME_RECORD_BYTES + most_bytes < (size_t)(position->end - position->at);
}

/* Counts an event that fits, and writes its time if that is new. OTF2 repeats a time of 0. */
UT_INLINE unsigned char *ut_put_time(struct ut_encoder_position *position, uint64_t time)
{
    unsigned char *at = position->at;

    position->events++;
    if (UT_UNLIKELY(time <= position->time) && position->time != 0)
        return at;
    position->time = time;
    *at = UT_TIME_RECORD;
    return ut_put_word(at + 1, time);
}

/* So many enters and leaves without attributes are sure to fit. */
UT_INLINE size_t ut_region_records_that_fit(const struct ut_encoder_position *position)
{
    return (size_t)(position->end - position->at - 1) /
           (UT_TIME_RECORD_BYTES + 1 + UT_MOST_BYTES_OF(uint32_t));
}

/* The bytes of a region's enter or leave, with 0 in place of the type. It must be defined. */
static inline uint64_t ut_region_record(uint32_t region)
{
    unsigned char bytes[2 + sizeof(uint64_t)] = { 0 };
    uint64_t record;

    ut_put_compressed(bytes + 1, region);
    memcpy(&record, bytes, sizeof record);
    return record;
}

UT_INLINE uint32_t ut_region_of_record(uint64_t record)
{
    return (uint32_t)(record >> 16);
}

/* An enter or a leave that fits, without attributes. */
UT_INLINE void ut_put_region_record(struct ut_encoder_position *position, uint64_t time,
                                    unsigned char id, uint64_t record)
{
    unsigned char *at = ut_put_time(position, time);

    ut_put_word(at, record | id);
    position->at = at + 2 + (unsigned char)(record >> 8);
}

void ut_encoder_next_chunk(struct ut_encoder *encoder, uint64_t time);

/* Writes all that comes before a record's length. `most_bytes` is for its length and its body. */
UT_INLINE unsigned char *ut_begin_record(struct ut_encoder *encoder,
                                         const struct ut_attributes *attributes, uint64_t time,
                                         unsigned char id, size_t most_bytes)
{
    size_t attribute_bytes = ut_most_attribute_bytes(attributes);

    if (UT_UNLIKELY(!ut_record_fits(&encoder->position, attribute_bytes + 1 + most_bytes)))
        ut_encoder_next_chunk(encoder, time);

    unsigned char *at = ut_put_time(&encoder->position, time);

    if (attribute_bytes > 0)
        at = ut_put_attributes(at, attributes);
    *at = id;
    return at + 1;
}

#define UT_ADD_MOST_BYTES(type, name, mapping) most_bytes += UT_MOST_BYTES_OF(type);
#define UT_PUT_FIELD(type, name, mapping) at = UT_PUT(at, type, name);
#define UT_DEFINE_ENCODER(id, record, decoder, FIELDS)                                             \
    UT_INLINE_FOR_SPEED void ut_encode_##record(struct ut_encoder *encoder,                        \
                                                const struct ut_attributes *attributes,            \
                                                uint64_t time FIELDS(UT_FIELD_PARAMETER))          \
    {                                                                                              \
        size_t length_bytes = !UT_IS_ONE_NUMBER[id], most_bytes = length_bytes;                    \
                                                                                                   \
        FIELDS(UT_ADD_MOST_BYTES)                                                                  \
        unsigned char *length = ut_begin_record(encoder, attributes, time, id, most_bytes);        \
        unsigned char *at = length + length_bytes;                                                 \
                                                                                                   \
        FIELDS(UT_PUT_FIELD)                                                                       \
        if (length_bytes > 0)                                                                      \
            *length = (unsigned char)(at - length - 1);                                            \
        encoder->position.at = at;                                                                 \
    }

#define UT_REGION_FIELDS(F) F(uint32_t, region, REGION)
#define UT_ENCODED_RECORDS(X)                                                                      \
    X(UT_ENTER_RECORD, Enter, none, UT_REGION_FIELDS)                                              \
    X(UT_LEAVE_RECORD, Leave, none, UT_REGION_FIELDS)                                              \
    UT_EVENT_RECORDS(X) UT_SKIPPED_RECORDS(X)

UT_ENCODED_RECORDS(UT_DEFINE_ENCODER)

#endif
