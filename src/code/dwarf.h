/* DWARF's numbers and expressions, in tables that the loader has mapped. */
#ifndef UT_DWARF_H
#define UT_DWARF_H

#include "code/frame_state.h"

#include <string.h>

static inline uint64_t ut_dwarf_fixed(const uint8_t **at, size_t size, bool is_signed)
{
    uint64_t value = 0, sign = UINT64_C(1) << (8 * size - 1);

    memcpy(&value, *at, size);
    *at += size;
    return is_signed ? (value ^ sign) - sign : value;
}

static inline uint64_t ut_dwarf_variable(const uint8_t **at, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;

    do {
        byte = *(*at)++;
        value |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
        shift += 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

/* `block` starts with its length. `value` is first on the stack, and becomes the result. False for
 * an operation that compilers and the C library do not put into such tables. */
bool ut_dwarf_evaluate(const uint8_t *block, struct ut_frame_state *state, uintptr_t *value);

#endif
