#include "functions.h"

#include "core/nesting.h"
#include "core/pause.h"
#include "core/source.h"
#include "core/texts.h"
#include "core/warn.h"
#include "exclusions.h"
#include "symbols/symbols.h"

enum { MOST_PATHS = 1000000 };

#define FUNCTION_CLASS UT_REGION_CLASS(UT_PARADIGM_COMPILER, UT_ROLE_FUNCTION)

struct ut_source ut_compiler_source = { .start = ut_exclusions_start,
                                        .join_job = ut_exclusions_join };

void ut_functions_step_in(struct ut_thread *thread, struct ut_function *function,
                          struct ut_spool_node *child)
{
    ut_thread_step_in(thread, child, ut_clock_now());
    ut_function_began(function, thread->last);
    ut_event_end_quickly(thread);
}

void ut_functions_step_out(struct ut_thread *thread)
{
    ut_thread_step_out(thread, ut_clock_now());
    ut_function_ended(ut_activations_remove_top(thread), thread->last);
    ut_event_end_quickly(thread);
}

static struct ut_function *learn_function(struct ut_thread *thread, const void *address)
{
    struct ut_loaded object = *ut_code_object(thread, (uintptr_t)address);
    uint64_t offset = (uintptr_t)address - object.bias;
    struct ut_definition_key key = { .kind = UT_KIND_REGION,
                                     .region.region_class = FUNCTION_CLASS };
    char name[UT_ADDRESS_NAME_SIZE];

    key.region.entry = ut_code_define(thread, (uintptr_t)address);
    ut_symbols_address_name(name, ut_object_path(object.id), offset);

    uint32_t region = ut_id_of(ut_define_text(key, name, NULL));
    struct ut_function *function = region ? ut_function_obtain(thread, region, address) : NULL;

    if (!function)
        return NULL;
    function->is_filtered = ut_function_is_excluded(object.id, offset);
    ut_api_was_used = true;
    return function;
}

static struct ut_function *function_at(struct ut_thread *thread, const void *address)
{
    struct ut_function *function = ut_functions_recall(thread, address);

    if (function)
        return function;
    ut_code_catch_up(thread);
    function = learn_function(thread, address);

    struct ut_map_slot *slot =
        function ? ut_thread_obtain(thread, &thread->code.functions, (uintptr_t)address) : NULL;

    if (slot)
        slot->pointer = function;
    else
        ut_thread_give_up(thread);
    return slot ? function : NULL;
}

/* A result that is too small only hides that a function has been left. */
__attribute__((no_sanitize_address)) static uint64_t measure_reach(struct ut_thread *thread,
                                                                   struct ut_hook hook)
{
    uint64_t words = 2;

    if (!UT_ARCH_PUSHES_RETURN_ADDRESS) {
        uintptr_t end = ut_unwind_frame_end(&thread->unwinder, hook.frame, hook.place, true);

        return end ? UT_MIN((end - hook.frame) / sizeof(void *) - 1, UT_MOST_REACH) : words;
    }
    while (words < UT_MOST_REACH &&
           ((const void *const *)ut_at_address(hook.frame))[words] != hook.site)
        words++;
    return words;
}

/* A frame that is aligned at run time varies in size, so an answer that would close functions is
 * checked again. */
static uintptr_t find_base(struct ut_thread *thread, struct ut_function *function,
                           struct ut_hook hook)
{
    struct ut_map_slot *slot = ut_map_find(&thread->code.functions, (uintptr_t)hook.place);
    uint64_t reach = slot ? slot->number >> UT_REACH_SHIFT : 0;

    if (!slot ||
        (!function->is_filtered &&
         !ut_functions_nest(thread->functions.top, hook, hook.frame + reach * sizeof(void *)))) {
        reach = measure_reach(thread, hook);
        slot = ut_thread_obtain(thread, &thread->code.functions, (uintptr_t)hook.place);
    }
    if (slot)
        slot->number = reach << UT_REACH_SHIFT | (uintptr_t)function;
    return hook.frame + reach * sizeof(void *);
}

static const struct ut_activation *find_caller(const struct ut_activations *functions,
                                               struct ut_hook hook, uintptr_t base)
{
    const struct ut_activation *caller = functions->top;

    while (caller->site != hook.site && base >= caller->base)
        caller--;
    /* These are inlined hosts, unless one has stood at this very place. */
    for (const struct ut_activation *same = caller; same->site == hook.site && same->base <= base;
         same--) {
        if (same->place == hook.place)
            caller = same - 1;
    }
    return caller;
}

