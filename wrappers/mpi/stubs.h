/* MPI's entry points in all languages, and the jump stubs through which calls reach them.
 *
 * Each entry point has two stubs. That at an even place stands for its name, and that at the next
 * place for its name in the profiling interface. The shared library exports the first kind, in a
 * version that only the dynamic linker's relocations see, and neither a linker nor dlsym. */
#ifndef UT_MPI_STUBS_H
#define UT_MPI_STUBS_H

#include "base/arch/jumps.h"
#include "module.h"

enum { UT_MPI_SYMBOL_SIZE = 48, UT_MPI_NO_STUB = -1 };

struct ut_mpi_entry {
    char symbol[UT_MPI_SYMBOL_SIZE - 4];
    uint16_t in_c; /* the entry of the same function in C */
    uint8_t language;
};

/* The build makes these from functions.txt. The entries are sorted by symbol. */
extern UT_HIDDEN const struct ut_mpi_entry ut_mpi_entries[];
extern UT_HIDDEN const size_t ut_mpi_stub_count;
extern UT_HIDDEN char ut_mpi_stubs[];

/* For each stub: where it jumps, once that is settled; and what its callers would reach without us.
 * A claim changes only inside ut_scopes_visit. */
struct ut_mpi_claim {
    _Atomic(void *) original;
    _Atomic(void *) library; /* the PMPI_Init of the MPI that it leads to */
};

extern UT_HIDDEN _Atomic(void *) ut_mpi_targets[];
extern UT_HIDDEN struct ut_mpi_claim ut_mpi_claims[];

/* The place of the stub for a symbol, or UT_MPI_NO_STUB. */
int ut_mpi_stub_for(const char *symbol);
const char *ut_mpi_stub_symbol(int place, char symbol[UT_MPI_SYMBOL_SIZE]);

static inline void *ut_mpi_stub(int place)
{
    return ut_mpi_stubs + (size_t)place * UT_STUB_SIZE;
}

static inline bool ut_mpi_stub_is_profiling(int place)
{
    return place % 2 == 1;
}

static inline const struct ut_mpi_entry *ut_mpi_entry_of(int place)
{
    return &ut_mpi_entries[place / 2];
}

static inline const char *ut_mpi_name_in_c(const struct ut_mpi_entry *entry)
{
    return ut_mpi_entries[entry->in_c].symbol;
}

#endif
