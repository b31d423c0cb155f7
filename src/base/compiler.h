/* The GCC and Clang extensions that the project relies on. */
#ifndef UT_COMPILER_H
#define UT_COMPILER_H

#include <stddef.h>

#define UT_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UT_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UT_EXPORT __attribute__((visibility("default")))
#ifndef UT_HIDDEN /* what the library hides is outside an MPI module */
#define UT_HIDDEN __attribute__((visibility("hidden")))
#endif
#ifndef UT_INLINE /* a build with sanitizers leaves it to the compiler in places */
#define UT_INLINE static inline __attribute__((always_inline))
#endif
#define UT_UNUSED __attribute__((unused))
#define UT_NOINLINE __attribute__((noinline))
#define UT_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* For large functions that need not share their caller's frame. Without optimization, their copies
 * would be most of the MPI wrappers' code and build time. */
#ifdef __OPTIMIZE__
#define UT_INLINE_FOR_SPEED UT_INLINE
#else
#define UT_INLINE_FOR_SPEED static inline
#endif

/* The other TLS models may call malloc on a thread's first access. */
#define UT_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* What one thread writes often stays this far from what others use. */
enum { UT_CACHE_LINE = 64 };

UT_INLINE void ut_prefetch(const void *start, size_t size)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i += UT_CACHE_LINE)
        __builtin_prefetch((const char *)start + i);
}

/* Keeps the compiler from working an address out again for each use. */
UT_INLINE void *ut_computed_once(void *address)
{
    __asm__("" : "+r"(address));
    return address;
}

#define UT_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define UT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define UT_MAX(a, b) ((a) > (b) ? (a) : (b))
#define UT_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define UT_ROUND_UP(value, step) (((value) + (step)-1) / (step) * (step))

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(void *) == 8,
               "the stored formats are those of a 64-bit little-endian machine");

#endif
