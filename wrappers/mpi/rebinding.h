/* Points each loaded object's imports of MPI's names at the stubs, wherever the dynamic linker has
 * bound them. So the order of libraries does not matter, and neither does RTLD_DEEPBIND. An import
 * that is not ours to wrap gets what it would have without our exports, which may be NULL.
 *
 * Call these inside a ut_guest bracket. */
#ifndef UT_MPI_REBINDING_H
#define UT_MPI_REBINDING_H

#include <stdbool.h>

enum ut_rebinding {
    UT_REBIND_NEW,  /* the objects that have been loaded since the last time */
    UT_REBIND_LATE, /* likewise, but their code has run, so some calls may have been missed */
    UT_REBIND_ALL,
};

void ut_mpi_rebind(enum ut_rebinding which);

/* Whether there are new objects. This one needs no bracket. */
bool ut_mpi_needs_rebinding(void);

/* What code at an address gets for a stub's symbol: the stub, another definition, or NULL if it
 * would find none. `found` is what its dlsym has found, or NULL for the usual order of search. */
void *ut_mpi_bind(int place, const void *code, void *found);

#endif
