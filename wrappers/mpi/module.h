/* What the library sees of a module, which holds the wrappers for one MPI's ABI.
 *
 * A module is linked to nothing but the C library. All its other imports are weak, and modules.c
 * fills them in: MPI's from the program's own MPI, and the core's from the list below. */
#ifndef UT_MPI_MODULE_H
#define UT_MPI_MODULE_H

#include "code/next.h"
#include "unitrace_tools.h"

#include <stdbool.h>

enum ut_language {
    UT_C,
    UT_FORTRAN,
    UT_FORTRAN_2008,
    UT_FORTRAN_DESCRIPTORS, /* likewise, but buffers come as descriptors, which start with their
                               address */
};

struct ut_mpi_wrapper {
    ut_any_function function;      /* NULL if there is none for the language */
    _Atomic(ut_any_function) real; /* what it calls */
    bool takes_descriptors;        /* as `real` does */
};

struct ut_mpi_function {
    const char *name; /* in C */
    struct ut_mpi_wrapper wrappers[UT_FORTRAN_2008 + 1];
};

struct ut_mpi_module {
    const char *stamp;                 /* UT_MPI_STAMP; it stays the first member */
    struct ut_mpi_function *functions; /* sorted by name */
    size_t function_count;
    void (*start_fortran)(void); /* NULL if the ABI has no Fortran */
    __typeof__(&unitrace_mpi_world) world;
    __typeof__(&unitrace_mpi_reduce) reduce;
};

#define UT_MPI_MODULE_SYMBOL "unitrace_mpi_module"

/* A definition in the process, even in a plug-in; or NULL. Call it inside a ut_guest bracket. */
void *ut_mpi_find(const char *symbol);

/* At the end of a job: warns if some object's calls have gone past the wrappers. */
void ut_mpi_warn_of_bypasses(void);

#endif
