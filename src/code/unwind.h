/* Stacks of return addresses. */
#ifndef UT_UNWIND_H
#define UT_UNWIND_H

#include "base/arch/arch.h"
#include "base/compiler.h"
#include "code/objects.h"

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

/* Innermost first. It lasts until the next use of its unwinder. */
struct ut_stack {
    size_t count;
    void *frames[UT_MOST_FRAMES];    /* each one byte past an address in its instruction */
    uintptr_t slots[UT_MOST_FRAMES]; /* where each of them lies on the stack; 0 if unknown */
};

/* Gives up to `most` frames of the calling thread; NULL without memory or UT_ARCH_CAN_UNWIND. */
const struct ut_stack *ut_unwind(struct ut_unwinder **unwinder, size_t most);

/* What a sample has kept of a thread: its registers by DWARF's numbers, and its stack from the
 * stack pointer upward. */
struct ut_stack_copy {
    uintptr_t registers[UT_REGISTERS];
    const char *bytes;
    size_t size;
};

/* Likewise for a sample. An unwinder serves either samples or its own thread. */
const struct ut_stack *ut_unwind_copy(struct ut_unwinder **unwinder,
                                      const struct ut_stack_copy *copy);

/* For an address of the last stack: the object around it, and how far into its function it is. */
const struct ut_loaded *ut_unwind_object(struct ut_unwinder *unwinder, uintptr_t address);
uint32_t ut_unwind_depth(struct ut_unwinder *unwinder, uintptr_t address);

/* The calling thread's frames whose functions, by their starts, pass the test. It needs no
 * unwinder and records nothing, so it may come before recording has started. */
unsigned ut_unwind_count_functions(bool (*passes)(uintptr_t function));

/* Whether the calling thread has come from a place on its stack by plain calls: through no signal
 * handler, and not from our code through other code back into ours. False if that cannot be told.
 * It needs no unwinder either. */
bool ut_unwind_finds_only_calls_below(uintptr_t place);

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

#endif
