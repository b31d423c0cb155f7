/* The program sees the action and the mask that it has set. Really the signal stays unblocked: one
 * that was pending could end a later pselect or sigwait. If the program wants the signal for
 * itself, sampling ends. */
#include "signal_shim.h"

#include "base/guest.h"
#include "code/next.h"
#include "core/process.h"
#include "core/warn.h"

#include <errno.h>

static atomic_bool is_ours;
static struct sigaction apparent;
static void (*our_handler)(int, siginfo_t *, void *);
static void (*on_loss)(void);
static UT_THREAD_LOCAL bool seems_blocked;

UT_UNWATCHED static bool concerns_us(void)
{
    return UT_UNLIKELY(is_ours) && !ut_guest_is_open();
}

static bool is_handler(void (*handler)(int))
{
    return handler != SIG_DFL && handler != SIG_IGN;
}

bool ut_signal_take(void (*handler)(int, siginfo_t *, void *), void (*stop)(void))
{
    struct sigaction ours = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART };

    our_handler = handler;
    on_loss = stop;
    /* One of the program's handlers could find an event half recorded, or jump out of ours. */
    sigfillset(&ours.sa_mask);
    sigdelset(&ours.sa_mask, SIGSEGV);
    sigdelset(&ours.sa_mask, SIGBUS);
    is_ours = sigaction(UT_SAMPLE_SIGNAL, NULL, &apparent) == 0 &&
              !is_handler(apparent.sa_handler) && sigaction(UT_SAMPLE_SIGNAL, &ours, NULL) == 0;
    return is_ours;
}

bool ut_signal_is_ours(void)
{
    return is_ours;
}

/* Ignoring a signal discards those that are pending. */
static void give_back(void)
{
    struct ut_guest guest;

    ut_guest_begin(&guest);
    if (atomic_exchange(&is_ours, false)) {
        on_loss();
        if (!(ut_process_gate() & UT_GATE_CLOSED))
            ut_warn("sampling ends early, since the program uses SIGURG itself");
    }
    sigaction(UT_SAMPLE_SIGNAL, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
    sigaction(UT_SAMPLE_SIGNAL, &apparent, NULL);
    if (seems_blocked)
        sigaddset(&guest.mask, UT_SAMPLE_SIGNAL);
    ut_guest_end(&guest);
}

/* A child of vfork has no samples, and shares our memory, so it changes nothing here. */
UT_WRAPPER(int, sigaction, int number, const struct sigaction *action, struct sigaction *old)
{
    if (number != UT_SAMPLE_SIGNAL || !concerns_us())
        return UT_NEXT(sigaction)(number, action, old);
    if (ut_process_may_share_memory()) {
        int result = UT_NEXT(sigaction)(number, action, old);

        if (result == 0 && old && old->sa_sigaction == our_handler)
            *old = apparent;
        return result;
    }
    if (action && is_handler(action->sa_handler)) {
        give_back();
        return UT_NEXT(sigaction)(number, action, old);
    }

    struct sigaction before = apparent;

    if (action)
        apparent = *action;
    if (old)
        *old = before;
    return 0;
}

typedef void (*handler_function)(int);

#define SIGNAL(name)                                                                               \
    UT_WRAPPER(handler_function, name, int number, handler_function handler)                       \
    {                                                                                              \
        struct sigaction old;                                                                      \
                                                                                                   \
        if (number != UT_SAMPLE_SIGNAL || !concerns_us())                                          \
            return UT_NEXT(name)(number, handler);                                                 \
        if (is_handler(handler)) {                                                                 \
            ut_wrapper_sigaction(number, NULL, &old);                                              \
            if (!ut_process_may_share_memory())                                                    \
                give_back();                                                                       \
            UT_NEXT(name)(number, handler);                                                        \
            return old.sa_handler;                                                                 \
        }                                                                                          \
        ut_wrapper_sigaction(number, &(struct sigaction){ .sa_handler = handler }, &old);          \
        return old.sa_handler;                                                                     \
    }

SIGNAL(signal)
SIGNAL(__sysv_signal)

typedef int mask_function(int how, const sigset_t *set, sigset_t *old);

static bool has_most_signals(const sigset_t *set)
{
    int count = 0;

    for (int number = 1; number <= SIGSYS; number++)
        count += sigismember(set, number) == 1;
    return count > SIGSYS / 2;
}

/* Whoever blocks most signals does not care about this one. */
static bool singles_it_out(int how, const sigset_t *set)
{
    return how != SIG_UNBLOCK && sigismember(set, UT_SAMPLE_SIGNAL) && !has_most_signals(set) &&
           !seems_blocked && !ut_process_may_share_memory();
}

static int change_mask(mask_function *real, int how, const sigset_t *set, sigset_t *old)
{
    sigset_t allowed;
    bool was_blocked = seems_blocked, is_named = set && sigismember(set, UT_SAMPLE_SIGNAL);

    if (set && singles_it_out(how, set)) {
        give_back();
        return real(how, set, old);
    }
    if (set)
        allowed = *set;
    if (set && how != SIG_UNBLOCK)
        sigdelset(&allowed, UT_SAMPLE_SIGNAL);

    int result = real(how, set ? &allowed : NULL, old);

    if (result == 0 && set && (is_named || how == SIG_SETMASK))
        seems_blocked = is_named && how != SIG_UNBLOCK;
    if (result == 0 && old && was_blocked)
        sigaddset(old, UT_SAMPLE_SIGNAL);
    return result;
}

#define MASK(name)                                                                                 \
    UT_WRAPPER(int, name, int how, const sigset_t *set, sigset_t *old)                             \
    {                                                                                              \
        return concerns_us() ? change_mask(UT_NEXT(name), how, set, old)                           \
                             : UT_NEXT(name)(how, set, old);                                       \
    }

MASK(sigprocmask)
MASK(pthread_sigmask)

/* A new thread has its creator's real mask, in which the signal is only missing if most are
 * blocked. */
bool ut_signal_admit(void)
{
    sigset_t ours, before;

    sigemptyset(&ours);
    sigaddset(&ours, UT_SAMPLE_SIGNAL);
    if (is_ours && UT_NEXT(pthread_sigmask)(SIG_UNBLOCK, &ours, &before) == 0 &&
        !ut_guest_is_open())
        seems_blocked = sigismember(&before, UT_SAMPLE_SIGNAL) || has_most_signals(&before);
    return is_ours;
}
