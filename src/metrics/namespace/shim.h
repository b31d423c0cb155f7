/* The first object of PAPI's namespace. All that is loaded there later finds its functions before
 * those of the namespace's own C library, so it can replace those that are unsafe in a second copy
 * of glibc, and those whose descriptors would get in the program's way. */
#ifndef UT_NAMESPACE_SHIM_H
#define UT_NAMESPACE_SHIM_H

#include <pthread.h>
#include <stdbool.h>

#define UT_SHIM_FILE "libunitrace_namespace.so"

/* Each copy of glibc hands out keys from 0, but all store their values in one place in the thread.
 * And only the copy that has started a thread can end its keys. So these go to the program's. */
/* clang-format off */
#define UT_THREAD_FUNCTIONS(X) \
    X(pthread_key_create) X(pthread_key_delete) X(pthread_getspecific) X(pthread_setspecific) \
    X(pthread_create) X(pthread_join) X(pthread_detach)
/* clang-format on */
#define UT_THREAD_FUNCTION_MEMBER(name) __typeof__(name) *(name);

struct ut_thread_functions {
    UT_THREAD_FUNCTIONS(UT_THREAD_FUNCTION_MEMBER)
};

/* Call it before anything else is loaded. False if memory has run out. */
bool ut_shim_start(const struct ut_thread_functions *of_program);

/* The namespace's C library has no character tables for a thread that it has not seen start. */
void ut_shim_enter_thread(void);

#endif
