#include "base/guest.h"

#include "base/syscalls.h"

#include <errno.h>
#include <pthread.h>

UT_THREAD_LOCAL volatile unsigned ut_muted;

static const int raised_by_writes[] = { SIGPIPE, SIGXFSZ };

static void find_pending(sigset_t *pending)
{
    sigemptyset(pending);
    UT_SYSCALL(SYS_rt_sigpending, pending, UT_KERNEL_SIGSET_SIZE);
}

static void begin(struct ut_guest *guest, const sigset_t *blocked)
{
    guest->saved_errno = errno;
    sigemptyset(&guest->mask);
    UT_SYSCALL(SYS_rt_sigprocmask, SIG_BLOCK, blocked, &guest->mask, UT_KERNEL_SIGSET_SIZE);
    /* Only while signals are held back: a handler may jump away, and never end the bracket. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guest->cancel_state);
    ut_muted += UT_MUTED_BRACKET;
    find_pending(&guest->pending);
}

void ut_guest_begin(struct ut_guest *guest)
{
    sigset_t blocked;

    sigfillset(&blocked);
    /* A blocked fault kills at once, past the program's own crash handler. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    begin(guest, &blocked);
}

void ut_guest_begin_long(struct ut_guest *guest)
{
    sigset_t blocked;

    sigemptyset(&blocked);
    for (size_t i = 0; i < UT_COUNT_OF(raised_by_writes); i++)
        sigaddset(&blocked, raised_by_writes[i]);
    begin(guest, &blocked);
}

void ut_guest_end(const struct ut_guest *guest)
{
    sigset_t pending;

    find_pending(&pending);
    for (size_t i = 0; i < UT_COUNT_OF(raised_by_writes); i++) {
        int number = raised_by_writes[i];

        if (sigismember(&pending, number) && !sigismember(&guest->pending, number)) {
            sigset_t ours;

            sigemptyset(&ours);
            sigaddset(&ours, number);
            UT_SYSCALL(SYS_rt_sigtimedwait, &ours, NULL, &(struct timespec){ 0 },
                       UT_KERNEL_SIGSET_SIZE);
        }
    }
    ut_muted -= UT_MUTED_BRACKET;
    /* The ThreadSanitizer of older compilers takes NULL for a place that all threads write to. */
    pthread_setcancelstate(guest->cancel_state, &(int){ 0 });
    UT_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, &guest->mask, NULL, UT_KERNEL_SIGSET_SIZE);
    errno = guest->saved_errno;
}
