/* Work for several cores. */
#ifndef UT_CORES_H
#define UT_CORES_H

#include <stddef.h>
#include <stdint.h>

/* How many threads the command may keep busy. */
uint32_t ut_core_count(void);

/* Calls the function for each of `count` items of `size` bytes, side by side. If there is one core,
 * or no thread can be started, the calls come in the order of the items. */
void ut_run_side_by_side(void *(*function)(void *item), void *items, size_t count, size_t size);

#endif
