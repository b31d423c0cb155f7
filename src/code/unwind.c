#include "code/unwind.h"

#include "base/memory.h"
#include "code/frames.h"
#include "code/loader_lock.h"
#include "core/addresses.h"
#include "core/stacks.h"

#include <unwind.h>

struct ut_unwinder {
    struct ut_frame_state state;
    size_t count;
    void *addresses[UT_MOST_FRAMES];
};

static struct ut_unwinder *unwinder_of(struct ut_thread *thread)
{
    if (UT_UNLIKELY(!thread->unwinder))
        thread->unwinder = ut_arena_alloc(sizeof *thread->unwinder);
    return thread->unwinder;
}

#ifdef __x86_64__
static union ut_frame_summary summary_at(struct ut_thread *thread, uintptr_t address)
{
    struct ut_map_slot *slot = ut_map_find(&thread->code.frames, address);

    if (UT_LIKELY(slot))
        return (union ut_frame_summary){ .word = slot->number };

    union ut_frame_summary summary =
        ut_frame_summarize(ut_objects_find(address).frame_table, address);

    if ((slot = ut_map_obtain(&thread->code.frames, address)))
        slot->number = summary.word;
    return summary;
}

static bool step(struct ut_thread *thread, struct ut_frame_state *state)
{
    uintptr_t address = ut_frame_address(state), function;
    union ut_frame_summary summary = summary_at(thread, address);

    if (UT_LIKELY(summary.kind == UT_FRAME_PLAIN))
        return ut_frame_step_plain(state, summary);
    return summary.kind == UT_FRAME_IRREGULAR &&
           ut_frame_step(state, ut_objects_find(address).frame_table, &function);
}

/* The frame that this is inlined into must last while the state is used. */
UT_INLINE void start_here(struct ut_frame_state *state)
{
    __asm__ volatile("mov %%rsp, %0; mov %%rbp, %1; lea 0(%%rip), %2"
                     : "=m"(state->registers[UT_STACK_POINTER]),
                       "=m"(state->registers[UT_FRAME_POINTER]),
                       "=r"(state->registers[UT_INSTRUCTION_POINTER]));
    state->was_interrupted = true;
}

static void start_at(struct ut_frame_state *state, const ucontext_t *context)
{
    state->registers[UT_STACK_POINTER] = (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
    state->registers[UT_FRAME_POINTER] = (uintptr_t)context->uc_mcontext.gregs[REG_RBP];
    state->registers[UT_INSTRUCTION_POINTER] = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
    state->was_interrupted = true;
}

static void walk(struct ut_thread *thread, struct ut_unwinder *unwinder)
{
    struct ut_frame_state *state = &unwinder->state;

    start_here(state);
    while (unwinder->count < UT_MOST_FRAMES && step(thread, state))
        unwinder->addresses[unwinder->count++] =
            (void *)ut_at_address(state->registers[UT_INSTRUCTION_POINTER]);
}

struct ut_stack_root ut_unwind_to_root(struct ut_thread *thread, const ucontext_t *context,
                                       struct ut_stack_range known)
{
    ut_meter_stop(thread);
    ut_code_catch_up(thread);
    if (!unwinder_of(thread))
        return (struct ut_stack_root){ 0 };

    struct ut_frame_state *state = &thread->unwinder->state;
    const uintptr_t *stack_pointer = &state->registers[UT_STACK_POINTER];

    if (context)
        start_at(state, context);
    else
        start_here(state);

    struct ut_stack_root root = { *stack_pointer, *stack_pointer, false };

    while (!ut_stack_range_has(known, root.address) && step(thread, state)) {
        if (state->was_interrupted && !context)
            return (struct ut_stack_root){ 0 };
        if (*stack_pointer <= root.address)
            break;
        /* Only a function that has not begun has nothing but its return address on the stack. */
        root.is_new |= context && *stack_pointer == root.innermost + sizeof(void *);
        root.address = *stack_pointer;
    }
    return root;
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

static void walk(UT_UNUSED struct ut_thread *thread, struct ut_unwinder *unwinder)
{
    ut_forks_hold_off();
    _Unwind_Backtrace(take_frame, unwinder);
    ut_forks_allow();
}

struct ut_stack_root ut_unwind_to_root(UT_UNUSED struct ut_thread *thread,
                                       UT_UNUSED const ucontext_t *context,
                                       UT_UNUSED struct ut_stack_range known)
{
    return (struct ut_stack_root){ 0 };
}
#endif

void *const *ut_unwind(struct ut_thread *thread, size_t *count)
{
    if (!unwinder_of(thread))
        return NULL;
    thread->unwinder->count = 0;
    walk(thread, thread->unwinder);
    *count = thread->unwinder->count;
    return thread->unwinder->addresses;
}
