/* Which frames of an unwound stack are the program's. */
#ifndef UT_STACKS_H
#define UT_STACKS_H

#include "core/thread.h"

enum { UT_MOST_FRAMES = 256 };

/* At the start. */
void ut_stacks_configure(void);

/* How the program's code is called by OpenMP: from a runtime that has this address in it, or by a
 * call of ours that returns to this one. */
void ut_stacks_set_openmp_runtime(const void *inside);
void ut_stacks_set_openmp_caller(const void *returns_to);

/* Where the call returns to with which our trampolines run the program's callbacks. */
extern UT_HIDDEN _Atomic(const void *) ut_stacks_callback_caller;

bool ut_stacks_is_in_openmp(const void *address);

/* Whether the runtime itself makes the call that returns there, and not a body that ends in a jump.
 */
bool ut_stacks_is_call_of_openmp(const void *returns_to);

/* Whether an address is in our shared library. */
bool ut_stacks_is_ours(uintptr_t address);

/* Of return addresses, innermost first. Leaves out what lies below main or a thread's function; or
 * in a parallel region or task, below its body; or in a callback, below that. */
size_t ut_stacks_count_wanted(const struct ut_thread *thread, void *const *frames, size_t count);

/* Empty if the address is in the executable, where a library stands beside the program's code. */
struct ut_loaded ut_stacks_library_around(uintptr_t address);

#endif
