#include "tool/export/protobuf.h"

#include <string.h>

enum wire_type { VARINT, FIXED64, DELIMITED };
enum { LONGEST_VARINT = 10 };

static size_t encode(unsigned char bytes[LONGEST_VARINT], uint64_t value)
{
    size_t length = 0;

    for (; value >= 0x80; value >>= 7)
        bytes[length++] = (unsigned char)(value | 0x80);
    bytes[length++] = (unsigned char)value;
    return length;
}

void ut_protobuf_element(struct ut_bytes *target, uint64_t value)
{
    unsigned char bytes[LONGEST_VARINT];

    ut_bytes_put(target, bytes, encode(bytes, value));
}

static void put_tag(struct ut_bytes *target, uint32_t field, enum wire_type type)
{
    ut_protobuf_element(target, (uint64_t)field << 3 | type);
}

void ut_protobuf_varint(struct ut_bytes *target, uint32_t field, uint64_t value)
{
    put_tag(target, field, VARINT);
    ut_protobuf_element(target, value);
}

void ut_protobuf_fixed64(struct ut_bytes *target, uint32_t field, uint64_t value)
{
    put_tag(target, field, FIXED64);
    ut_bytes_put_u64(target, value);
}

void ut_protobuf_string(struct ut_bytes *target, uint32_t field, const char *text)
{
    put_tag(target, field, DELIMITED);
    ut_protobuf_element(target, strlen(text));
    ut_bytes_put(target, text, strlen(text));
}

/* One byte is kept for the length, which is enough for most messages. */
size_t ut_protobuf_begin(struct ut_bytes *target, uint32_t field)
{
    put_tag(target, field, DELIMITED);
    ut_bytes_extend(target, 1);
    return target->size;
}

void ut_protobuf_end(struct ut_bytes *target, size_t start)
{
    unsigned char bytes[LONGEST_VARINT];
    size_t size = target->size - start, length = encode(bytes, size);

    if (!ut_bytes_extend(target, length - 1))
        return;
    if (length > 1)
        memmove(target->data + start + length - 1, target->data + start, size);
    memcpy(target->data + start - 1, bytes, length);
}
