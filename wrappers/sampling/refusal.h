/* Kernels and sandboxes that refuse perf events. */
#ifndef UT_SAMPLING_REFUSAL_H
#define UT_SAMPLING_REFUSAL_H

#include <stdbool.h>

/* False if a seccomp filter might kill the process for asking. The program may add one at any time.
 */
bool ut_refusal_is_harmless(void);

/* Records that there will be no rings. The report then says so, unless signals bring samples. */
void ut_refusal_note(void);
bool ut_refusal_is_known(void);
void ut_refusal_note_signals(void);

#endif
