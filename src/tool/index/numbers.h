/* The index's encoding of numbers: one to eight bytes, whose lowest three bits give their count. It
 * needs no branch, but touches eight bytes each time, so buffers have that many to spare. */
#ifndef UT_INDEX_NUMBERS_H
#define UT_INDEX_NUMBERS_H

#include "base/compiler.h"

#include <stdint.h>
#include <string.h>

enum { UT_NUMBER_BYTES = 8 };

#define UT_LARGEST_NUMBER ((UINT64_C(1) << 61) - 1)

UT_INLINE char *ut_put_number(char *at, uint64_t number)
{
    uint64_t word = number << 3;
    unsigned more = ((unsigned)__builtin_clzll(word | 1) ^ 63) / 8;

    word |= more;
    memcpy(at, &word, sizeof word);
    return at + more + 1;
}

enum { UT_LARGEST_SHORT_NUMBER = 31 };

/* For a number that takes one byte. It touches no other. */
UT_INLINE char *ut_put_short_number(char *at, unsigned number)
{
    *at = (char)(number << 3);
    return at + 1;
}

UT_INLINE uint64_t ut_take_number(const char **at)
{
    uint64_t word;

    memcpy(&word, *at, sizeof word);

    unsigned more = word & 7, unused = 56 - 8 * more;

    *at += more + 1;
    return word << unused >> (unused + 3);
}

UT_INLINE char *ut_put_signed(char *at, int64_t number)
{
    return ut_put_number(at, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

UT_INLINE int64_t ut_take_signed(const char **at)
{
    uint64_t number = ut_take_number(at);

    return (int64_t)(number >> 1 ^ (0 - (number & 1)));
}

/* An id may be UT_NONE, which takes one byte. */
UT_INLINE char *ut_put_id(char *at, uint32_t id)
{
    return ut_put_number(at, (uint32_t)(id + 1));
}

UT_INLINE uint32_t ut_take_id(const char **at)
{
    return (uint32_t)ut_take_number(at) - 1;
}

#endif
