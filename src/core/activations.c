#include "core/activations.h"

#include "base/memory.h"
#include "base/stack.h"
#include "core/callbacks.h"
#include "core/nesting.h"
#include "spool/writer.h"

/* Further above the outermost function lies another stack. */
enum { LARGEST_LOST_FRAME = 8192 };

static uint64_t tiny_ticks;

void ut_activations_configure(void)
{
    tiny_ticks = ut_clock_ticks_in(UT_TINY_NS) + ut_meter.cost_ticks;
}

void ut_function_judge(struct ut_function *function)
{
    if (ut_settings.throttle && function->covered < UT_JUDGED_CALLS * tiny_ticks) {
        function->is_throttled = true;
        ut_spool_note_gap(UT_GAP_THROTTLED);
    }
    function->calls = 0;
    function->covered = 0;
}

/* The activation that stands for a stack: the thread's own, or a fibre's. */
static struct ut_activation start_of_stack(void)
{
    static struct ut_function nobody;

    return (struct ut_activation){ .function = &nobody, .base = UINTPTR_MAX };
}

static bool make_stack(struct ut_activations *functions)
{
    functions->first = ut_pages_alloc((UT_MOST_ACTIVATIONS + 2) * sizeof *functions->first);
    if (!functions->first)
        return false;
    functions->top = functions->bottom = functions->first;
    functions->limit = functions->first + UT_MOST_ACTIVATIONS;
    *functions->top = start_of_stack();
    return true;
}

/* They come in batches, with a gap at each end that keeps other threads' data away. */
static struct ut_function *new_function(struct ut_activations *functions)
{
    enum { BATCH = 64, GAP = 2 };

    if (functions->spare_count == 0) {
        if (!(functions->spare = ut_arena_alloc((BATCH + 2 * GAP) * sizeof *functions->spare)))
            return NULL;
        functions->spare_count = BATCH;
    }
    return &functions->spare[GAP + --functions->spare_count];
}

struct ut_function *ut_function_obtain(struct ut_thread *thread, uint32_t region,
                                       const void *address)
{
    struct ut_map_slot *slot = ut_thread_obtain(thread, &thread->functions.by_region, region);

    if (!slot || (!thread->functions.top && !make_stack(&thread->functions)) ||
        (!slot->pointer && !(slot->pointer = new_function(&thread->functions))))
        return NULL;

    struct ut_function *function = slot->pointer;

    function->address = address;
    function->region = region;
    return function;
}

void ut_activations_stop_hiding(struct ut_activations *functions)
{
    functions->hidden = 0;
    functions->limit = functions->first + UT_MOST_ACTIVATIONS;
}

void ut_activations_pop(struct ut_thread *thread, bool has_returned)
{
    struct ut_function *function = thread->functions.top->function;
    bool was_timed = ut_nesting_leave_function(thread, function->region, has_returned);

    ut_activations_remove_top(thread);
    if (was_timed && function->open > 0)
        ut_function_ended(function, thread->last);
}

/* A signal's own stack may lie above functions that are still open. */
bool ut_activations_share_stack(const struct ut_activations *functions, uintptr_t base)
{
    return functions->top > functions->bottom && !ut_stack_is_for_signals() &&
           base < functions->bottom[1].base + LARGEST_LOST_FRAME;
}

void ut_activations_drop_above(struct ut_thread *thread, const struct ut_activation *kept)
{
    ut_activations_stop_hiding(&thread->functions);
    while (thread->functions.top > kept)
        ut_activations_pop(thread, false);
}

void ut_activations_drop_below(struct ut_thread *thread, uintptr_t base)
{
    const struct ut_activation *kept = thread->functions.top;

    if (!ut_activations_share_stack(&thread->functions, base))
        return;
    while (kept->base <= base)
        kept--;
    ut_activations_drop_above(thread, kept);
}

void ut_activations_catch_up_by_unwinding(struct ut_thread *thread, const void *frame)
{
    uintptr_t end = ut_unwind_frame_end(&thread->unwinder, (uintptr_t)frame,
                                        ut_return_address_in(frame), false);
    uintptr_t base = end ? end - sizeof(void *) : (uintptr_t)frame + sizeof(void *);

    if (thread->functions.top->base <= base)
        ut_activations_drop_below(thread, base);
}

void ut_activations_enter_fibre(struct ut_thread *thread)
{
    struct ut_activations *functions = &thread->functions;

    if (functions->top) {
        functions->bottom = ++functions->top;
        *functions->top = start_of_stack();
    }
}

static void forget_above_bottom(struct ut_activations *functions)
{
    for (; functions->top > functions->bottom; functions->top--)
        functions->top->function->open = 0;
}

void ut_activations_leave_fibre(struct ut_thread *thread)
{
    struct ut_activations *functions = &thread->functions;

    forget_above_bottom(functions);
    if (functions->bottom > functions->first)
        functions->top--;
    functions->bottom = functions->first;
}

size_t ut_activations_count_on_fibre(const struct ut_thread *thread)
{
    return thread->functions.top ? (size_t)(thread->functions.top - thread->functions.bottom) : 0;
}

void ut_activations_keep(const struct ut_thread *thread, struct ut_kept_function *kept,
                         size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct ut_activation *open = &thread->functions.bottom[i + 1];

        kept[i] = (struct ut_kept_function){ open->function->address, open->site, open->place,
                                             open->base, open->function->region };
    }
}

void ut_activations_restore(struct ut_thread *thread, const struct ut_kept_function *kept,
                            size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct ut_function *function = ut_function_obtain(thread, kept[i].region, kept[i].address);

        if (function && thread->functions.top < thread->functions.limit)
            ut_activations_push(thread, function, kept[i].site, kept[i].place, kept[i].base);
    }
}

void ut_activations_forget_open(struct ut_thread *thread)
{
    ut_activations_leave_fibre(thread);
    forget_above_bottom(&thread->functions);
    if (thread->functions.top)
        ut_activations_stop_hiding(&thread->functions);
}
