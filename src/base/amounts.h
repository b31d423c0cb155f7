/* Arithmetic on times and sizes, which cannot be negative. */
#ifndef UT_AMOUNTS_H
#define UT_AMOUNTS_H

#include <stdint.h>

static inline uint64_t ut_minus(uint64_t one, uint64_t other)
{
    return one > other ? one - other : 0;
}

static inline uint64_t ut_positive(int64_t ns)
{
    return ns > 0 ? (uint64_t)ns : 0;
}

/* That share of a time which `part` is of `whole`. */
static inline uint64_t ut_share_of(uint64_t ns, uint64_t part, uint64_t whole)
{
    return part >= whole ? ns : (uint64_t)((double)ns * (double)part / (double)whole + 0.5);
}

#endif
