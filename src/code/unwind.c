#include "code/unwind.h"

#include "base/map.h"
#include "base/memory.h"
#include "code/frames.h"
#include "code/loader_lock.h"

#include <string.h>
#include <unwind.h>

struct ut_unwinder {
    struct ut_frame_state state;
    struct ut_map summaries; /* address -> union ut_frame_summary */
    unsigned epoch;          /* of the summaries */
    size_t count;
    void *addresses[UT_MOST_FRAMES];
};

static struct ut_unwinder *obtain(struct ut_unwinder **place)
{
    struct ut_unwinder *unwinder = *place ? *place : (*place = ut_arena_alloc(sizeof **place));
    unsigned epoch = ut_objects_epoch;

    if (unwinder && unwinder->epoch != epoch) {
        ut_map_free(&unwinder->summaries);
        unwinder->epoch = epoch;
    }
    return unwinder;
}

#if UT_ARCH_CAN_UNWIND
static union ut_frame_summary summary_at(struct ut_unwinder *unwinder, uintptr_t address)
{
    struct ut_map_slot *slot = ut_map_find(&unwinder->summaries, address);

    if (UT_LIKELY(slot))
        return (union ut_frame_summary){ .word = slot->number };

    union ut_frame_summary summary =
        ut_frame_summarize(ut_objects_find(address).frame_table, address);

    if ((slot = ut_map_obtain(&unwinder->summaries, address)))
        slot->number = summary.word;
    return summary;
}

static bool step(struct ut_unwinder *unwinder, struct ut_frame_state *state)
{
    uintptr_t address = ut_frame_address(state), function;
    union ut_frame_summary summary = summary_at(unwinder, address);

    if (UT_LIKELY(summary.kind == UT_FRAME_PLAIN))
        return ut_frame_step_plain(state, summary);
    return summary.kind == UT_FRAME_IRREGULAR &&
           ut_frame_step(state, ut_objects_find(address).frame_table, &function);
}

/* The frame that this is inlined into must last while the state is used. */
UT_INLINE void start_here(struct ut_frame_state *state)
{
    UT_READ_REGISTERS(state->registers[UT_STACK_POINTER], state->registers[UT_FRAME_POINTER],
                      state->registers[UT_INSTRUCTION_POINTER]);
    state->was_interrupted = true;
}

static uintptr_t register_in(const ucontext_t *context, size_t number)
{
    uintptr_t value;

    memcpy(&value, (const char *)context + ut_context_offset(number), sizeof value);
    return value;
}

static void start_at(struct ut_frame_state *state, const ucontext_t *context)
{
    for (size_t i = 0; i < UT_REGISTERS; i++)
        state->registers[i] = register_in(context, i);
    state->was_interrupted = true;
}

uintptr_t ut_context_stack_pointer(const ucontext_t *context)
{
    return register_in(context, UT_STACK_POINTER);
}

void ut_unwind_interrupted(struct ut_sampled_stack *stack, const ucontext_t *context)
{
    struct ut_frame_state state = { 0 };

    start_at(&state, context);
    for (bool goes_on = true; goes_on && stack->count < UT_MOST_FRAMES; stack->count++) {
        uintptr_t address = ut_frame_address(&state), function = address;

        goes_on = ut_frame_step(&state, ut_objects_frame_table(address), &function);
        stack->frames[stack->count] = (void *)ut_at_address(address + 1);
        stack->depths[stack->count] = (uint32_t)(address - function);
    }
}

static void walk(struct ut_unwinder *unwinder)
{
    struct ut_frame_state *state = &unwinder->state;

    start_here(state);
    while (unwinder->count < UT_MOST_FRAMES && step(unwinder, state))
        unwinder->addresses[unwinder->count++] =
            (void *)ut_at_address(state->registers[UT_INSTRUCTION_POINTER]);
}

struct ut_stack_root ut_unwind_to_root(struct ut_unwinder **place, const ucontext_t *context,
                                       struct ut_stack_range known)
{
    struct ut_unwinder *unwinder = obtain(place);

    if (!unwinder)
        return (struct ut_stack_root){ 0 };

    struct ut_frame_state *state = &unwinder->state;
    const uintptr_t *stack_pointer = &state->registers[UT_STACK_POINTER];

    if (context) {
        start_at(state, context);
        state->registers[UT_INSTRUCTION_POINTER] = ut_context_resumes_at(context);
    } else {
        start_here(state);
    }

    struct ut_stack_root root = { *stack_pointer, *stack_pointer, false };

    /* The very top of a fibre's stack may also be the end of a frame that holds that stack. */
    while (root.address - known.lowest >= known.size && step(unwinder, state)) {
        if (state->was_interrupted && !context)
            return (struct ut_stack_root){ 0 };
        /* Only a function that has not begun has no more on the stack than a call puts there. */
        root.is_new |= context && *stack_pointer == root.innermost + UT_ARCH_PUSHES_RETURN_ADDRESS *
                                                                         sizeof(void *);
        if (*stack_pointer <= root.address)
            break;
        root.address = *stack_pointer;
    }
    return root;
}

uintptr_t ut_unwind_frame_end(struct ut_unwinder **place, uintptr_t frame, const void *returns_to,
                              bool of_caller)
{
    struct ut_unwinder *unwinder = obtain(place);

    if (!unwinder)
        return 0;

    struct ut_frame_state *state = &unwinder->state;
    const uintptr_t *registers = state->registers;

    start_here(state);
    while (registers[UT_STACK_POINTER] <= frame ||
           registers[UT_INSTRUCTION_POINTER] != (uintptr_t)returns_to) {
        if (!step(unwinder, state) || state->was_interrupted)
            return 0;
    }
    return !of_caller || step(unwinder, state) ? registers[UT_STACK_POINTER] : 0;
}
#else
static _Unwind_Reason_Code take_frame(struct _Unwind_Context *frame, void *context)
{
    struct ut_unwinder *unwinder = context;

    if (unwinder->count == UT_MOST_FRAMES || _Unwind_GetIP(frame) == 0)
        return _URC_END_OF_STACK;
    unwinder->addresses[unwinder->count++] = (void *)ut_at_address(_Unwind_GetIP(frame));
    return _URC_NO_REASON;
}

static void walk(struct ut_unwinder *unwinder)
{
    ut_loader_use_begin();
    _Unwind_Backtrace(take_frame, unwinder);
    ut_loader_use_end();
}

struct ut_stack_root ut_unwind_to_root(UT_UNUSED struct ut_unwinder **place,
                                       UT_UNUSED const ucontext_t *context,
                                       UT_UNUSED struct ut_stack_range known)
{
    return (struct ut_stack_root){ 0 };
}

uintptr_t ut_unwind_frame_end(UT_UNUSED struct ut_unwinder **place, UT_UNUSED uintptr_t frame,
                              UT_UNUSED const void *returns_to, UT_UNUSED bool of_caller)
{
    return 0;
}
#endif

void *const *ut_unwind(struct ut_unwinder **unwinder, size_t *count)
{
    if (!obtain(unwinder))
        return NULL;
    (*unwinder)->count = 0;
    walk(*unwinder);
    *count = (*unwinder)->count;
    return (*unwinder)->addresses;
}