/* Past a limit, calls are only counted, all in one place. */
static void hide(struct ut_thread *thread, const struct ut_function *function, const void *site,
                 uintptr_t base)
{
    struct ut_activations *functions = &thread->functions;

    if (functions->hidden++ == 0) {
        functions->hidden_base = base;
        functions->hidden_site = site;
        functions->limit = functions->bottom;
    }
    if (!functions->overflow) {
        uint32_t region = ut_define_region("(past the limits)", NULL, 0, UT_ROOT_REGION);

        if (!region ||
            !(functions->overflow = ut_thread_child_of(thread, thread->tree.root, region)))
            return;
        functions->overflow->visits = 1;
        ut_note(
            "calls deeper than %d functions, or on more than a million paths of a thread, are "
            "only counted, under '(past the limits)'; their time stays with the last caller shown",
            UT_MOST_ACTIVATIONS);
    }

    struct ut_spool_node *node = ut_thread_child_of(thread, functions->overflow, function->region);

    if (node && !ut_thread_is_paused(thread))
        node->visits++;
}

static void drop_abandoned(struct ut_thread *thread, struct ut_hook hook, uintptr_t base)
{
    struct ut_activations *functions = &thread->functions;

    if (functions->hidden &&
        (base < functions->hidden_base ||
         (base == functions->hidden_base && hook.site == functions->hidden_site)))
        return;
    ut_activations_stop_hiding(functions);

    const struct ut_activation *caller = find_caller(functions, hook, base);

    if (caller < functions->top && ut_activations_share_stack(functions, base))
        ut_activations_drop_above(thread, caller);
}

static void enter(struct ut_thread *thread, struct ut_function *function, struct ut_hook hook)
{
    uintptr_t base = find_base(thread, function, hook);

    if (function->is_filtered)
        return;
    drop_abandoned(thread, hook, base);

    struct ut_spool_node *child = ut_calltree_find(&thread->tree, function->region);

    if (thread->functions.top >= thread->functions.limit ||
        (!child && thread->tree.location->nodes >= MOST_PATHS)) {
        hide(thread, function, hook.site, base);
        return;
    }
    ut_activations_push(thread, function, hook.site, hook.place, base);
    if (ut_thread_is_paused(thread)) {
        ut_pause_skip(thread, function->region);
    } else if ((child = ut_thread_child(thread, function->region)) && function->is_throttled) {
        ut_throttle_enter(thread, child, UT_TINY_NS);
    } else if (child) {
        ut_thread_enter(thread, child, ut_clock_now());
        ut_function_began(function, thread->last);
    }
}

static struct ut_thread *begin_event(void)
{
    /* We are calling the program's own malloc, or the like. */
    if (ut_muted && ut_self.thread && ut_self.thread->busy)
        return NULL;
    return ut_event_begin_slowly(UT_TRIGGER_PROGRAM);
}

void ut_functions_enter_slowly(const void *address, const void *site, const void *place,
                               uintptr_t frame)
{
    struct ut_thread *thread = begin_event();
    struct ut_function *function = thread ? function_at(thread, address) : NULL;

    if (function)
        enter(thread, function, (struct ut_hook){ address, site, place, frame });
    if (thread)
        ut_event_end(thread);
}

/* The compiler may jump to the hook after the function's frame is gone, so that says little. */
static void leave(struct ut_thread *thread, const struct ut_function *function, uintptr_t frame)
{
    struct ut_activations *functions = &thread->functions;
    const struct ut_activation *activation = functions->top;

    if (functions->hidden && function->is_filtered)
        return;
    if (functions->hidden && frame < functions->hidden_base) {
        if (--functions->hidden == 0)
            ut_activations_stop_hiding(functions);
        return;
    }
    while (activation > functions->bottom && activation->function != function)
        activation--;
    if (activation > functions->bottom) {
        ut_activations_drop_above(thread, activation);
        ut_activations_pop(thread, true);
    }
}

void ut_functions_leave_slowly(const void *address, uintptr_t frame)
{
    struct ut_thread *thread = begin_event();
    const struct ut_function *function = thread ? function_at(thread, address) : NULL;

    if (function)
        leave(thread, function, frame);
    if (thread)
        ut_event_end(thread);
}
