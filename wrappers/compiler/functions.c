#include "functions.h"

#include "base/memory.h"
#include "base/stack.h"
#include "core/definitions.h"
#include "core/filtering.h"
#include "core/nesting.h"
#include "core/pause.h"
#include "core/polls.h"
#include "core/warn.h"
#include "papi/thread_meter.h"
#include "spool/writer.h"
#include "symbols/symbols.h"

enum {
    MOST_DEPTH = 1000,
    MOST_PATHS = 1000000,
    LARGEST_LOST_FRAME = 8192, /* further above the outermost function lies another stack */
};

#define FUNCTION_CLASS UT_REGION_CLASS(UT_PARADIGM_COMPILER, UT_ROLE_FUNCTION)

static uint64_t tiny_ticks;

void ut_functions_configure(void)
{
    tiny_ticks = ut_clock_ticks_in(UT_TINY_NS) + ut_meter_cost_ticks;
}

void ut_functions_judge(struct ut_function *function)
{
    if (ut_settings.throttle && function->covered < UT_JUDGED_CALLS * tiny_ticks) {
        function->is_throttled = true;
        ut_spool_note_gap(UT_GAP_THROTTLED);
    }
    function->calls = 0;
    function->covered = 0;
}

void ut_functions_step_in(struct ut_thread *thread, struct ut_function *function,
                          struct ut_spool_node *child)
{
    ut_thread_step_in(thread, child, ut_clock_now());
    ut_function_began(function, thread->last);
    ut_thread_close_quickly(thread);
}

void ut_functions_step_out(struct ut_thread *thread)
{
    ut_thread_step_out(thread, ut_clock_now());
    ut_function_ended(thread->functions.top--->function, thread->last);
    ut_thread_close_quickly(thread);
}

/* The activation that stands for a stack: the thread's own, or a fibre's. */
static struct ut_activation start_of_stack(void)
{
    static struct ut_function nobody;

    return (struct ut_activation){ .function = &nobody, .base = UINTPTR_MAX };
}

static bool make_stack(struct ut_open_functions *functions)
{
    functions->first = ut_pages_alloc((MOST_DEPTH + 2) * sizeof *functions->first);
    if (!functions->first)
        return false;
    functions->top = functions->bottom = functions->first;
    functions->limit = functions->first + MOST_DEPTH;
    *functions->top = start_of_stack();
    return true;
}

/* They come in batches, with a gap at each end that keeps other threads' data away. */
static struct ut_function *new_function(struct ut_open_functions *functions)
{
    enum { BATCH = 64, GAP = 2 };

    if (functions->spare_count == 0) {
        if (!(functions->spare = ut_arena_alloc((BATCH + 2 * GAP) * sizeof *functions->spare)))
            return NULL;
        functions->spare_count = BATCH;
    }
    return &functions->spare[GAP + --functions->spare_count];
}

static struct ut_function *learn_function(struct ut_thread *thread, const void *address)
{
    struct ut_loaded object = *ut_code_object(thread, (uintptr_t)address);
    uint64_t offset = (uintptr_t)address - object.bias;
    struct ut_definition_key key = { .kind = UT_KIND_REGION, .numbers = { 0, FUNCTION_CLASS } };
    char name[UT_ADDRESS_NAME_SIZE];

    key.refs[UT_REGION_ENTRY] = ut_code_define(thread, (uintptr_t)address, 0);
    ut_symbols_address_name(name, ut_object_path(object.id), offset);

    uint32_t region = ut_id_of(ut_define_text(key, name, NULL));
    struct ut_map_slot *slot = region ? ut_map_obtain(&thread->functions.by_region, region) : NULL;

    if (!slot || (!slot->pointer && !(slot->pointer = new_function(&thread->functions))))
        return NULL;

    struct ut_function *function = slot->pointer;

    function->address = address;
    function->region = region;
    function->is_filtered = ut_filtering_excludes_function(object.id, offset);
    ut_api_was_used = true;
    return function;
}

