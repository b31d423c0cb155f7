/* The calling thread's stack of return addresses. */
#ifndef UT_UNWIND_H
#define UT_UNWIND_H

#include "core/thread.h"

#include <ucontext.h>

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

struct ut_stack_root {
    uintptr_t address;   /* where the outermost frame begins; it tells stacks apart */
    uintptr_t innermost; /* the stack pointer from which it was found */
    bool is_new;         /* the context comes from makecontext, and has not run yet */
};

/* Follows the stack of a context, or if that is NULL the caller's, to its end or into `known`. The
 * address is 0 for a caller in a signal handler, and on other processors than x86-64. */
struct ut_stack_root ut_unwind_to_root(struct ut_thread *thread, const ucontext_t *context,
                                       struct ut_stack_range known);

#endif
