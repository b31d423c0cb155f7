/* The handles of throttled regions. */
#ifndef UT_API_HANDLES_H
#define UT_API_HANDLES_H

#include "base/compiler.h"
#include "model/records.h"

#include <stdbool.h>

/* From the highest bit: a mark, log2 of `tiny_ns`, the region. */
enum { UT_HANDLE_REGION_BITS = 24, UT_HANDLE_MARK_SHIFT = 30, UT_THROTTLED_MARK = 2 };
_Static_assert(UT_MAX_DEFINITIONS <= 1 << UT_HANDLE_REGION_BITS, "a region fits into a handle");

static inline uint32_t ut_throttled_handle(uint32_t region, uint64_t tiny_ns)
{
    uint32_t exponent = 63 - (uint32_t)__builtin_clzll(UT_MIN(tiny_ns, UINT64_C(1) << 40) | 1);

    return (uint32_t)UT_THROTTLED_MARK << UT_HANDLE_MARK_SHIFT | exponent << UT_HANDLE_REGION_BITS |
           region;
}

static inline bool ut_handle_is_throttled(uint32_t handle)
{
    return handle >> UT_HANDLE_MARK_SHIFT == UT_THROTTLED_MARK;
}

static inline uint32_t ut_handle_region(uint32_t handle)
{
    return ut_handle_is_throttled(handle) ? handle % (1U << UT_HANDLE_REGION_BITS) : handle;
}

static inline uint64_t ut_handle_tiny_ns(uint32_t handle)
{
    return UINT64_C(1) << (handle >> UT_HANDLE_REGION_BITS) % 64;
}

#endif
