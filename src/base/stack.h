/* The program's stack may be tiny, and what lies on it may make our work unsafe. */
#ifndef UT_STACK_H
#define UT_STACK_H

#include <stdbool.h>

/* Calls `work`, on a stack of its own unless this is the main thread's ordinary one. */
void ut_stack_run_with_room(void (*work)(void));

/* Whether the thread is on the stack that sigaltstack has given its handlers. */
bool ut_stack_is_for_signals(void);

/* Whether this is a signal handler that has interrupted malloc or one of its family. */
bool ut_stack_is_inside_allocator(void);

#endif
