/* Brackets around our own system calls, so that the program cannot tell that they happened:
 * errno is kept, the thread is not cancelled in them, and a SIGPIPE or SIGXFSZ that they raise
 * never arrives. Brackets nest. */
#ifndef UT_GUEST_H
#define UT_GUEST_H

#include "base/compiler.h"

#include <signal.h>

/* The brackets that are open on this thread. Our wrappers pass on what is called inside one. */
extern UT_HIDDEN UT_THREAD_LOCAL volatile unsigned ut_guest_depth;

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
