/* The encoding of numbers in steps and in the graph. A field has a fixed width, unless its value is
 * too large, so the processor can decode the fields of a record at the same time. */
#ifndef UT_INDEX_FIELDS_H
#define UT_INDEX_FIELDS_H

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* These values say that eight bytes follow. */
#define UT_WIDE_COUNT UINT16_MAX
#define UT_WIDE_AMOUNT INT32_MIN

enum { UT_MOST_FIELD_BYTES = 12 };

#define UT_PUT_RAW(at, type, value)                                                                \
    ((char *)memcpy(at, &(type){ value }, sizeof(type)) + sizeof(type))

#define UT_TAKE_RAW(at, variable)                                                                  \
    (memcpy(&(variable), *(at), sizeof(variable)), *(at) += sizeof(variable))

/* A count takes two bytes. A field whose value is filled in later must be wide from the start. */
UT_INLINE char *ut_put_count_as(char *at, uint64_t count, bool is_wide)
{
    if (UT_LIKELY(!is_wide))
        return UT_PUT_RAW(at, uint16_t, (uint16_t)count);
    at = UT_PUT_RAW(at, uint16_t, UT_WIDE_COUNT);
    return UT_PUT_RAW(at, uint64_t, count);
}

UT_INLINE char *ut_put_count(char *at, uint64_t count)
{
    return ut_put_count_as(at, count, count >= UT_WIDE_COUNT);
}

UT_INLINE uint64_t ut_take_count(const char **at)
{
    uint16_t narrow;
    uint64_t wide;

    UT_TAKE_RAW(at, narrow);
    if (UT_LIKELY(narrow != UT_WIDE_COUNT))
        return narrow;
    UT_TAKE_RAW(at, wide);
    return wide;
}

/* An amount, such as a time, takes four bytes. It may have been negative. */
UT_INLINE char *ut_put_amount(char *at, uint64_t amount)
{
    if (UT_LIKELY(amount + INT32_MAX <= 2 * (uint64_t)INT32_MAX))
        return UT_PUT_RAW(at, uint32_t, (uint32_t)amount);
    at = UT_PUT_RAW(at, int32_t, UT_WIDE_AMOUNT);
    return UT_PUT_RAW(at, uint64_t, amount);
}

UT_INLINE uint64_t ut_take_amount(const char **at)
{
    int32_t narrow;
    uint64_t wide;

    UT_TAKE_RAW(at, narrow);
    if (UT_LIKELY(narrow != UT_WIDE_AMOUNT))
        return (uint64_t)(int64_t)narrow;
    UT_TAKE_RAW(at, wide);
    return wide;
}

UT_INLINE int64_t ut_take_difference(const char **at)
{
    return (int64_t)ut_take_amount(at);
}

/* A reference is an id, or UT_NONE. */
UT_INLINE char *ut_put_reference(char *at, uint32_t id)
{
    return ut_put_count(at, (uint32_t)(id + 1));
}

UT_INLINE uint32_t ut_take_reference(const char **at)
{
    return (uint32_t)ut_take_count(at) - 1;
}

#endif
