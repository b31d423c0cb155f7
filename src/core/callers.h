/* Tells wrapped calls apart by their whole stacks, without unwinding each time. For each place on
 * its stack from which a thread has made a call, it remembers where the return addresses lay. If
 * they are still there, the stack is the same. */
#ifndef UT_CALLERS_H
#define UT_CALLERS_H

#include "core/addresses.h"

/* A stack is a run of steps, innermost first. Stacks with the same inner frames share those. */
struct ut_caller_step {
    uint32_t
        offset; /* of a return address from the call's frame; 0 in the step that ends a stack */
    union {
        uint32_t other;  /* the step to try if another address lies there; or 0 */
        uint32_t region; /* in the step that ends a stack */
    };
    uintptr_t word;
};

/* Tells apart the frames of wrappers. Fibres may get the same addresses one after another. */
UT_INLINE uintptr_t ut_callers_place(const struct ut_thread *thread, const void *frame)
{
    return ((uintptr_t)frame ^ thread->fibres.root << 16) & thread->code.stacks.place_mask;
}

/* A function that is inlined would be checked like its caller. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__ || defined __clang__
#define UT_INLINE_UNLESS_SANITIZED __attribute__((no_sanitize("address", "thread"))) static inline
#else
#define UT_INLINE_UNLESS_SANITIZED UT_INLINE
#endif

/* Gives the step that ends the thread's present stack, or else the one from which it is new. */
UT_INLINE_UNLESS_SANITIZED struct ut_caller_step *
ut_callers_follow(const struct ut_thread *thread, uint32_t first, const void *frame)
{
    struct ut_caller_step *steps = thread->code.stacks.steps, *step = &steps[first];

    while (step->offset != 0) {
        if (UT_LIKELY(*(const uintptr_t *)(const void *)((const char *)frame + step->offset) ==
                      step->word))
            step++;
        else if (step->other)
            step = &steps[step->other];
        else
            break;
    }
    return step;
}

struct ut_placed_call {
    uint32_t region;     /* with a stack; or if that cannot be had, the one that was given */
    uint32_t first_step; /* 0 if the stack could not be remembered */
};

/* For the call with this frame, which returns to that address. `plain` is its region without a
 * stack, which it keeps once its site has had too many stacks. Without an address, the stack starts
 * outside our shared library and the runtimes. */
struct ut_placed_call ut_callers_find(struct ut_thread *thread, uint32_t plain, const void *frame,
                                      const void *returns_to);

/* Notes from where a new node of a manual region is entered, so that the frames below the region
 * can start there. */
void ut_callers_note_entry(struct ut_thread *thread, const struct ut_spool_node *node);

#endif
