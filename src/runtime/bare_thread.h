/* Threads that are made by clone, unknown to the C library. After pthread_create, a serial program
 * would pay for locks in malloc, stdio and shared_ptr, and its profile would no longer be true.
 * The price is that such a thread has only zeroed thread-local storage, and so can call no more
 * than an event may. It gets no signals. */
#ifndef UT_BARE_THREAD_H
#define UT_BARE_THREAD_H

#include <stdbool.h>
#include <sys/types.h>

/* A sanitizer does not know such a thread either. */
#define UT_UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))

/* The kernel sets `id`, and clears it and wakes its futex when the thread has ended. */
bool ut_bare_thread_start(int (*run)(void *), _Atomic pid_t *id);

/* The first call of such a thread. */
void ut_bare_thread_begin(const char *name);

/* ThreadSanitizer cannot run code on a thread that it does not know. */
__attribute__((weak, visibility("default"))) void __tsan_init(void);

#endif
