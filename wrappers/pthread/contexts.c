/* swapcontext and setcontext, which tell the exact moment of a switch between fibres. Any other
 * way to switch is noticed at the next event. */
#include "code/next.h"
#include "core/event.h"
#include "core/fibres.h"

#if UT_ARCH_CAN_UNWIND
UT_DECLARE_NEXT(swapcontext)
UT_DECLARE_NEXT(setcontext)

static void note_switch(const ucontext_t *context)
{
    struct ut_thread *thread =
        !ut_muted && !ut_self.home && context ? ut_event_begin(UT_TRIGGER_LIBC) : NULL;

    if (thread) {
        ut_fibres_switch_to(thread, context);
        ut_event_end(thread);
    }
}

__attribute__((used)) ut_any_function ut_before_swapcontext(UT_UNUSED ucontext_t *saved,
                                                            const ucontext_t *context)
{
    note_switch(context);
    return UT_ANY_NEXT(swapcontext);
}

__attribute__((used)) ut_any_function ut_before_setcontext(const ucontext_t *context)
{
    note_switch(context);
    return UT_ANY_NEXT(setcontext);
}

/* The wrappers leave no frame, since a saved context may be resumed more than once. */
UT_DEFINE_JUMP(swapcontext, ut_before_swapcontext);
UT_DEFINE_JUMP(setcontext, ut_before_setcontext);
#endif