static struct ut_function *function_at(struct ut_thread *thread, const void *address)
{
    struct ut_function *function = ut_functions_recall(thread, address);

    if (function)
        return function;
    ut_meter_stop(thread);
    ut_code_catch_up(thread);
    if (thread->functions.top || make_stack(&thread->functions))
        function = learn_function(thread, address);

    struct ut_map_slot *slot =
        function ? ut_map_obtain(&thread->code.functions, (uintptr_t)address) : NULL;

    if (slot)
        slot->pointer = function;
    else
        ut_thread_give_up(thread);
    return slot ? function : NULL;
}

static void stop_hiding(struct ut_open_functions *functions)
{
    functions->hidden = 0;
    functions->limit = functions->first + MOST_DEPTH;
}

static void pop(struct ut_thread *thread, bool has_returned)
{
    struct ut_function *function = thread->functions.top--->function;

    if (ut_nesting_leave_function(thread, function->region, has_returned) && function->open > 0)
        ut_function_ended(function, thread->last);
}

/* A signal's own stack may lie above functions that are still open. */
static bool is_on_their_stack(const struct ut_open_functions *functions, uintptr_t base)
{
    return functions->top > functions->bottom && !ut_stack_is_for_signals() &&
           base < functions->bottom[1].base + LARGEST_LOST_FRAME;
}

static void drop_down_to(struct ut_thread *thread, const struct ut_activation *kept)
{
    stop_hiding(&thread->functions);
    while (thread->functions.top > kept)
        pop(thread, false);
}

void ut_functions_drop_below(struct ut_thread *thread, uintptr_t base)
{
    const struct ut_activation *kept = thread->functions.top;

    if (!is_on_their_stack(&thread->functions, base))
        return;
    while (kept->base <= base)
        kept--;
    drop_down_to(thread, kept);
}

/* A result that is too small only hides that a function has been left. */
__attribute__((no_sanitize_address)) static uint64_t measure_reach(struct ut_hook hook)
{
    uint64_t words = 2;

#ifdef __x86_64__
    while (words < UT_MOST_REACH &&
           ((const void *const *)ut_at_address(hook.frame))[words] != hook.site)
        words++;
#endif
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
        ut_meter_stop(thread);
        reach = measure_reach(hook);
        slot = ut_map_obtain(&thread->code.functions, (uintptr_t)hook.place);
    }
    if (slot)
        slot->number = reach << UT_REACH_SHIFT | (uintptr_t)function;
    return hook.frame + reach * sizeof(void *);
}

static const struct ut_activation *find_caller(const struct ut_open_functions *functions,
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
    struct ut_open_functions *functions = &thread->functions;

    if (functions->hidden++ == 0) {
        functions->hidden_base = base;
        functions->hidden_site = site;
        functions->limit = functions->bottom;
    }
    if (!functions->overflow) {
        uint32_t region = ut_define_region("(past the limits)", NULL, 0,
                                           UT_REGION_CLASS(UT_PARADIGM_ROOT, UT_ROLE_ARTIFICIAL));

        if (!region ||
            !(functions->overflow = ut_thread_child_of(thread, thread->tree.root, region)))
            return;
        functions->overflow->visits = 1;
        ut_note(
            "calls deeper than %d functions, or on more than a million paths of a thread, are "
            "only counted, under '(past the limits)'; their time stays with the last caller shown",
            MOST_DEPTH);
    }

    struct ut_spool_node *node = ut_thread_child_of(thread, functions->overflow, function->region);

    if (node && !(thread->detour & UT_DETOUR_PAUSED))
        node->visits++;
}

