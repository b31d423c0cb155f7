#include "code/unwind.h"

#include "base/map.h"
#include "base/memory.h"
#include "code/frames.h"

#include <string.h>

enum { KNOWN_OBJECTS = 16, MOST_ADDRESSES = 1 << 14 };

struct ut_unwinder {
    struct ut_frame_state state;
    unsigned epoch;          /* of the next four */
    struct ut_map summaries; /* address -> union ut_frame_summary */
    struct ut_map depths;    /* address -> how far into its function it is */
    struct ut_loaded objects[KNOWN_OBJECTS];
    unsigned objects_found;
    struct ut_stack stack;
    struct ut_stack *whole; /* the last sample whose stack was followed to its end; or NULL */
};

const struct ut_loaded *ut_unwind_object(struct ut_unwinder *unwinder, uintptr_t address)
{
    for (unsigned i = 0; i < UT_MIN(unwinder->objects_found, KNOWN_OBJECTS); i++) {
        if (ut_loaded_has(&unwinder->objects[i], address))
            return &unwinder->objects[i];
    }

    struct ut_loaded *object = &unwinder->objects[unwinder->objects_found++ % KNOWN_OBJECTS];

    *object = ut_objects_find(address);
    return object;
}

uint32_t ut_unwind_depth(struct ut_unwinder *unwinder, uintptr_t address)
{
    const struct ut_map_slot *slot = ut_map_find(&unwinder->depths, address);

    return slot ? (uint32_t)slot->number : 0;
}

#if UT_ARCH_CAN_UNWIND
static struct ut_unwinder *obtain(struct ut_unwinder **place)
{
    struct ut_unwinder *unwinder = *place ? *place : (*place = ut_arena_alloc(sizeof **place));
    unsigned epoch = ut_objects_epoch;

    if (unwinder && (unwinder->epoch != epoch || unwinder->summaries.count > MOST_ADDRESSES)) {
        ut_map_free(&unwinder->summaries);
        ut_map_free(&unwinder->depths);
        unwinder->objects_found = 0;
        unwinder->epoch = epoch;
    }
    return unwinder;
}

static UT_NOINLINE union ut_frame_summary learn(struct ut_unwinder *unwinder, uintptr_t address)
{
    uintptr_t function = address;
    union ut_frame_summary summary =
        ut_frame_summarize(unwinder->state.copies, ut_unwind_object(unwinder, address)->frame_table,
                           address, &function);
    struct ut_map_slot *slot = address ? ut_map_obtain(&unwinder->summaries, address) : NULL;

    if (slot)
        slot->number = summary.word;
    if (slot && (slot = ut_map_obtain(&unwinder->depths, address)))
        slot->number = address - function;
    return summary;
}

static union ut_frame_summary summary_at(struct ut_unwinder *unwinder, uintptr_t address)
{
    const struct ut_map_slot *slot = ut_map_find(&unwinder->summaries, address);

    return UT_LIKELY(slot) ? (union ut_frame_summary){ .word = slot->number }
                           : learn(unwinder, address);
}

