/* The definitions of communicators, windows and file handles.
 *
 * Members agree on an object's definition without a message. Objects with the same key, such as the
 * duplicates of one communicator, form a series, and each member counts them. So that memory stays
 * flat, the count wraps, and an object then takes over the definition of one that has been freed.
 * Members need not free an object at the same point, only before the count comes round to it. */
#ifndef UT_MPI_IDENTITIES_H
#define UT_MPI_IDENTITIES_H

#include "core/waits.h"

/* Gives the definition of a new object, or 0. `comm` is that of the communicator that it is made
 * from, or 0. `tag` tells apart creations that need not come in one order. */
uint32_t ut_mpi_identity_take(struct ut_definition_key key, uint32_t comm, uint32_t tag);
void ut_mpi_identity_release(uint32_t id);

/* A definition that stands for several objects has no name. */
void ut_mpi_identity_name(uint32_t id, const char *name);

/* Where a communicator's collectives are counted, or NULL. The count goes on through reuse. */
struct ut_spool_tally *ut_mpi_identity_tally(uint32_t id);

#endif
