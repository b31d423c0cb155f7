/* The program's stack may be tiny. */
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

#endif
