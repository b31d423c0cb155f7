/* The signal that brings samples, and how the program is kept from noticing it. */
#ifndef UT_SAMPLING_SIGNAL_SHIM_H
#define UT_SAMPLING_SIGNAL_SHIM_H

#include <signal.h>
#include <stdbool.h>

/* Hardly any program uses it, it does not queue up, and by default it is ignored. */
#define UT_SAMPLE_SIGNAL SIGURG

/* False if the program has a handler for it. Call it inside a ut_guest bracket. `stop` is called
 * if the program takes the signal back. */
bool ut_signal_take(void (*handler)(int, siginfo_t *, void *), void (*stop)(void));

/* Unblocks it on the calling thread; false if the program has taken it back. */
bool ut_signal_admit(void);

/* False once the program has taken the signal for itself. */
bool ut_signal_is_ours(void);

#endif
