/* Floating-point work must not trap in a program that has traps on, nor show in its flags. */
#ifndef UT_FLOATS_H
#define UT_FLOATS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The work between these two must be on volatile data, or the compiler may move it out. */
static inline unsigned ut_floats_begin(void)
{
#ifdef __x86_64__
    enum { NO_TRAPS = 0x1f80 };
    unsigned control = __builtin_ia32_stmxcsr();

    __builtin_ia32_ldmxcsr(NO_TRAPS);
    return control;
#else
    return 0;
#endif
}

static inline void ut_floats_end(unsigned control)
{
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(control);
#else
    (void)control;
#endif
}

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
