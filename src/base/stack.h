/* The program's stack may be tiny, and what lies on it may make our work unsafe. */
#ifndef UT_STACK_H
#define UT_STACK_H

#include "base/compiler.h"

#include <stdbool.h>

/* Set while the thread runs a fibre, whose stack may be a small part of its own. */
extern UT_HIDDEN UT_THREAD_LOCAL bool ut_stack_is_of_fibre;

/* Calls `work` with a megabyte of stack. Reading line tables alone takes 150 KiB. */
void ut_stack_run_with_room(void (*work)(void));

/* Whether the thread is on the stack that sigaltstack has given its handlers. */
bool ut_stack_is_for_signals(void);

/* The calls on this stack of malloc, its family and fork, which all take the allocator's locks. */
unsigned ut_stack_count_allocators(void);

/* Whether this is a signal handler that has interrupted one of them. */
static inline bool ut_stack_is_inside_allocator(void)
{
    return ut_stack_count_allocators() > 0;
}

#endif
