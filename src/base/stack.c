#include "base/stack.h"

#include "base/compiler.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/syscalls.h"

#include <malloc.h>
#include <signal.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unwind.h>

enum { ROOM = 1024 * 1024, RESERVE = 256 * 1024 };

/* They lie above the stack, which grows away from them. */
struct contexts {
    ucontext_t caller, callee;
};

/* For when the address space is used up. */
static struct {
    alignas(struct contexts) char bytes[RESERVE];
    struct ut_lock in_use;
} reserve;

bool ut_stack_is_for_signals(void)
{
    stack_t current = { 0 };

    return UT_SYSCALL(SYS_sigaltstack, NULL, &current) == 0 && current.ss_flags & SS_ONSTACK;
}

static void run_on(char *stack, size_t size, void (*work)(void))
{
    struct contexts *contexts = (struct contexts *)(void *)(stack + size) - 1;

    getcontext(&contexts->callee);
    contexts->callee.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size - sizeof *contexts };
    contexts->callee.uc_link = &contexts->caller;
    /* The kernel would take the signal stack for free, and put the next handler over this one. */
    if (ut_stack_is_for_signals())
        sigfillset(&contexts->callee.uc_sigmask);
    makecontext(&contexts->callee, work, 0);
    swapcontext(&contexts->caller, &contexts->callee);
}

void ut_stack_run_with_room(void (*work)(void))
{
    bool has_room = ut_sys_gettid() == ut_sys_getpid() && !ut_stack_is_for_signals();
    char *stack = has_room ? NULL : ut_pages_alloc(ROOM);

    if (stack) {
        run_on(stack, ROOM, work);
        ut_pages_free(stack, ROOM);
    } else if (!has_room && ut_lock_try(&reserve.in_use)) {
        run_on(reserve.bytes, sizeof reserve.bytes, work);
        ut_lock_drop(&reserve.in_use);
    } else {
        work();
    }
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