static bool step(struct ut_unwinder *unwinder, struct ut_frame_state *state)
{
    uintptr_t address = ut_frame_address(state);
    union ut_frame_summary summary = summary_at(unwinder, address);

    if (UT_LIKELY(summary.kind == UT_FRAME_PLAIN))
        return ut_frame_step_plain(state, summary);
    return summary.kind == UT_FRAME_IRREGULAR &&
           ut_frame_step(state, ut_unwind_object(unwinder, address)->frame_table);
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

static void add_frame(struct ut_stack *stack, const struct ut_frame_state *state)
{
    stack->frames[stack->count] = (void *)ut_at_address(ut_frame_address(state) + 1);
    stack->slots[stack->count++] = state->return_slot;
}

const struct ut_stack *ut_unwind(struct ut_unwinder **place, size_t most)
{
    struct ut_unwinder *unwinder = obtain(place);

    if (!unwinder)
        return NULL;
    start_here(&unwinder->state);
    unwinder->stack.count = 0;
    while (step(unwinder, &unwinder->state) && unwinder->stack.count < most)
        add_frame(&unwinder->stack, &unwinder->state);
    return &unwinder->stack;
}

/* If the last whole stack has the outermost frame in the same place, it gives the callers. */
static void complete_from(struct ut_stack *stack, const struct ut_stack *whole)
{
    size_t last = stack->count - 1, same = 0;

    while (same < whole->count &&
           (whole->slots[same] != stack->slots[last] || whole->frames[same] != stack->frames[last]))
        same++;
    while (++same < whole->count && stack->count < UT_MOST_FRAMES) {
        stack->frames[stack->count] = whole->frames[same];
        stack->slots[stack->count++] = whole->slots[same];
    }
}

/* Beyond the copy, the stack is read as it is now. Outer frames seldom change, and if they have,
 * they hardly ever lead to the stack's end. */
const struct ut_stack *ut_unwind_copy(struct ut_unwinder **place, const struct ut_stack_copy *copy)
{
    struct ut_unwinder *unwinder = obtain(place);
    struct ut_frame_state *state = unwinder ? &unwinder->state : NULL;

    if (!state || (!state->copies && !(state->copies = ut_arena_alloc(sizeof *state->copies))) ||
        (!unwinder->whole && !(unwinder->whole = ut_arena_alloc(sizeof *unwinder->whole))))
        return NULL;
    memcpy(state->registers, copy->registers, sizeof state->registers);
    state->was_interrupted = true;
    state->return_slot = state->copies->page_address = 0;
    state->copies->lowest = copy->registers[UT_STACK_POINTER];
    state->copies->size = copy->size;
    state->copies->stack = copy->bytes;

    struct ut_stack *stack = &unwinder->stack;
    size_t copied = 0;

    stack->count = 0;
    do {
        add_frame(stack, state);
        copied += state->copies->page_address == 0;
    } while (step(unwinder, state) && stack->count < UT_MOST_FRAMES);

    uintptr_t outermost = (uintptr_t)stack->frames[stack->count - 1] - 1;

    if (stack->count == UT_MOST_FRAMES ||
        summary_at(unwinder, outermost).kind == UT_FRAME_OUTERMOST) {
        *unwinder->whole = *stack;
    } else {
        stack->count = copied;
        complete_from(stack, unwinder->whole);
    }
    return stack;
}

unsigned ut_unwind_count_functions(bool (*passes)(uintptr_t function))
{
    struct ut_frame_state state = { 0 };
    struct ut_loaded object = { 0 };
    unsigned count = 0, depth = 0;

    start_here(&state);
    do {
        uintptr_t address = ut_frame_address(&state), function = 0;

        if (!ut_loaded_has(&object, address))
            object = ut_objects_peek(address);
        ut_frame_summarize(NULL, object.frame_table, address, &function);
        count += passes(function);
    } while (++depth < UT_MOST_FRAMES && ut_frame_step(&state, object.frame_table));
    return count;
}

bool ut_unwind_finds_only_calls_below(uintptr_t place)
{
    struct ut_frame_state state = { 0 };

    start_here(&state);

    uintptr_t own = ut_frame_address(&state);
    struct ut_loaded object = ut_objects_peek(own);

    for (unsigned depth = 0; state.registers[UT_STACK_POINTER] <= place; depth++) {
        if (!ut_loaded_has(&object, ut_frame_address(&state))) {
            object = ut_objects_peek(ut_frame_address(&state));
            if (ut_loaded_has(&object, own))
                return false;
        }
        if (depth == UT_MOST_FRAMES || !ut_frame_step(&state, object.frame_table) ||
            state.was_interrupted)
            return false;
    }
    return true;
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
const struct ut_stack *ut_unwind(UT_UNUSED struct ut_unwinder **place, UT_UNUSED size_t most)
{
    return NULL;
}

const struct ut_stack *ut_unwind_copy(UT_UNUSED struct ut_unwinder **place,
                                      UT_UNUSED const struct ut_stack_copy *copy)
{
    return NULL;
}

unsigned ut_unwind_count_functions(UT_UNUSED bool (*passes)(uintptr_t function))
{
    return 0;
}

bool ut_unwind_finds_only_calls_below(UT_UNUSED uintptr_t place)
{
    return false;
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
