/* Floating-point work must not trap in a program that has traps on, nor show in its flags. */
#ifndef UT_FLOATS_H
#define UT_FLOATS_H

#include "base/arch/arch.h"

#include <string.h>

static inline uint64_t ut_bits_of(double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline bool ut_is_finite(double value)
{
    return (ut_bits_of(value) >> 52 & 0x7ff) != 0x7ff;
}

#endif
