/* Finds out whether a launcher has started the same command on all its ranks. A script may run it
 * on some ranks only, and MPI_Init would then wait for ever. */
#ifndef UT_COPIES_H
#define UT_COPIES_H

#include <stdbool.h>
#include <stdint.h>

/* All copies that come with the same `task` in time get the same answer. They meet in the run's
 * directory, or else at home. A launcher that does not tell its size is taken at its word. */
bool ut_copies_are_all_there(const char *run, uint64_t task);

#endif
