/* Functions that a compiler has instrumented. Beside its call tree, a thread keeps a stack of their
 * activations with their places on the real stack: after a longjmp, and after an exception in
 * Clang's code, no hook tells that functions have ended. */
#ifndef UT_ACTIVATIONS_H
#define UT_ACTIVATIONS_H

#include "core/steps.h"

enum { UT_MOST_ACTIVATIONS = 1000 };

/* A function is throttled once this many calls in a row took less than this on average. */
enum { UT_JUDGED_CALLS = UT_THROTTLE_VISITS, UT_TINY_NS = 1000 };

/* What one thread knows of a function. */
struct ut_function {
    const void *address;
    struct ut_spool_node
        *last_node; /* a guess at the next one, which spares waiting for a search */
    uint32_t region;
    bool is_filtered, is_throttled;
    uint32_t open, calls;    /* timed activations now; calls since it was last judged */
    uint64_t since, covered; /* the ticks of those calls, with recursion counted once */
};

struct ut_activation {
    struct ut_function *function;
    const void *site, *place;
    uintptr_t base; /* the top word of its frame; a callee's is lower, an inlined one's equal */
};

/* At the start, once the meter's cost is known. */
void ut_activations_configure(void);

/* Finds or adds the thread's record of a function. NULL if memory has run out. */
struct ut_function *ut_function_obtain(struct ut_thread *thread, uint32_t region,
                                       const void *address);

void ut_function_judge(struct ut_function *function);

/* Ends the hiding of calls that were past a limit. */
void ut_activations_stop_hiding(struct ut_activations *functions);

/* Whether an activation with this base lies on the same stack as the open ones. */
bool ut_activations_share_stack(const struct ut_activations *functions, uintptr_t base);

/* Leaves the innermost function; or those that a jump has left, above one or below a base. */
void ut_activations_pop(struct ut_thread *thread, bool has_returned);
void ut_activations_drop_above(struct ut_thread *thread, const struct ut_activation *kept);
void ut_activations_drop_below(struct ut_thread *thread, uintptr_t base);

/* An activation on a suspended fibre, which any thread may resume. */
struct ut_kept_function {
    const void *address, *site, *place;
    uintptr_t base;
    uint32_t region;
};

/* The activations on a fibre lie above one that stands for it, and are dropped when it is left. */
void ut_activations_enter_fibre(struct ut_thread *thread);
void ut_activations_leave_fibre(struct ut_thread *thread);
size_t ut_activations_count_on_fibre(const struct ut_thread *thread);
void ut_activations_keep(const struct ut_thread *thread, struct ut_kept_function *kept,
                         size_t count);
void ut_activations_restore(struct ut_thread *thread, const struct ut_kept_function *kept,
                            size_t count);

/* For a thread that ends. */
void ut_activations_forget_open(struct ut_thread *thread);

/* Whether some functions cannot be open any more, since a call has this frame. Unless a call pushes
 * its return address, the frame may reach higher than this assumes, and only unwinding can tell. */
UT_INLINE bool ut_activations_were_left(const struct ut_thread *thread, const void *frame)
{
    return thread->functions.top &&
           thread->functions.top->base <= (uintptr_t)frame + sizeof(void *);
}

void ut_activations_catch_up_by_unwinding(struct ut_thread *thread, const void *frame);

UT_INLINE void ut_activations_catch_up(struct ut_thread *thread, const void *frame)
{
    if (!UT_ARCH_PUSHES_RETURN_ADDRESS && thread->functions.top > thread->functions.bottom)
        ut_activations_catch_up_by_unwinding(thread, frame);
    else if (UT_UNLIKELY(ut_activations_were_left(thread, frame)))
        ut_activations_drop_below(thread, (uintptr_t)frame + sizeof(void *));
}

/* An activation comes before its node is entered, and goes after that is left. A jump out of a
 * signal handler may come in between, and a node without one would stay open for ever. */
UT_INLINE void ut_activations_push(struct ut_thread *thread, struct ut_function *function,
                                   const void *site, const void *place, uintptr_t base)
{
    struct ut_activation *top = thread->functions.top + 1;

    *top = (struct ut_activation){ function, site, place, base };
    atomic_signal_fence(memory_order_seq_cst);
    thread->functions.top = top;
    atomic_signal_fence(memory_order_seq_cst);
}

UT_INLINE struct ut_function *ut_activations_remove_top(struct ut_thread *thread)
{
    atomic_signal_fence(memory_order_seq_cst);
    return thread->functions.top--->function;
}

UT_INLINE void ut_function_began(struct ut_function *function, uint64_t now)
{
    if (function->open++ == 0)
        function->since = now;
}

UT_INLINE void ut_function_ended(struct ut_function *function, uint64_t now)
{
    function->open -= function->open > 0;
    function->covered += now - function->since;
    function->since = now;
    if (UT_UNLIKELY(++function->calls == UT_JUDGED_CALLS))
        ut_function_judge(function);
}

#endif