static void drop_abandoned(struct ut_thread *thread, struct ut_hook hook, uintptr_t base)
{
    struct ut_open_functions *functions = &thread->functions;

    if (functions->hidden &&
        (base < functions->hidden_base ||
         (base == functions->hidden_base && hook.site == functions->hidden_site)))
        return;
    stop_hiding(functions);

    const struct ut_activation *caller = find_caller(functions, hook, base);

    if (caller < functions->top && is_on_their_stack(functions, base))
        drop_down_to(thread, caller);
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
    ut_functions_push(thread, function, hook, base);
    if (thread->detour & UT_DETOUR_PAUSED) {
        ut_pause_skip(thread, function->region);
    } else if ((child = ut_thread_child(thread, function->region)) && function->is_throttled) {
        ut_throttle_enter(thread, child, UT_TINY_NS);
    } else if (child) {
        ut_polls_end(thread);
        ut_thread_enter(thread, child, ut_clock_now());
        ut_function_began(function, thread->last);
    }
}

static struct ut_thread *open_thread(void)
{
    /* We are calling the program's own malloc, or the like. */
    if (ut_self.muted && ut_self.thread && ut_self.thread->busy)
        return NULL;
    return ut_thread_open_slowly(UT_SOURCE_PROGRAM);
}

void ut_functions_enter_slowly(const void *address, const void *site, const void *place,
                               uintptr_t frame)
{
    struct ut_thread *thread = open_thread();
    struct ut_function *function = thread ? function_at(thread, address) : NULL;

    if (function)
        enter(thread, function, (struct ut_hook){ address, site, place, frame });
    if (thread)
        ut_thread_close(thread);
}

/* The compiler may jump to the hook after the function's frame is gone, so that says little. */
static void leave(struct ut_thread *thread, const struct ut_function *function, uintptr_t frame)
{
    struct ut_open_functions *functions = &thread->functions;
    const struct ut_activation *activation = functions->top;

    if (functions->hidden && function->is_filtered)
        return;
    if (functions->hidden && frame < functions->hidden_base) {
        if (--functions->hidden == 0)
            stop_hiding(functions);
        return;
    }
    while (activation > functions->bottom && activation->function != function)
        activation--;
    if (activation > functions->bottom) {
        drop_down_to(thread, activation);
        pop(thread, true);
    }
}

void ut_functions_leave_slowly(const void *address, uintptr_t frame)
{
    struct ut_thread *thread = open_thread();
    const struct ut_function *function = thread ? function_at(thread, address) : NULL;

    if (function)
        leave(thread, function, frame);
    if (thread)
        ut_thread_close(thread);
}

void ut_functions_enter_fibre(struct ut_thread *thread)
{
    struct ut_open_functions *functions = &thread->functions;

    if (functions->top) {
        functions->bottom = ++functions->top;
        *functions->top = start_of_stack();
    }
}

static void forget_above_bottom(struct ut_open_functions *functions)
{
    for (; functions->top > functions->bottom; functions->top--)
        functions->top->function->open = 0;
}

void ut_functions_leave_fibre(struct ut_thread *thread)
{
    struct ut_open_functions *functions = &thread->functions;

    forget_above_bottom(functions);
    if (functions->bottom > functions->first)
        functions->top--;
    functions->bottom = functions->first;
}

size_t ut_functions_count_on_fibre(const struct ut_thread *thread)
{
    return thread->functions.top ? (size_t)(thread->functions.top - thread->functions.bottom) : 0;
}

void ut_functions_keep(const struct ut_thread *thread, struct ut_kept_function *kept, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct ut_activation *open = &thread->functions.bottom[i + 1];

        kept[i] = (struct ut_kept_function){ open->function->address, open->site, open->place,
                                             open->base };
    }
}

void ut_functions_restore(struct ut_thread *thread, const struct ut_kept_function *kept,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct ut_function *function = function_at(thread, kept[i].address);
        struct ut_hook hook = { .site = kept[i].site, .place = kept[i].place };

        if (function && thread->functions.top < thread->functions.limit)
            ut_functions_push(thread, function, hook, kept[i].base);
    }
}

void ut_functions_forget_open(struct ut_thread *thread)
{
    ut_functions_leave_fibre(thread);
    forget_above_bottom(&thread->functions);
    if (thread->functions.top)
        stop_hiding(&thread->functions);
}
