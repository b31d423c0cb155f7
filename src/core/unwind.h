/* Return addresses of the calling thread's stack, through libunwind. */
#ifndef UT_UNWIND_H
#define UT_UNWIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* NULL, or why stacks cannot be had. */
const char *ut_unwind_load(void);

/* Innermost first; returns how many. `afresh` takes the compiler's slower unwinder instead. That is
 * needed once libunwind has lost its pipe, or other code may lie at an address that it has seen: it
 * never forgets the frame that it has found there. */
size_t ut_unwind(void **addresses, size_t most, bool afresh);

/* An address in that unwinder. */
uintptr_t ut_unwind_code(bool afresh);

#endif
