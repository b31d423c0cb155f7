/* Stacks of return addresses. */
#ifndef UT_UNWIND_H
#define UT_UNWIND_H

#include "base/arch/arch.h"
#include "base/compiler.h"

#include <stddef.h>

enum { UT_MOST_FRAMES = 256 };

/* Addresses that are known to belong to one stack. */
struct ut_stack_range {
    uintptr_t lowest, size;
};

UT_INLINE bool ut_stack_range_has(struct ut_stack_range range, uintptr_t address)
{
    return address - range.lowest <= range.size;
}

/* What one thread has learnt of frames. These functions make it if the pointer is NULL. */
struct ut_unwinder;

/* Gives up to UT_MOST_FRAMES addresses of the calling thread, innermost first, which last until the
 * next call; NULL without memory. Without UT_ARCH_CAN_UNWIND it uses the compiler's unwinder, which
 * takes locks, so that it must not be called under a lock of the program's. */
void *const *ut_unwind(struct ut_unwinder **unwinder, size_t *count);

struct ut_stack_root {
    uintptr_t address;   /* where the outermost frame begins; it tells stacks apart */
    uintptr_t innermost; /* the stack pointer from which it was found */
    bool is_new;         /* the context comes from makecontext, and has not run yet */
};

/* Follows the stack of a context, or if that is NULL the caller's, to its end or into `known`. The
 * address is 0 for a caller in a signal handler, and without UT_ARCH_CAN_UNWIND. */
struct ut_stack_root ut_unwind_to_root(struct ut_unwinder **unwinder, const ucontext_t *context,
                                       struct ut_stack_range known);

/* Where the frame of a running call of ours ends, or else that of its caller. The call is known by
 * its frame address and return address. Gives 0 if the end cannot be found. */
uintptr_t ut_unwind_frame_end(struct ut_unwinder **unwinder, uintptr_t frame,
                              const void *returns_to, bool of_caller);

/* Innermost first. */
struct ut_sampled_stack {
    void *frames[UT_MOST_FRAMES];    /* each one byte past an address in its instruction */
    uint32_t depths[UT_MOST_FRAMES]; /* from its function's start to that address */
    size_t count;
};

/* These are for the context that a signal has interrupted, and need UT_ARCH_CAN_UNWIND. */
uintptr_t ut_context_stack_pointer(const ucontext_t *context);
void ut_unwind_interrupted(struct ut_sampled_stack *stack, const ucontext_t *context);

#endif
