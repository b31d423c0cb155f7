/* unshare and setns refuse some namespaces to a process with several threads. A refusal changes
 * nothing, so the call is made again without the library's own threads. */
#include "code/next.h"

#include "base/syscalls.h"
#include "runtime/own_threads.h"

#include <stdarg.h>

/* setns gives the second for a time namespace. */
static bool may_be_about_threads(long result)
{
    return result == -1 && (errno == EINVAL || errno == EUSERS);
}

static long repeat_alone(long number, long first, long second, int errno_before)
{
    struct ut_own_threads paused;

    if (!ut_own_threads_pause(&paused))
        return -1;
    errno = errno_before;

    long result = UT_SYSCALL(number, first, second);

    ut_own_threads_resume(&paused);
    return result;
}

UT_WRAPPER(int, unshare, int flags)
{
    int errno_before = errno, result = UT_NEXT(unshare)(flags);

    return may_be_about_threads(result) ? (int)repeat_alone(SYS_unshare, flags, 0, errno_before)
                                        : result;
}

UT_WRAPPER(int, setns, int fd, int type)
{
    int errno_before = errno, result = UT_NEXT(setns)(fd, type);

    return may_be_about_threads(result) ? (int)repeat_alone(SYS_setns, fd, type, errno_before)
                                        : result;
}

#if UT_ARCH_HAS_BARE_SYSCALL /* elsewhere UT_SYSCALL would come here */

/* Like the C library's, it takes six arguments however many were given. */
UT_WRAPPER(long, syscall, long number, ...)
{
    __typeof__(&ut_wrapper_syscall) next = (__typeof__(next))next_syscall;
    long words[6];
    va_list list;

    va_start(list, number);
    for (size_t i = 0; i < UT_COUNT_OF(words); i++)
        words[i] = va_arg(list, long);
    va_end(list);

    /* An allocator may call this as it starts, when the next definition cannot be looked up yet. */
    int errno_before = errno;
    long result =
        next ? next(number, words[0], words[1], words[2], words[3], words[4], words[5])
             : UT_SYSCALL(number, words[0], words[1], words[2], words[3], words[4], words[5]);

    return (number == SYS_unshare || number == SYS_setns) && may_be_about_threads(result)
               ? repeat_alone(number, words[0], words[1], errno_before)
               : result;
}

#endif
