/* Brackets around our own system calls, so that the program cannot tell that they happened:
 * errno is kept, the thread is not cancelled in them, and a SIGPIPE or SIGXFSZ that they raise
 * never arrives. Brackets nest. */
#ifndef UT_GUEST_H
#define UT_GUEST_H

#include "base/compiler.h"

#include <signal.h>
#include <stdbool.h>

/* Not 0 while the thread's calls of the C library and of OpenMP are not the program's, and so are
 * not recorded. It counts the open brackets, above one bit that ut_mute sets. */
extern UT_HIDDEN UT_THREAD_LOCAL volatile unsigned ut_muted;
enum { UT_MUTED_BIT = 1, UT_MUTED_BRACKET = 2 };

/* For a thread that runs a wrapped library's own code. Returns the bit's earlier state. */
static inline bool ut_mute(bool is_muted)
{
    bool was_muted = ut_muted & UT_MUTED_BIT;

    ut_muted = (ut_muted & ~UT_MUTED_BIT) | is_muted;
    return was_muted;
}

static inline bool ut_guest_is_open(void)
{
    return ut_muted >= UT_MUTED_BRACKET;
}

struct ut_guest {
    int saved_errno, cancel_state;
    sigset_t mask, pending;
};

/* For short work. Holds back all signals, so that a handler cannot meet a lock that we hold. */
void ut_guest_begin(struct ut_guest *guest);

/* For long work, during which the program's signals must still arrive. */
void ut_guest_begin_long(struct ut_guest *guest);

void ut_guest_end(const struct ut_guest *guest);

#endif
