#include "base/stack.h"

#include "base/compiler.h"
#include "base/lock.h"
#include "base/syscalls.h"

#include <signal.h>
#include <stdalign.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

enum { ROOM = 1024 * 1024, RESERVE = 256 * 1024 };

/* On each side of our stack. Valgrind takes a shorter jump for a large frame, and then reports
 * every use of what lies between. */
enum { GUARD = 2 * 1024 * 1024 };

UT_THREAD_LOCAL bool ut_stack_is_of_fibre;

static UT_THREAD_LOCAL bool is_on_ours;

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
    is_on_ours = true;
    swapcontext(&contexts->caller, &contexts->callee);
    is_on_ours = false;
}

/* Only of the main thread's own stack is the size known. */
static bool has_room(void)
{
    uintptr_t used = getauxval(AT_RANDOM) - (uintptr_t)__builtin_frame_address(0);
    struct rlimit limit;

    return ut_sys_gettid() == ut_sys_getpid() && !ut_stack_is_of_fibre &&
           !ut_stack_is_for_signals() && getrlimit(RLIMIT_STACK, &limit) == 0 &&
           used < UT_MIN(limit.rlim_cur, INT32_MAX) - UT_MIN(limit.rlim_cur, ROOM);
}

/* The pages come from the C library: the work may send messages from them, and MPI must see such
 * memory go. */
void ut_stack_run_with_room(void (*work)(void))
{
    enum { SIZE = GUARD + ROOM + GUARD };

    if (is_on_ours || has_room()) {
        work();
        return;
    }

    char *pages = mmap(NULL, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (pages != MAP_FAILED && mprotect(pages + GUARD, ROOM, PROT_READ | PROT_WRITE) == 0) {
        run_on(pages + GUARD, ROOM, work);
    } else if (ut_lock_try(&reserve.in_use)) {
        run_on(reserve.bytes, sizeof reserve.bytes, work);
        ut_lock_drop(&reserve.in_use);
    } else {
        work();
    }
    if (pages != MAP_FAILED)
        munmap(pages, SIZE);
}
