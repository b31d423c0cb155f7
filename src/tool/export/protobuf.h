/* The wire encoding of protocol buffers. All of these append to `target`, and write a field even if
 * it has its default value. */
#ifndef UT_PROTOBUF_H
#define UT_PROTOBUF_H

#include "base/bytes.h"

/* For bool, enum, uint32, uint64, int32 and int64; cast a signed value through int64_t. */
void ut_protobuf_varint(struct ut_bytes *target, uint32_t field, uint64_t value);
void ut_protobuf_fixed64(struct ut_bytes *target, uint32_t field, uint64_t value);

/* Readers may refuse a text that is not UTF-8. */
void ut_protobuf_string(struct ut_bytes *target, uint32_t field, const char *text);

/* What is appended between these two is a nested message or a packed list. Give the second what the
 * first has returned. Pairs may nest. */
size_t ut_protobuf_begin(struct ut_bytes *target, uint32_t field);
void ut_protobuf_end(struct ut_bytes *target, size_t start);

/* An element of a packed list of varints. */
void ut_protobuf_element(struct ut_bytes *target, uint64_t value);

#endif
