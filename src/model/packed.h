/* A count or a time in 32 bits, for files that hold many. Values below 2^26 are exact, and larger
 * ones keep their 26 highest bits. */
#ifndef UT_MODEL_PACKED_H
#define UT_MODEL_PACKED_H

#include <stdint.h>

typedef uint32_t ut_packed;

enum { UT_PACKED_BITS = 26, UT_LARGEST_PACKED_SHIFT = 30 };

/* Values stop growing near 2^56, so that hundreds of them can be added up. */
static inline uint64_t ut_unpack(ut_packed packed)
{
    unsigned shift = packed >> UT_PACKED_BITS;

    return (uint64_t)(packed & ((1U << UT_PACKED_BITS) - 1))
           << (shift < UT_LARGEST_PACKED_SHIFT ? shift : UT_LARGEST_PACKED_SHIFT);
}

static inline ut_packed ut_pack(uint64_t value)
{
    unsigned shift =
        value >> UT_PACKED_BITS ? 64 - UT_PACKED_BITS - (unsigned)__builtin_clzll(value) : 0;

    return shift << UT_PACKED_BITS | (uint32_t)(value >> shift);
}

static inline void ut_packed_add(ut_packed *sum, uint64_t value)
{
    *sum = ut_pack(ut_unpack(*sum) + value);
}

/* A value times a fraction, in integers: floating point could raise a trap of the program's. */
static inline uint64_t ut_scaled(uint64_t value, uint64_t times, uint64_t per)
{
    return (uint64_t)(__extension__(unsigned __int128) value * times / (per > 0 ? per : 1));
}

#endif
