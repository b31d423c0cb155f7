#include "core/unwind.h"

#include "base/memory.h"
#include "core/forks.h"
#include "core/frames.h"
#include "core/stacks.h"

#include <errno.h>
#include <unwind.h>

struct ut_unwinder {
    struct ut_frame_state state;
    size_t count;
    void *addresses[UT_MOST_FRAMES];
};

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

static UT_NOINLINE void walk(struct ut_thread *thread, struct ut_unwinder *unwinder)
{
    struct ut_frame_state *state = &unwinder->state;

    __asm__ volatile("mov %%rsp, %0; mov %%rbp, %1; lea 0(%%rip), %2"
                     : "=m"(state->registers[UT_STACK_POINTER]),
                       "=m"(state->registers[UT_FRAME_POINTER]),
                       "=r"(state->registers[UT_INSTRUCTION_POINTER]));
    state->was_interrupted = true;
    while (unwinder->count < UT_MOST_FRAMES && step(thread, state))
        unwinder->addresses[unwinder->count++] =
            (void *)ut_at_address(state->registers[UT_INSTRUCTION_POINTER]);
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
#endif

void *const *ut_unwind(struct ut_thread *thread, size_t *count)
{
    int saved_errno = errno;

    if (!thread->unwinder && !(thread->unwinder = ut_arena_alloc(sizeof *thread->unwinder)))
        return NULL;
    thread->unwinder->count = 0;
    walk(thread, thread->unwinder);
    *count = thread->unwinder->count;
    errno = saved_errno;
    return thread->unwinder->addresses;
}
