/* How a process that spawns MPI processes tells them of its run. They are not its descendants for
 * the kernel, and a message could be received by the program, so it leaves a file while the call
 * lasts. They start during the call, and find the file by what the launcher tells them of their
 * parent. */
#ifndef UT_SPAWN_OFFER_H
#define UT_SPAWN_OFFER_H

#include <stdbool.h>
#include <stddef.h>

/* The file goes into the node's memory, and for other hosts into `shared`. */
void ut_spawn_offer_make(const char *shared, const void *contents, size_t size);
void ut_spawn_offer_withdraw(const char *shared);

/* False if this process was not spawned, or finds no offer of that size. */
bool ut_spawn_offer_read(const char *shared, void *contents, size_t size);

#endif
