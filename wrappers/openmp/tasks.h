/* OpenMP's explicit tasks. One that interrupts another hangs beside it in the call tree, which
 * recursion would otherwise blow up, and the other's time stands still meanwhile. */
#ifndef UT_TASKS_H
#define UT_TASKS_H

#include <stdbool.h>
#include <stdint.h>

/* A task is a number of so many bits; 0 if it is not recorded. */
enum { UT_TASK_BITS = 61 };

uint64_t ut_task_create(const void *place);

/* An untied task runs in parts, of which only the first is a visit. */
void ut_task_begin(uint64_t task, bool is_resumed);
void ut_task_end(bool is_complete);

#endif
