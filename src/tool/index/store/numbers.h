/* The encoding of numbers in a column of changes: one to eight bytes, whose lowest three bits give
 * their count. It needs no branch, but touches eight bytes each time, so buffers have that many to
 * spare. */
#ifndef UT_INDEX_NUMBERS_H
#define UT_INDEX_NUMBERS_H

#include "base/compiler.h"

#include <stdint.h>
#include <string.h>

enum { UT_NUMBER_BYTES = 8 };

#define UT_LARGEST_NUMBER (UINT64_MAX >> 3)

UT_INLINE char *ut_put_number(char *at, uint64_t number)
{
    uint64_t word = number << 3;
    unsigned more = ((unsigned)__builtin_clzll(word | 1) ^ 63) / 8;

    word |= more;
    memcpy(at, &word, sizeof word);
    return at + more + 1;
}

UT_INLINE uint64_t ut_take_number(const char **at)
{
    uint64_t word;

    memcpy(&word, *at, sizeof word);

    unsigned more = word & 7, unused = 56 - 8 * more;

    *at += more + 1;
    return word << unused >> (unused + 3);
}

#endif
