#include "base/stack.h"

#include "base/compiler.h"
#include "base/memory.h"

#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

enum { ROOM = 1024 * 1024 };

/* The stack grows away from the contexts. */
struct side_stack {
    char bytes[ROOM];
    ucontext_t caller, callee;
};

static bool is_on_signal_stack(void)
{
    stack_t current;

    return sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_ONSTACK;
}

static void run_on(struct side_stack *stack, void (*work)(void))
{
    getcontext(&stack->callee);
    stack->callee.uc_stack = (stack_t){ .ss_sp = stack->bytes, .ss_size = sizeof stack->bytes };
    stack->callee.uc_link = &stack->caller;
    /* The kernel would take the signal stack for free, and put the next handler over this one. */
    if (is_on_signal_stack())
        sigfillset(&stack->callee.uc_sigmask);
    makecontext(&stack->callee, work, 0);
    swapcontext(&stack->caller, &stack->callee);
}

void ut_stack_run_with_room(void (*work)(void))
{
    bool has_room = syscall(SYS_gettid) == getpid() && !is_on_signal_stack();
    struct side_stack *stack = has_room ? NULL : ut_pages_alloc(sizeof *stack);

    if (stack)
        run_on(stack, work);
    else
        work();
    ut_pages_free(stack, sizeof *stack);
}

static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *found)
{
    const uintptr_t allocators[] = {
        (uintptr_t)malloc,   (uintptr_t)calloc,         (uintptr_t)realloc,
        (uintptr_t)free,     (uintptr_t)posix_memalign, (uintptr_t)aligned_alloc,
        (uintptr_t)memalign, (uintptr_t)malloc_trim,    (uintptr_t)fork,
    };

    for (size_t i = 0; i < UT_COUNT_OF(allocators); i++)
        *(bool *)found |= _Unwind_GetRegionStart(frame) == allocators[i];
    return _URC_NO_REASON;
}

bool ut_stack_is_inside_allocator(void)
{
    bool found = false;

    _Unwind_Backtrace(look_at_frame, &found);
    return found;
}
