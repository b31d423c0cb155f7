/* Wrapping a function of the C library:
 *
 *     UT_WRAPPER(int, close, int fd) { return UT_NEXT(close)(fd); }
 *
 * The wrapper has the name only for the linker, so headers cannot redirect it. It is weak, since a
 * program may have a function of that name. */
#ifndef UT_LOADER_NEXT_H
#define UT_LOADER_NEXT_H

#include "base/compiler.h"

#include <stdatomic.h>
#include <stddef.h>

typedef void (*ut_any_function)(void);

/* The definition that follows ours, or NULL. `version` may be NULL. It keeps errno, and leaves no
 * message for dlerror(). */
ut_any_function ut_next_find(const char *name, const char *version);

/* These may be called before a sanitizer has started. */
#define UT_UNWATCHED __attribute__((no_sanitize("thread", "address")))

/* Each is found early, because a look-up clears dlerror() and is not safe in a signal handler. */
#define UT_DECLARE_NEXT(name)                                                                      \
    static _Atomic(ut_any_function) next_##name;                                                   \
    UT_UNWATCHED __attribute__((constructor(101))) static void find_##name(void)                   \
    {                                                                                              \
        next_##name = ut_next_find(#name, NULL);                                                   \
    }

#define UT_ANY_NEXT(name) (UT_LIKELY(next_##name) ? next_##name : (find_##name(), next_##name))

#define UT_WRAPPER(type, name, ...)                                                                \
    UT_EXPORT __attribute__((weak)) type ut_wrapper_##name(__VA_ARGS__) __asm__(#name);            \
    UT_DECLARE_NEXT(name)                                                                          \
    UT_UNWATCHED type ut_wrapper_##name(__VA_ARGS__)

#define UT_NEXT(name) ((__typeof__(&ut_wrapper_##name))UT_ANY_NEXT(name))

#endif
