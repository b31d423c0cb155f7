/* Functions that the compiler has instrumented. Beside its call tree, a thread keeps a stack of
 * their activations with their places on the real stack: after a longjmp, and after an exception in
 * Clang's code, no hook tells that functions have ended. */
#ifndef UT_FUNCTIONS_H
#define UT_FUNCTIONS_H

#include "core/addresses.h"
#include "core/throttle.h"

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

/* A call of a hook. */
struct ut_hook {
    const void *function;
    const void *site;  /* where the function returns to; an inlined one has its host's */
    const void *place; /* where the hook returns to */
    uintptr_t frame;   /* the hook's own */
};

struct ut_activation {
    struct ut_function *function;
    const void *site, *place;
    uintptr_t base; /* where its return address lies; a callee's is lower, an inlined one's equal */
};

/* The thread's map of functions also has each place of a hook: the function, and in the bits above
 * its address, the words from the hook's frame to the base. */
enum { UT_REACH_SHIFT = 48, UT_MOST_REACH = 0xffff };

void ut_functions_configure(void);
void ut_functions_enter_slowly(const void *function, const void *site, const void *place,
                               uintptr_t frame);
void ut_functions_leave_slowly(const void *function, uintptr_t frame);
void ut_functions_judge(struct ut_function *function);
void ut_functions_drop_below(struct ut_thread *thread, uintptr_t base);

/* An activation on a suspended fibre, which any thread may resume. */
struct ut_kept_function {
    const void *address, *site, *place;
    uintptr_t base;
};

/* The activations on a fibre lie above one that stands for it, and are dropped when it is left. */
void ut_functions_enter_fibre(struct ut_thread *thread);
void ut_functions_leave_fibre(struct ut_thread *thread);
size_t ut_functions_count_on_fibre(const struct ut_thread *thread);
void ut_functions_keep(const struct ut_thread *thread, struct ut_kept_function *kept, size_t count);
void ut_functions_restore(struct ut_thread *thread, const struct ut_kept_function *kept,
                          size_t count);

/* For a thread that ends. */
void ut_functions_forget_open(struct ut_thread *thread);

/* Whether some functions cannot be open any more, since a call has this frame. */
UT_INLINE bool ut_functions_were_left(const struct ut_thread *thread, const void *frame)
{
    return thread->functions.top &&
           thread->functions.top->base <= (uintptr_t)frame + sizeof(void *);
}

UT_INLINE void ut_functions_catch_up(struct ut_thread *thread, const void *frame)
{
    if (UT_UNLIKELY(ut_functions_were_left(thread, frame)))
        ut_functions_drop_below(thread, (uintptr_t)frame + sizeof(void *));
}

UT_INLINE void ut_functions_push(struct ut_thread *thread, struct ut_function *function,
                                 struct ut_hook hook, uintptr_t base)
{
    *++thread->functions.top = (struct ut_activation){ function, hook.site, hook.place, base };
}

UT_INLINE bool ut_functions_nest(const struct ut_activation *caller, struct ut_hook hook,
                                 uintptr_t base)
{
    return base < caller->base || (hook.site == caller->site && hook.place != caller->place);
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
        ut_functions_judge(function);
}

UT_INLINE struct ut_function *ut_functions_recall(const struct ut_thread *thread,
                                                  const void *address)
{
    const struct ut_map_slot *slot = ut_map_find(&thread->code.functions, (uintptr_t)address);

    return UT_LIKELY(slot && ut_code_is_current(thread)) ? slot->pointer : NULL;
}

/* These two close the thread. They are not inline, so that a throttled or filtered call does not
 * have to save the registers that they need. */
void ut_functions_step_in(struct ut_thread *thread, struct ut_function *function,
                          struct ut_spool_node *child);
void ut_functions_step_out(struct ut_thread *thread);

UT_INLINE bool ut_functions_close_with(struct ut_thread *thread, bool is_done)
{
    ut_thread_close_quickly(thread);
    return is_done;
}

/* These two close the open thread, and return false if the event needs the slow way. */
UT_INLINE bool ut_functions_enter_quickly(struct ut_thread *thread, struct ut_hook hook)
{
    const struct ut_map_slot *slot = ut_map_find(&thread->code.functions, (uintptr_t)hook.place);

    if (UT_UNLIKELY(!slot || !ut_code_is_current(thread)))
        return ut_functions_close_with(thread, false);

    struct ut_function *function =
        (void *)ut_at_address(slot->number % (UINT64_C(1) << UT_REACH_SHIFT));
    uintptr_t base = hook.frame + (slot->number >> UT_REACH_SHIFT) * sizeof(void *);
    const struct ut_activation *top = thread->functions.top;

    if (UT_UNLIKELY(function->address != hook.function) || function->is_filtered)
        return ut_functions_close_with(thread, function->address == hook.function);

    struct ut_spool_node *child = function->last_node;

    if (UT_UNLIKELY(!child || child->parent_address != thread->tree.current))
        child = function->last_node = ut_calltree_find(&thread->tree, function->region);
    if (UT_UNLIKELY(
            !ut_functions_nest(top, hook, base) || !child || top >= thread->functions.limit ||
            (function->is_throttled ? !ut_throttle_only_counts(thread, child) : thread->detour)))
        return ut_functions_close_with(thread, false);
    ut_functions_push(thread, function, hook, base);
    if (function->is_throttled) {
        ut_throttle_count(thread, child);
        return ut_functions_close_with(thread, true);
    }
    ut_functions_step_in(thread, function, child);
    return true;
}

UT_INLINE bool ut_functions_leave_quickly(struct ut_thread *thread, const void *address)
{
    const struct ut_activation *top = thread->functions.top;
    struct ut_spool_node *node = thread->tree.current;

    if (!top || top->function->address != address) {
        const struct ut_function *function = ut_functions_recall(thread, address);

        return ut_functions_close_with(thread, function && function->is_filtered);
    }
    if (UT_UNLIKELY(node->region != top->function->region || thread->functions.hidden))
        return ut_functions_close_with(thread, false);
    if (ut_node_is_open(node)) {
        if (UT_UNLIKELY(thread->detour))
            return ut_functions_close_with(thread, false);
        ut_functions_step_out(thread);
        return true;
    }
    if (UT_UNLIKELY(!ut_throttle_was_brief(thread, node)))
        return ut_functions_close_with(thread, false);
    ut_throttle_step_out(thread, node);
    thread->functions.top--;
    return ut_functions_close_with(thread, true);
}

/* Counting needs no reading of a meter, and does not end a series of polls. */
enum { UT_HARMLESS_TO_COUNTING = UT_DETOUR_METERED | UT_DETOUR_POLLING };

UT_INLINE void ut_functions_enter(struct ut_hook hook)
{
    struct ut_thread *thread = ut_thread_open_despite(UT_HARMLESS_TO_COUNTING);
    bool is_done = UT_LIKELY(thread) && ut_functions_enter_quickly(thread, hook);

    if (UT_UNLIKELY(!is_done) && !(ut_process_gate() & UT_GATE_CLOSED))
        ut_functions_enter_slowly(hook.function, hook.site, hook.place, hook.frame);
}

UT_INLINE void ut_functions_leave(const void *address, uintptr_t frame)
{
    struct ut_thread *thread = ut_thread_open_despite(UT_HARMLESS_TO_COUNTING);
    bool is_done = UT_LIKELY(thread) && ut_functions_leave_quickly(thread, address);

    if (UT_UNLIKELY(!is_done) && !(ut_process_gate() & UT_GATE_CLOSED))
        ut_functions_leave_slowly(address, frame);
}

#endif
