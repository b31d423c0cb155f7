#include "runtime/bare_thread.h"

#include "base/arch/jumps.h"
#include "base/guest.h"
#include "base/memory.h"
#include "base/syscalls.h"

#include <locale.h>
#include <sched.h>
#include <sys/prctl.h>

#if UT_ARCH_HAS_BARE_SYSCALL

static size_t distance_from_thread_pointer(const volatile void *variable)
{
    uintptr_t pointer = (uintptr_t)ut_thread_pointer(), address = (uintptr_t)variable;

    return UT_MAX(pointer, address) - UT_MIN(pointer, address);
}

/* Variables lie on one side of the thread pointer, and the C library's record of the thread on the
 * other. Most of the pages stay untouched. Gives the top of the stack, or NULL. */
static char *allocate_thread(char **thread_pointer)
{
    enum { STACK = 128 * 1024, MARGIN = 64 * 1024 };
    size_t side =
        UT_MAX(distance_from_thread_pointer(&errno), distance_from_thread_pointer(&ut_muted));

    side = UT_ROUND_UP(side + MARGIN, MARGIN);

    char *pages = ut_pages_alloc(STACK + 2 * side);

    if (!pages)
        return NULL;
    *thread_pointer = pages + STACK + side;
    ut_thread_record_prepare((void *)*thread_pointer);
    return pages + STACK;
}

/* The C library's clone under its other name, which ThreadSanitizer does not take for a fork. */
__typeof__(clone) __clone; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

bool ut_bare_thread_start(int (*run)(void *), _Atomic pid_t *id)
{
    enum {
        AS_THREAD = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                    CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID
    };
    uint64_t all = UINT64_MAX, before = 0;
    char *thread_pointer = NULL, *stack_top = allocate_thread(&thread_pointer);

    if (!stack_top)
        return false;
    UT_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);

    int thread = __clone(run, stack_top, AS_THREAD, NULL, id, thread_pointer, id);

    UT_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
    return thread > 0;
}

UT_UNSANITIZED void ut_bare_thread_begin(const char *name)
{
    UT_BARE_SYSCALL(SYS_prctl, PR_SET_NAME, name);
    if (!__tsan_init) {
        uselocale(LC_GLOBAL_LOCALE);
        ut_muted = UT_MUTED_BIT;
    }
}

#else

bool ut_bare_thread_start(UT_UNUSED int (*run)(void *), UT_UNUSED _Atomic pid_t *id)
{
    return false;
}

void ut_bare_thread_begin(UT_UNUSED const char *name)
{
}

#endif
