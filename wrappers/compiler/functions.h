/* Turns the calls of the compiler's hooks into activations. The fast path is inline. */
#ifndef UT_FUNCTIONS_H
#define UT_FUNCTIONS_H

#include "core/activations.h"
#include "core/addresses.h"
#include "core/event.h"
#include "core/throttle.h"

/* A call of a hook. */
struct ut_hook {
    const void *function;
    const void *site;  /* where the function returns to; an inlined one has its host's */
    const void *place; /* where the hook returns to */
    uintptr_t frame;   /* the hook's own */
};

/* The thread's map of functions also has each place of a hook: the function, and in the bits above
 * its address, the words from the hook's frame to the base. */
enum { UT_REACH_SHIFT = 48, UT_MOST_REACH = 0xffff };

void ut_functions_enter_slowly(const void *function, const void *site, const void *place,
                               uintptr_t frame);
void ut_functions_leave_slowly(const void *function, uintptr_t frame);
UT_INLINE bool ut_functions_nest(const struct ut_activation *caller, struct ut_hook hook,
                                 uintptr_t base)
{
    return base < caller->base || (hook.site == caller->site && hook.place != caller->place);
}

UT_INLINE struct ut_function *ut_functions_recall(const struct ut_thread *thread,
                                                  const void *address)
{
    const struct ut_map_slot *slot = ut_map_find(&thread->code.functions, (uintptr_t)address);

    return UT_LIKELY(slot && ut_code_is_current(thread)) ? slot->pointer : NULL;
}

/* These two end the event. They are not inline, so that a throttled or filtered call does not
 * have to save the registers that they need. */
void ut_functions_step_in(struct ut_thread *thread, struct ut_function *function,
                          struct ut_spool_node *child);
void ut_functions_step_out(struct ut_thread *thread);

UT_INLINE bool ut_functions_end_with(struct ut_thread *thread, bool is_done)
{
    ut_event_end_quickly(thread);
    return is_done;
}

/* These two end the event, and return false if it needs the slow path. */
UT_INLINE bool ut_functions_enter_quickly(struct ut_thread *thread, struct ut_hook hook)
{
    const struct ut_map_slot *slot = ut_map_find(&thread->code.functions, (uintptr_t)hook.place);

    if (UT_UNLIKELY(!slot || !ut_code_is_current(thread)))
        return ut_functions_end_with(thread, false);

    struct ut_function *function =
        (void *)ut_at_address(slot->number % (UINT64_C(1) << UT_REACH_SHIFT));
    uintptr_t base = hook.frame + (slot->number >> UT_REACH_SHIFT) * sizeof(void *);
    const struct ut_activation *top = thread->functions.top;

    if (UT_UNLIKELY(function->address != hook.function) || function->is_filtered)
        return ut_functions_end_with(thread, function->address == hook.function);

    struct ut_spool_node *child = function->last_node;

    if (UT_UNLIKELY(!child || child->parent_address != thread->tree.current))
        child = function->last_node = ut_calltree_find(&thread->tree, function->region);
    if (UT_UNLIKELY(!ut_functions_nest(top, hook, base) || !child ||
                    top >= thread->functions.limit ||
                    (function->is_throttled ? !ut_throttle_only_counts(thread, child)
                                            : thread->slow_path_flags)))
        return ut_functions_end_with(thread, false);
    ut_activations_push(thread, function, hook.site, hook.place, base);
    if (function->is_throttled) {
        ut_throttle_count(thread, child);
        return ut_functions_end_with(thread, true);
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

        return ut_functions_end_with(thread, function && function->is_filtered);
    }
    if (UT_UNLIKELY(node->region != top->function->region || thread->functions.hidden))
        return ut_functions_end_with(thread, false);
    if (ut_node_is_open(node)) {
        if (UT_UNLIKELY(thread->slow_path_flags))
            return ut_functions_end_with(thread, false);
        ut_functions_step_out(thread);
        return true;
    }
    if (UT_UNLIKELY(!ut_throttle_was_brief(thread, node)))
        return ut_functions_end_with(thread, false);
    ut_throttle_step_out(thread, node);
    ut_activations_remove_top(thread);
    return ut_functions_end_with(thread, true);
}

/* Counting needs no reading of a meter, and does not end a series of polls. */
enum { UT_HARMLESS_TO_COUNTING = UT_THREAD_METERED | UT_THREAD_IN_POLLS };

UT_INLINE void ut_functions_enter(struct ut_hook hook)
{
    struct ut_thread *thread = ut_event_begin_despite(UT_HARMLESS_TO_COUNTING);
    bool is_done = UT_LIKELY(thread) && ut_functions_enter_quickly(thread, hook);

    if (UT_UNLIKELY(!is_done) && !(ut_process_gate() & UT_GATE_CLOSED))
        ut_functions_enter_slowly(hook.function, hook.site, hook.place, hook.frame);
}

UT_INLINE void ut_functions_leave(const void *address, uintptr_t frame)
{
    struct ut_thread *thread = ut_event_begin_despite(UT_HARMLESS_TO_COUNTING);
    bool is_done = UT_LIKELY(thread) && ut_functions_leave_quickly(thread, address);

    if (UT_UNLIKELY(!is_done) && !(ut_process_gate() & UT_GATE_CLOSED))
        ut_functions_leave_slowly(address, frame);
}

#endif
