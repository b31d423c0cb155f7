/* Fibres, coroutines and user-level threads: stacks between which a program switches on one thread.
 *
 * What a fibre enters lies below the path that is open on the thread's own stack. When the thread
 * leaves the fibre, that part of the path is closed and kept. It is opened again, without a new
 * visit, by whichever thread goes back to the fibre. */
#ifndef UT_FIBRES_H
#define UT_FIBRES_H

#include "core/thread.h"

#include <ucontext.h>

/* Call it on the thread that gets the location. Only one that we have seen created is sure to be on
 * its own stack. */
void ut_fibres_attach(struct ut_thread *thread, bool is_on_own_stack);

/* For an event whose stack pointer is outside the stack that it was known to be on. */
void ut_fibres_follow(struct ut_thread *thread);

/* For an event right before the program switches to a context. */
void ut_fibres_switch_to(struct ut_thread *thread, const ucontext_t *context);

#endif
