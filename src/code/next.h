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

typedef _Atomic(void (*)(void)) ut_next_function;

/* Stores the definition that follows ours. It keeps errno. */
void (*ut_next_find(ut_next_function *next, const char *name))(void);

/* These may be called before a sanitizer has started. */
#define UT_UNWATCHED __attribute__((no_sanitize("thread", "address")))

/* Each is found early, because a look-up clears dlerror() and is not safe in a signal handler. */
#define UT_WRAPPER(type, name, ...)                                                                \
    UT_EXPORT __attribute__((weak)) type ut_wrapper_##name(__VA_ARGS__) __asm__(#name);            \
    static ut_next_function next_##name;                                                           \
    __attribute__((constructor(101))) static void find_##name(void)                                \
    {                                                                                              \
        ut_next_find(&next_##name, #name);                                                         \
    }                                                                                              \
    UT_UNWATCHED type ut_wrapper_##name(__VA_ARGS__)

#define UT_NEXT(name)                                                                              \
    ((__typeof__(&ut_wrapper_##name))(UT_LIKELY(next_##name) ? next_##name                         \
                                                             : ut_next_find(&next_##name, #name)))

#endif
