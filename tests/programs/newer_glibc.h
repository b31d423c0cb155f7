/* Functions that the test programs use, for a C library that is too old to have them. */
#ifndef NEWER_GLIBC_H
#define NEWER_GLIBC_H

#include <limits.h> /* only that has PTHREAD_STACK_MIN there */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 30)
#define gettid() ((pid_t)syscall(SYS_gettid))
#endif

#if !__GLIBC_PREREQ(2, 34)
#define _Fork fork_without_handlers

__attribute__((no_instrument_function)) static inline pid_t fork_without_handlers(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, NULL, NULL, NULL, NULL);
}

__attribute__((no_instrument_function)) static inline int close_range(unsigned first, unsigned last,
                                                                      int flags)
{
    unsigned limit = (unsigned)sysconf(_SC_OPEN_MAX);

    for (unsigned fd = first; fd <= last && fd < limit; fd++)
        close((int)fd);
    return flags;
}

#define closefrom(first) ((void)close_range((unsigned)(first), ~0U, 0))
#endif

#endif
