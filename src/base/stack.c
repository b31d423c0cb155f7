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
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unwind.h>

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

void __libc_free(void *); // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* Some builds of glibc end free with a jump to the function that takes the lock, which has no
 * symbol. */
static bool free_jumps_to(uintptr_t function)
{
    enum { SEARCHED = 320, LONGEST_JUMP = 8 };
    const uint8_t *code = __extension__(const uint8_t *) free;
    uintptr_t last = (uintptr_t)code + SEARCHED + LONGEST_JUMP;

    /* In another allocator, what follows free may be any function of the program. */
    if (!function || code != __extension__(const uint8_t *) __libc_free ||
        !ut_page_is_readable(last / UT_SMALLEST_PAGE * UT_SMALLEST_PAGE))
        return false;
    for (size_t i = 0; i < SEARCHED; i++) {
        if (ut_jump_target(code + i) == function)
            return true;
    }
    return false;
}

static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *found)
{
    const uintptr_t allocators[] = {
        (uintptr_t)malloc,   (uintptr_t)calloc,         (uintptr_t)realloc,
        (uintptr_t)free,     (uintptr_t)posix_memalign, (uintptr_t)aligned_alloc,
        (uintptr_t)memalign, (uintptr_t)malloc_trim,    (uintptr_t)fork,
    };
    bool is_allocator = free_jumps_to(_Unwind_GetRegionStart(frame));

    for (size_t i = 0; i < UT_COUNT_OF(allocators); i++)
        is_allocator |= _Unwind_GetRegionStart(frame) == allocators[i];
    *(unsigned *)found += is_allocator;
    return _URC_NO_REASON;
}

unsigned ut_stack_count_allocators(void)
{
    unsigned found = 0;

    _Unwind_Backtrace(look_at_frame, &found);
    return found;
}
