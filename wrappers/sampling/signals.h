/* Samples by a signal, for a user who asks for samples where the kernel refuses perf events. A
 * timer on the thread's own CPU time never fires while it sleeps. Call these inside a ut_guest
 * bracket. */
#ifndef UT_SAMPLING_SIGNALS_H
#define UT_SAMPLING_SIGNALS_H

#include "sampler.h"

/* False if the program uses the signal itself. */
bool ut_signals_start(void);

/* On the thread itself. The sampler must have a ring for the handler. */
void ut_signals_begin_thread(struct ut_sampler *sampler);

/* From any thread, any number of times. */
void ut_signals_end_thread(struct ut_sampler *sampler);

#endif
