/* The calling thread's stack of return addresses. */
#ifndef UT_UNWIND_H
#define UT_UNWIND_H

#include "core/thread.h"

/* Whether ut_unwind may be called under a lock of the program's. On other processors it uses the
 * compiler's unwinder, which takes locks itself. */
#ifdef __x86_64__
enum { UT_UNWIND_IS_LOCK_FREE = true };
#else
enum { UT_UNWIND_IS_LOCK_FREE = false };
#endif

/* Gives up to UT_MOST_FRAMES addresses, innermost first, which last until the next call; NULL
 * without memory. The thread is open, and has caught up with unloaded libraries. */
void *const *ut_unwind(struct ut_thread *thread, size_t *count);

#endif
