/* Which frames of an unwound stack are the program's, and their definitions. */
#ifndef UT_STACKS_H
#define UT_STACKS_H

#include "core/thread.h"

/* At the start. */
void ut_stacks_configure(void);

/* Where the call returns to with which our trampolines run the program's callbacks. */
extern UT_HIDDEN _Atomic(const void *) ut_stacks_callback_caller;

/* Counts the object around that address, which has MPI's wrappers, as ours too. */
void ut_stacks_add_module(const void *inside);

/* Whether an address is in our shared library, or in that module. */
bool ut_stacks_is_ours(uintptr_t address);

/* Of return addresses, innermost first. Leaves out what lies below main or a thread's function; or
 * in a callback, or in a body that a runtime has called, what lies below that. */
size_t ut_stacks_count_wanted(struct ut_thread *thread, void *const *frames, size_t count);

/* How many of the innermost frames are a wrapper's and those of the library that it has called.
 * None if that library has called the program back. */
size_t ut_stacks_count_wrapped(struct ut_unwinder *unwinder, void *const *frames, size_t count);

/* Defines that many frames of the unwinder's last stack, without ours, and gives the innermost
 * code. A process that has too many leaves out new inner frames; `is_whole` tells of that. It is
 * NULL for a sample, whose innermost frame first loses only its line. */
uint32_t ut_stacks_define(struct ut_unwinder *unwinder, void *const *frames, size_t count,
                          bool *is_whole);

#endif
