/* Work for several cores. */
#ifndef UT_CORES_H
#define UT_CORES_H

#include <stddef.h>
#include <stdint.h>

/* A login node has many cores, and many users. */
enum { UT_MOST_CORES = 32 };

/* How many threads the command may keep busy. */
uint32_t ut_core_count(void);

/* Calls the function for each of `count` items of `size` bytes, side by side. If there is one core,
 * or no thread can be started, the calls come in the order of the items. */
void ut_run_side_by_side(void *(*function)(void *item), void *items, size_t count, size_t size);

/* Does each of `count` tasks once, on whichever core is free. No two threads have the same number
 * as a worker, which is below UT_MOST_CORES. */
void ut_share_out(size_t count, void (*do_task)(void *context, uint32_t worker, size_t task),
                  void *context);

#endif
