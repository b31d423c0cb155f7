#include "base/guest.h"

#include <errno.h>
#include <pthread.h>

UT_THREAD_LOCAL volatile unsigned ut_guest_depth;

static const int raised_by_writes[] = { SIGPIPE, SIGXFSZ };

static void begin(struct ut_guest *guest, const sigset_t *blocked)
{
    guest->saved_errno = errno;
    ut_guest_depth++;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guest->cancel_state);
    pthread_sigmask(SIG_BLOCK, blocked, &guest->mask);
    sigpending(&guest->pending);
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

    sigpending(&pending);
    for (size_t i = 0; i < UT_COUNT_OF(raised_by_writes); i++) {
        int number = raised_by_writes[i];

        if (sigismember(&pending, number) && !sigismember(&guest->pending, number)) {
            sigset_t ours;

            sigemptyset(&ours);
            sigaddset(&ours, number);
            sigtimedwait(&ours, NULL, &(struct timespec){ 0 });
        }
    }
    pthread_sigmask(SIG_SETMASK, &guest->mask, NULL);
    pthread_setcancelstate(guest->cancel_state, NULL);
    ut_guest_depth--;
    errno = guest->saved_errno;
}
